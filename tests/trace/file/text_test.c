#include "support/tool.h"
#include "trace/file/transcript.h"

static void assert_file_reads(const char *path, const char *expected) {
    struct error error;
    char *references = transcript_of_file(path, true, &error);
    assert_succeeds(references, &error);
    assert_string_equal(references, expected);
    free(references);
}

static void assert_reads(const char *text, const char *expected) {
    assert_file_reads(scratch_file("t.txt", text), expected);
}

static void assert_refused(const char *text, const char *place, const char *cause) {
    struct error error;
    assert_null(transcript_of_file(scratch_file("t.txt", text), true, &error));
    assert_contains(error.message, place);
    assert_contains(error.message, cause);
}

TEST(each_format_means_what_its_tool_means) {
    assert_reads("==1== Lackey\nI  0400d7d4,8\n M 0421c7f0,4\n L 10000000f,16\n S 0,1\n==1== \n",
                 "I400d7d4,8 L421c7f0,4 S421c7f0,4 L10000000f,16 S0,1 ");
    assert_reads("2 403 this is ignored\n0 11\n1 20 8\n3 30\n4 40\n5 50\n",
                 "I400,4 L10,4 S20,4 L30,4 c40,4 v50,4 ");
    assert_reads("i 400 3\nm 10 10\nw ffffffffffffffff 1\nr 8 a\nc 0 0\nv 0 0\nv 40 80\n",
                 "I400,3 L10,16 Sffffffffffffffff,1 L8,10 C0,1 V0,1 v40,128 ");
}

TEST(shared_labels_wait_for_a_line_that_decides) {
    assert_reads("M 10,10\n", "L10,10 S10,10 ");
    assert_reads("M 10 10\n", "L10,16 ");
    assert_reads("M 10 10\nL 20 1\n", "L10,10 S10,10 L20,1 ");
    assert_reads("m,10,10\nr,20,1\n", "L10,16 L20,1 ");
}

TEST(spellings_change_nothing) {
    static const char *const files[] = {
        "\xef\xbb\xbf L ab0,4\r\n\r\n S cd0,4\r\n",
        "# title\n\n\tl\t0xAB0 , 4 # why\n; note\n// note\n  \ns 0X00000000000000000cd0,4",
        "\xef\xbb\xbf# title\r0 ab0\r1 CD0\r",
        "\u00a0L\u00a0ab0,4\u00a0\n\u00a0\n\u00a0S cd0,4\n",
        "0\u00a0ab0\n1\u00a0cd0\n",
        "00\t0xab0\r\n\xef\xbb\xbf  0x1 cd0 # why\r\n",
        "R 0xAB0 0x4 ignored\r\nW\tCD0\t4\t\r\n\r\n",
    };
    for (size_t i = 0; i < COUNT_OF(files); i++)
        assert_reads(files[i], "Lab0,4 Scd0,4 ");
}

TEST(faults_name_the_file_and_line) {
    assert_refused(" L 10,4\r\n\r\n X 10,4\r\n", "t.txt:3:", "lackey");
    assert_refused(" L 10,4\n S 7ff0", "t.txt:2:", "cut short");
    assert_refused(" L 10,4\n L 10,4x\n", "t.txt:2:", "malformed");
    assert_refused(" L 10,0\n", "t.txt:1:", "size is 0");
    assert_refused(" L 10,18446744073709551620\n", "t.txt:1:", "limit");
    assert_refused(" L 10000000000000000,4\n", "t.txt:1:", "malformed");
    assert_refused(" L ffffffffffffffff,2\n", "t.txt:1:", "address space");
    assert_refused("0 10\n6 10\n", "t.txt:2:", "0 to 5");
    assert_refused("0 10\n0 12g4\n", "t.txt:2:", "din");
    assert_refused("r 10 4\nw 10\n", "t.txt:2:", "xdin");
    assert_refused("\nThe trace\nis missing\n", "t.txt:2:", "comment");
    assert_refused(" L 10,4\nSum: 42\n", "t.txt:2:", "own output");
    assert_refused("\xff\xfe L", "t.txt:1:", "UTF-16");
    assert_refused("", "t.txt", "no references");
    char *endless = string_format("0 10\n0 10%300000s\n", "");
    assert_refused(endless, "t.txt:2:", "limit");
    free(endless);
}

// Lines of 7 bytes put a buffer's end at every place in a line, between CR and LF too.
TEST(lines_are_counted_across_buffers) {
    const size_t lines = 200000;
    char *text = memory_new(7 * lines + 16, 1);
    for (size_t indent = 0; indent < 7; indent++) {
        char *end = text + sprintf(text, "%*s", (int)indent, "");
        for (size_t i = 0; i < lines; i++)
            end = stpcpy(end, "0 100\r\n");
        stpcpy(end, "bad");
        assert_refused(text, "t.txt:200001:", "\"bad\"");
    }
    free(text);
}

// Runs of code that repeat and runs that do not, bursts of data, and numbers of every length, each
// spelled either as programs write it or loosely.
TEST(random_references_arrive_in_order) {
    uint64_t seed = 1, code = 0;
    char *text, *expected;
    size_t size;
    FILE *file = open_memstream(&text, &size), *heard = open_memstream(&expected, &size);
    for (int i = 0; i < 40000; i++) {
        uint64_t choice = test_random(&seed), address = test_random(&seed) >> (1 + choice % 63);
        unsigned length = 1 + test_random(&seed) % (choice & 64 ? 2 : 200);
        char kind = "IILS"[i % 1000 < 100 ? 2 + (choice >> 8) % 2 : (choice >> 8) % 4];
        if (kind == 'I') {
            address = (choice >> 16) % (i < 20000 ? 3 : 300) ? code : address % 8;
            code = address + length;
        }
        fprintf(file, choice & 128 ? "%c  %llx,%u\n" : "\t%c 0x%llX, %u \r\n", kind,
                (unsigned long long)address, length);
        fprintf(heard, "%c%llx,%u ", kind, (unsigned long long)address, length);
    }
    fclose(file);
    fclose(heard);
    assert_reads(text, expected);
    free(text);
    free(expected);
}

static void few_steps(struct stream_sink *sink) {
    struct access modify[] = {{0x7ffc10, 16, ACCESS_LOAD}, {0x7ffc10, 16, ACCESS_STORE}};
    struct access fill = {0x20, 4, ACCESS_STORE};
    sink->step(sink, 0, &(struct stream_step){{0x401000}, 11, 2, modify});
    sink->step(sink, 0, &(struct stream_step){{0x40100b}, 2, 1, &fill, true, 2, -4});
}

static void in_and_out_of_a_region(struct stream_sink *sink) {
    sink->event(sink, &(struct stream_event){STREAM_REGION, .path = "kernel"});
    few_steps(sink);
    sink->event(sink, &(struct stream_event){STREAM_REGION_ENTER});
    few_steps(sink);
    sink->event(sink, &(struct stream_event){STREAM_REGION_LEAVE});
    few_steps(sink);
}

TEST(each_format_is_written_as_its_tool_expects) {
    static const char *const expected[] = {
        [TRACE_FORMAT_LACKEY] =
            "I  00401000,11\n M 007ffc10,16\nI  0040100b,2\n S 00000020,4\n S 0000001c,4\n",
        [TRACE_FORMAT_DIN] = "2 401000\n0 7ffc10\n1 7ffc10\n2 40100b\n1 20\n1 1c\n",
        [TRACE_FORMAT_XDIN] = "i 401000 b\nr 7ffc10 10\nw 7ffc10 10\ni 40100b 2\nw 20 4\nw 1c 4\n",
    };
    for (enum trace_format format = TRACE_FORMAT_LACKEY; format <= TRACE_FORMAT_XDIN; format++) {
        save_stream(scratch_path("t"), format, in_and_out_of_a_region);
        assert_string_equal(file_content(scratch_path("t")), expected[format]);
    }
}

TEST(compressed_files_are_unpacked_and_cut_ones_refused) {
    static const char *const files[][2] = {
        {"t.gz", "\x1f\x8b"}, {"t.xz", "\3757zXZ"}, {"t.zst", "\x28\xb5\x2f\xfd"}};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        const char *path = scratch_path(files[i][0]);
        save_stream(path, TRACE_FORMAT_XDIN, few_steps);
        assert_memory_equal(file_content(path), files[i][1], strlen(files[i][1]));
        assert_file_reads(path, "I401000,11 L7ffc10,16 S7ffc10,16 I40100b,2 S20,4 S1c,4 ");
        struct run cut = run_shell("truncate -s -12 %s", path);
        assert_status(cut, 0);
        struct error error;
        assert_null(transcript_of_file(path, true, &error));
        assert_contains(error.message, "cut short");
    }
}
