// The forms that courses, spreadsheets and other tools give a trace, told from their content.
#include "support/tool.h"
#include "trace/file/transcript.h"

#include <inttypes.h>

static struct error error;

static void assert_file_is(const char *path, enum trace_format format, const char *expected) {
    struct trace_reader *reader = trace_reader_open(path, TRACE_FORMAT_UNKNOWN, &error);
    assert_succeeds(reader, &error);
    assert_string_equal(trace_format_name(trace_reader_format(reader)), trace_format_name(format));
    trace_reader_close(reader);
    for (int asked = 0; asked < 2; asked++) {
        char *heard =
            transcript_of_format(path, asked ? format : TRACE_FORMAT_UNKNOWN, true, &error);
        assert_succeeds(heard, &error);
        assert_string_equal(heard, expected);
        free(heard);
    }
}

static void assert_is(const char *text, enum trace_format format, const char *expected) {
    assert_file_is(scratch_file("t.txt", text), format, expected);
}

static void assert_refused(const char *text, const char *place) {
    if (transcript_of_file(scratch_file("t.txt", text), true, &error))
        fail_because("it was read: %s", text);
    assert_contains(error.message, place);
}

static void note_start(struct stream_sink *sink, const struct stream_event *event) {
    assert_int_equal(event->process, 0);
    if (event->kind == STREAM_THREAD_START)
        fprintf(((struct transcript *)sink)->out, "+%u ", event->thread);
}

static void note_owners(struct stream_sink *sink, uint32_t thread, const struct stream_step *step) {
    for (uint32_t i = 0; i < step->access_count; i++)
        fprintf(((struct transcript *)sink)->out, "%u@%" PRIx64 ":%" PRIx64 " ", thread,
                step->site.address, step->accesses[i].address);
}

// "+1" starts a thread, and "1@400:10" is its access to 0x10 by the instruction at 0x400.
static void assert_owners(const char *text, const char *expected) {
    struct trace_reader *reader =
        trace_reader_open(scratch_file("t.txt", text), TRACE_FORMAT_UNKNOWN, &error);
    assert_succeeds(reader, &error);
    struct transcript transcript;
    struct stream_sink *sink = transcript_open(&transcript, true);
    sink->event = note_start;
    sink->step = note_owners;
    assert_succeeds(trace_reader_play(reader, &(struct trace_options){0}, sink,
                                      &(struct trace_outcome){0}, &error),
                    &error);
    trace_reader_close(reader);
    char *heard = transcript_close(&transcript);
    assert_string_equal(heard, expected);
    free(heard);
}

// 0xab0 is 2736, and 0xcd1 is 3281.
TEST(a_load_and_a_store_in_every_form) {
    static const struct {
        enum trace_format format;
        const char *text;
    } forms[] = {
        {TRACE_FORMAT_UNSIZED, "r ab0\nw cd1\n"},
        {TRACE_FORMAT_UNSIZED, "l 0xab0\ns 0xcd1"},
        {TRACE_FORMAT_UNSIZED, "READ 0xAB0\r\nWrite 0xCD1 = 7\r\n"},
        {TRACE_FORMAT_UNSIZED, "Homework 3\n\n\"load\";\"0xab0\";\n;;\n\"store\";\"0xcd1\";\n"},
        {TRACE_FORMAT_UNSIZED, ",LD,ab0,\n,,,\n,ST,cd1,\n"},
        {TRACE_FORMAT_UNSIZED_DECIMAL, "R 0b101010110000\nW 0b110011010001\n"},
        {TRACE_FORMAT_UNSIZED_DECIMAL, "Addresses are decimal\nR 2736\nW 3281\n"},
        {TRACE_FORMAT_LACKEY, "Typ;Wo;Wieviel\nL;ab0;1\nS;cd1;1\n"},
        {TRACE_FORMAT_SIZED, "load 0xab0 1\nstore 0xcd1 1 7f\n"},
        {TRACE_FORMAT_ADDRESS_FIRST, "0xab0 R\n0xcd1 W\n"},
        {TRACE_FORMAT_ADDRESS_FIRST, "00000ab0\tread\n00000cd1\twrite\n"},
        {TRACE_FORMAT_CORES, "1 r ab0\n0 w cd1\n"},
        {TRACE_FORMAT_CORES, "P0 R 0xab0\nP1 W 0xcd1\n"},
        {TRACE_FORMAT_CORES, "C1: PrRd 0xab0\nCore 2: PrWr 0xcd1 5\n"},
        {TRACE_FORMAT_PINATRACE, "0x400b2d: R 0xab0\n0x400b2d: W 0xcd1\n#eof\n"},
        {TRACE_FORMAT_PINATRACE, "#\n0x400b2d: R   0xab0  1   0x7\n0x400b30: W   0xcd1  1   0\n"},
        {TRACE_FORMAT_UNSIZED, "LB 0xab0\nSB 0xcd1\n"},
        {TRACE_FORMAT_UNSIZED, "LH ab0\nSH cd1\n"},
        {TRACE_FORMAT_UNSIZED, "Q1\nR:0xab0\nW:0xcd1\n"},
        {TRACE_FORMAT_UNSIZED, "Read: ab0\nWrite: cd1\n"},
        {TRACE_FORMAT_TABLE, "Block addresses\nR 0xab0\nW 0xcd1\n"},
        {TRACE_FORMAT_TABLE, "HW 3\nHW3\nQ1\nCS 61C\nEE 180\nop;address\nR;0xab0\nW;0xcd1\n"},
        {TRACE_FORMAT_TABLE, "op,address\nR,ab0\nW,cd1\n"},
        {TRACE_FORMAT_TABLE, "Lab 2;;\nBase;0x100;\n;;\n#;Address;R/W\n1;0xab0;R\n;;\n2;0xcd1;W\n"},
        {TRACE_FORMAT_TABLE, ";op;address\n0;R;0xab0\n;W;0xcd1\n"},
        {TRACE_FORMAT_TABLE, "note,type,addr\n\"a, b\",0,ab0\n# 1,1,10\n,1,cd1\n"},
        {TRACE_FORMAT_TABLE, "Zeile\tArt\tAdresse\tHit\n1\tR\tab0\t\n2\tW\tcd1\tno\n"},
        {TRACE_FORMAT_TABLE, "core op address\n0 0 ab0\n1 1 cd1\n"},
        {TRACE_FORMAT_TABLE_DECIMAL, "Access,Address (decimal),Size\nR,2736,1\nW,3281,1\n"},
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        assert_is(forms[i].text, forms[i].format, "Lab0,1 Scd1,1 ");
}

TEST(addresses_alone_are_loads) {
    const char *expected = "L3,1 Lb4,1 L2b,1 L2,1 ";
    assert_is("3, 180, 43, 2\n", TRACE_FORMAT_ADDRESSES, expected);
    assert_is("Exercise 5.2\n3 # first\n180\n43\n2\n", TRACE_FORMAT_ADDRESSES, expected);
    assert_is("Address\n3,180,43,2\n", TRACE_FORMAT_ADDRESSES, expected);
    assert_is("03\nb4\n2b\n02\n", TRACE_FORMAT_ADDRESSES_HEX, expected);
    assert_is("Access,Word address,Binary address,Tag\n1,3,,\n2,180,,\n3,43,,\n4,2,,\n",
              TRACE_FORMAT_TABLE_DECIMAL, expected);
}

TEST(a_trace_is_decimal_only_if_its_addresses_are_written_so) {
    static const char *const lists[] = {"3, 180, 43, 2", "0x03, 0xb4, 0x2b, 0x02", "0\n0b100\n",
                                        "Binary address\n110\n"};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        struct trace_reader *reader =
            trace_reader_open(scratch_file("t.txt", lists[i]), TRACE_FORMAT_UNKNOWN, &error);
        assert_succeeds(reader, &error);
        assert_int_equal(trace_reader_origin(reader)->decimal, i == 0);
        trace_reader_close(reader);
    }
}

TEST(a_header_gives_its_columns_to_a_format_that_is_asked_for) {
    char *heard = transcript_of_format(scratch_file("t.txt", "n,address\n1,16\n2,32\n"),
                                       TRACE_FORMAT_ADDRESSES, true, &error);
    assert_succeeds(heard, &error);
    assert_string_equal(heard, "L10,1 L20,1 ");
    free(heard);
}

// Numbers are read eight digits at a time.
TEST(numbers_of_every_length_keep_their_value) {
    uint64_t seed = 1;
    for (int decimal = 0; decimal < 2; decimal++) {
        char text[64 * 22 + 1], expected[64 * 20 + 1], *to = text, *heard = expected;
        for (int bits = 0; bits < 64; bits++) {
            uint64_t address = (test_random(&seed) | UINT64_C(1) << 63) >> bits;
            to += sprintf(to, decimal ? "%" PRIu64 "\n" : "%" PRIX64 "\n", address);
            heard += sprintf(heard, "L%" PRIx64 ",1 ", address);
        }
        assert_is(text, decimal ? TRACE_FORMAT_ADDRESSES : TRACE_FORMAT_ADDRESSES_HEX, expected);
    }
}

TEST(only_titles_are_skipped) {
    static const char *const cases[][2] = {
        {"Title\nR 0x10\nhello\nR 0x20\n", "t.txt:3:"},
        {"op,address\nR,0x10\nR,\n", "t.txt:3:"},
        {"op,address\nR,1,024\n", "t.txt:2:"},
        {"op,address\nlesen,16\nR,0x10\n", "t.txt:2:"},
        {"op,address\nR,0x10\n#REF!,0x20\n", "t.txt:3:"},
        {"Art,address\nlesen,0x10\n", "column 'Art' is unknown"},
        {"core;op;address\n0;R;0x10\n;W;0x10\n", "t.txt:3:"},
        {"0 r 1a\n1 w 1a\n0 r\n", "t.txt:3:"},
        {"3\n180\nbad\n43\n", "t.txt:3:"},
        {"X 10,4\nL 10,4\n", "t.txt:1:"},
        {"L zz,4 # why\nL 10,4\n", "t.txt:1:"},
        {"PREFETCH 0x10\nR 0x10\n", "t.txt:1:"},
        {"Base address: 3, 180, 43\n2\n", "t.txt:1:"},
        {"3 miss\n180\n", "t.txt:1:"},
        {"P0 read x\nP1 read 0x10\n", "t.txt:1:"},
        {"P0 R 0x10\nP4096 R 0x10\n", "t.txt:2:"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(cases[i][0], cases[i][1]);
}

TEST(a_reference_with_a_remark_is_no_title) {
    assert_is("c a0 4 ; write back\nr a0 4\n", TRACE_FORMAT_XDIN, "ca0,4 La0,4 ");
    assert_is("0 a0 read\n1 a0 write\n", TRACE_FORMAT_DIN, "La0,4 Sa0,4 ");
}

TEST(cores_keep_their_numbers_and_the_order_of_the_file) {
    assert_owners("P2 R 0x10\nP1 W 0x20\nP2 R 0x30\n", "+0 +1 +2 2@0:10 1@0:20 2@0:30 ");
    assert_owners("n,op,address,cpu\n1,R,0x10,1\n2,R,0x20,0\n", "+0 +1 1@0:10 0@0:20 ");
    assert_owners("node,op,address\nP0,R,0x10\nP1,W,0x10\n", "+0 +1 0@0:10 1@0:10 ");
    assert_owners("op,address,id\nR,0x10,C1\nW,0x10,C0\n", "+0 +1 1@0:10 0@0:10 ");
    assert_owners("op,address,value\nW,0x10,C1\n", "+0 0@0:10 ");
    assert_owners("n,op,address\n1,R,0x10\n2,R,0x20\n", "+0 0@0:10 0@0:20 ");
    assert_owners("P0 I 0x400\nP1 I 0x500\nP0 R 0x10\nP1 R 0x20\n", "+0 +1 0@400:10 1@500:20 ");
}

TEST(a_core_may_first_appear_after_the_first_buffer) {
    char *text = string_format("P0 R 0x10\n#%60000s\n#%60000s\n#%60000s\nP2 R 0x20\n", "", "", "");
    assert_owners(text, "+0 0@0:10 +1 +2 2@0:20 ");
    free(text);
}

TEST(many_rising_numbers_are_rows) {
    char text[2000], expected[2000], *to = text, *heard = expected;
    for (unsigned row = 1; row <= 100; row++) {
        to += sprintf(to, "%u,R,%#x\n", row, row);
        heard += sprintf(heard, "L%x,1 ", row);
    }
    assert_is(text, TRACE_FORMAT_NUMBERED, expected);
}

TEST(pin_names_the_instruction_of_each_access) {
    assert_owners("0x400: W 0x10\n0x404: R 0x20\n0x404: W 0x20\n",
                  "+0 0@400:10 0@404:20 0@404:20 ");
    assert_owners("pc;op;address\n0x400;W;0x10\n0x404;R;0x20\n", "+0 0@400:10 0@404:20 ");
}

TEST(drcachesim_s_view_gives_threads_and_references) {
    const char *text =
        "Output format:\n"
        "<--record#-> <--instr#->: <---tid---> <record details>\n"
        "------------------------------------------------------------\n"
        "           1           0:         905 <marker: version 6>\n"
        "           2           1:         905 ifetch       9 byte(s) @ 0x0000000000401000 48 c7\n"
        "           2           1:         905                                            00 00\n"
        "                                                                                 00\n"
        "------------------------------------------------------------\n"
        "           3           2:         902 ifetch       2 byte(s) @ 0x0000000000402000 "
        "non-branch\n"
        "           4           2:         902 read        16 byte(s) @ 0x00000000000000a0 by PC "
        "0x402000\n"
        "           5           2:         902 ifetch       2 byte(s) @ 0x0000000000402000 "
        "non-fetched\n"
        "           6           2:         902 pref-r-L1    1 byte(s) @ 0x00000000000000f0 by PC "
        "0x402000\n"
        "           7           2:         902 <thread 902 exited>\n"
        "           8           2:         905 write        8 byte(s) @ 0x00000000000000b0 by PC "
        "0x401000\n"
        "           9           2:         905 dflush      64 byte(s) @ 0x00000000000000c0 by PC "
        "0x401009\n"
        "View tool results:\n"
        "              2 : total instructions\n";
    assert_is(text, TRACE_FORMAT_DRCACHESIM, "I401000,9 I402000,2 La0,16 Sb0,8 Fc0,64 ");
    assert_owners(text, "+0 +1 1@402000:a0 0@401000:b0 0@401009:c0 ");
    assert_owners(
        "  7: T5 read 8 byte(s) @ 0x10 by PC 0x40\n8 3: W1.T5 write 8 byte(s) @ 0x20 by PC 0x44\n",
        "+0 0@40:10 +1 1@44:20 ");
    assert_refused("7: T5 read 8 byte(s) @ 0x10 by PC 0x40\n8: T5 read 8 byte(s) @\n", "t.txt:2:");
}

// A record's words are the instruction, its flags and registers, two stores and four loads.
static const char *champsim_file(size_t records, size_t bytes_left_out) {
    static const uint64_t pair[2][8] = {{0x401000, 0x1a0006190000, 0xa0, 0, 0xb0, 0, 0xc0, 0},
                                        {0x401003, 0x0101}};
    const char *path = scratch_path("t.champsim");
    FILE *file = fopen(path, "w");
    for (size_t i = 0; i < records; i++)
        fwrite(pair[i % 2], 1, 64 - (i + 1 == records ? bytes_left_out : 0), file);
    fclose(file);
    return path;
}

TEST(champsim_s_records_give_a_fetch_then_loads_then_stores) {
    const char *expected = "I401000,1 Lb0,1 Lc0,1 Sa0,1 I401003,1 ", *path = champsim_file(2, 0);
    assert_file_is(path, TRACE_FORMAT_CHAMPSIM, expected);
    assert_status(run_shell("gzip %s", path), 0);
    assert_file_is(scratch_path("t.champsim.gz"), TRACE_FORMAT_CHAMPSIM, expected);
}

TEST(champsim_s_records_are_checked_to_the_end) {
    assert_null(transcript_of_file(champsim_file(5000, 1), true, &error));
    assert_contains(error.message, "cut short in record 5000");
    const char *path = champsim_file(5000, 0);
    assert_status(run_shell("head -c 64 /dev/zero >>%s", path), 0);
    assert_null(transcript_of_file(path, true, &error));
    assert_contains(error.message, "record 5001 is not");
}
