#include "support/tool.h"
#include "trace/file/transcript.h"

static struct error error;

static char *read_as(const char *text, enum trace_format format) {
    return transcript_of_format(scratch_file("t.txt", text), format, true, &error);
}

static void assert_reads_as(const char *text, enum trace_format format, const char *expected) {
    char *references = read_as(text, format);
    assert_succeeds(references, &error);
    assert_string_equal(references, expected);
    free(references);
}

// The message must offer an option that then reads the file rightly.
static void assert_needs(enum trace_format format, const char *text, const char *place,
                         const char *expected) {
    if (read_as(text, TRACE_FORMAT_UNKNOWN))
        fail_because("a format was guessed for: %s", text);
    assert_contains(error.message, place);
    char option[64];
    snprintf(option, sizeof option, "--trace-format %s ", trace_format_name(format));
    assert_contains(error.message, option);
    assert_reads_as(text, format, expected);
}

TEST(a_list_of_addresses_is_not_taken_for_din) {
    static const char *const lists[] = {
        "1, 70, 33, 2, 71, 1",
        "1 70 33 2 71 1\n",
        "1\n70\n33\n2\n71\n1\n",
        "1, 70, 33, 2, 71, 1.\n",
        "1, 70, 33, 2, 71, and 1\n",
        "1,70,33,2,71,1\n",
        "Address: 1, 70, 33, 2, 71 and 1\n",
        "HW 3\nAddress,1,70,33,2,71,1\n",
        "Word addresses (hex): 1 46 21 2 47 1\n",
        "1;70;33;2;71;1\r\n",
        "[1, 70, 33, 2, 71, 1]\n",
        "0x1 0x46 0x21 0x2 0x47 0x1",
        "['0x1', '0x46', '0x21', '0x2', '0x47', '0x1']",
        "Addresses in hex\n1, 46, 21, 2, 47, 1\n",
    };
    const char *expected = "L1,1 L46,1 L21,1 L2,1 L47,1 L1,1 ";
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        assert_reads_as(lists[i], TRACE_FORMAT_UNKNOWN, expected);
    assert_needs(TRACE_FORMAT_ADDRESSES, "1,70,33\n2,71,1\n", "t.txt:1:", expected);
    assert_needs(TRACE_FORMAT_ADDRESSES, "0b1, 070, 0b100001, 2 # a\n71,1,\n",
                 "t.txt:1:", expected);
    assert_needs(TRACE_FORMAT_ADDRESSES, "0 4 8\n", "t.txt:1:", "L0,1 L4,1 L8,1 ");
    assert_reads_as(lists[0], TRACE_FORMAT_DIN, "S70,4 ");
}

TEST(a_list_may_be_one_long_line) {
    char *text, *expected;
    size_t size;
    FILE *file = open_memstream(&text, &size), *heard = open_memstream(&expected, &size);
    for (unsigned address = 0; address < 100000; address++) {
        fprintf(file, "%u, ", address);
        fprintf(heard, "L%x,1 ", address);
    }
    fflush(file);
    fclose(heard);
    assert_reads_as(text, TRACE_FORMAT_UNKNOWN, expected);
    fputs("\n7f\n", file);
    fclose(file);
    assert_null(read_as(text, TRACE_FORMAT_ADDRESSES));
    assert_contains(error.message, "t.txt:2: \"7f\"");
    free(text);
    free(expected);
}

TEST(a_list_holds_only_whole_numbers_of_64_bits) {
    assert_reads_as("18446744073709551615", TRACE_FORMAT_ADDRESSES, "Lffffffffffffffff,1 ");
    static const char *const bad[] = {"18446744073709551616", "1.5", "-4", "0b12", "0x", "1e3"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_null(read_as(bad[i], TRACE_FORMAT_ADDRESSES));
    assert_null(read_as("512\n1,024\n", TRACE_FORMAT_ADDRESSES));
    assert_contains(error.message,
                    "t.txt:2: in \"1,024\", a number seems to have its digits in groups");
}

// 20734016 is 0x13c6040, and 20846400 is 0x13e1740.
TEST(ramulators_trace_is_not_taken_for_din) {
    const char *text = "3 20734016\n1 20734080 20846400\n";
    assert_reads_as(text, TRACE_FORMAT_UNKNOWN, "L13c6040,1 L13c6080,1 S13e1740,1 ");
    assert_reads_as("17 20734016\n1 20734080\n", TRACE_FORMAT_UNKNOWN, "L13c6040,1 L13c6080,1 ");
    assert_reads_as(text, TRACE_FORMAT_DIN, "L20734014,4 S20734080,4 ");
    static const char *const loads[] = {"0 20734016\n1 20734080\n", "3 20734016\n1 20734080\n",
                                        "0 0x13c6040 R\n2 0x13c6080\n"};
    for (size_t i = 0; i < COUNT_OF(loads); i++)
        assert_needs(TRACE_FORMAT_RAMULATOR, loads[i], "t.txt:1:", "L13c6040,1 L13c6080,1 ");
    assert_needs(TRACE_FORMAT_RAMULATOR, "1 64 W\n", "t.txt:1:", "S40,1 ");
}

TEST(many_addresses_without_a_hex_digit_may_be_decimal) {
    char text[2000], *end = text;
    for (int i = 0; i < 100; i++)
        end += sprintf(end, "0 %d\n", 4 * i);
    assert_null(read_as(text, TRACE_FORMAT_UNKNOWN));
    assert_contains(error.message, "may be decimal");
}

TEST(a_third_field_that_is_no_size_is_not_taken_for_one) {
    const char *course = "l 0x1000 3\ns 0x103e 12\nl 0x1000 0\n";
    assert_needs(TRACE_FORMAT_UNSIZED, course, "t.txt:1:", "L1000,1 S103e,1 L1000,1 ");
    assert_needs(TRACE_FORMAT_LACKEY, "l 0x1000 3\ns 0x103e 12\n", "t.txt:1:", "L1000,3 S103e,12 ");
    static const char *const others[] = {"l 0x1000 1\ns 0x103e 4\n", "L,1000,1\nS,103e,5\n",
                                         "r 0x1000 1\nw 0x103e 3\n", "R 1000 1\nW 103e 0\n",
                                         "r 1000 1\nw 103e deadbeef\n"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_needs(TRACE_FORMAT_UNSIZED, others[i], "t.txt:2:", "L1000,1 S103e,1 ");
    assert_needs(TRACE_FORMAT_ADDRESS_FIRST, "0x1000 R 4\n0x103e W 8\n",
                 "t.txt:1:", "L1000,1 S103e,1 ");
    assert_needs(TRACE_FORMAT_UNSIZED, "R 0x1000 W 0x20\n", "t.txt:1:", "L1000,1 ");
}

TEST(addresses_that_may_be_hex_or_decimal_need_an_option) {
    static const struct {
        const char *text;
        enum trace_format hex, decimal;
    } cases[] = {
        {"R 16\nR 32\n", TRACE_FORMAT_UNSIZED, TRACE_FORMAT_UNSIZED_DECIMAL},
        {"16 R\n32 R\n", TRACE_FORMAT_ADDRESS_FIRST, TRACE_FORMAT_ADDRESS_FIRST_DECIMAL},
        {"P0 R 16\nP1 R 32\n", TRACE_FORMAT_CORES, TRACE_FORMAT_CORES_DECIMAL},
        {"1 R 16\n2 R 32\n", TRACE_FORMAT_CORES, TRACE_FORMAT_CORES_DECIMAL},
        {"op,address\nR,16\nR,32\n", TRACE_FORMAT_TABLE, TRACE_FORMAT_TABLE_DECIMAL},
        {"0016\n0032\n", TRACE_FORMAT_ADDRESSES_HEX, TRACE_FORMAT_ADDRESSES},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_needs(cases[i].hex, cases[i].text, "ambiguous", "L16,1 L32,1 ");
        assert_needs(cases[i].decimal, cases[i].text, "ambiguous", "L10,1 L20,1 ");
    }
}

// 10110 is 16 + 4 + 2, and 11010 is 16 + 8 + 2.
TEST(binary_is_read_where_it_is_named_and_asked_about_elsewhere) {
    static const char *const named[] = {
        "Address (binary)\n10110\n11010\n",
        "Binary address\n10110\n11010\n",
        "Binary\n10110\n11010\n",
        "Address (binary)\n10110, 11010\n",
        "op,Binary address\nR,10110\nR,11010\n",
        "op address (binary)\nR 00000000000000000000000000010110\nR 11010\n"};
    for (size_t i = 0; i < COUNT_OF(named); i++)
        assert_reads_as(named[i], TRACE_FORMAT_UNKNOWN, "L16,1 L1a,1 ");
    assert_needs(TRACE_FORMAT_ADDRESSES_BINARY, "10110, 11010", "t.txt:1:", "L16,1 L1a,1 ");
    assert_needs(TRACE_FORMAT_ADDRESSES_BINARY, "10110\n11\n", "t.txt:1:", "L16,1 L3,1 ");
    assert_reads_as("4, 1000, 1100, 10", TRACE_FORMAT_UNKNOWN, "L4,1 L3e8,1 L44c,1 La,1 ");
    assert_null(read_as("Address (binary)\n10110\n11020\n", TRACE_FORMAT_UNKNOWN));
}

TEST(a_first_number_may_be_a_core_or_a_row) {
    static const char *const files[] = {"1 R 0x10\n2 W 0x20\n3 R 0x30\n",
                                        "12 R 0x10\n3 W 0x20\n12 R 0x30\n"};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        assert_needs(TRACE_FORMAT_CORES, files[i], "t.txt:1:", "L10,1 S20,1 L30,1 ");
        assert_needs(TRACE_FORMAT_NUMBERED, files[i], "t.txt:1:", "L10,1 S20,1 L30,1 ");
    }
}

TEST(a_table_that_may_be_xdin_needs_an_option) {
    const char *text = "op;address;size\nr;7ff0;20\n";
    assert_needs(TRACE_FORMAT_XDIN, text, "t.txt:2:", "L7ff0,32 ");
    assert_needs(TRACE_FORMAT_TABLE, text, "t.txt:2:", "L7ff0,20 ");
    assert_needs(TRACE_FORMAT_XDIN, "op;address;size\nr;7ff0;4\nm;7ff0;4\n",
                 "t.txt:3:", "L7ff0,4 L7ff0,4 ");
}

TEST(what_no_option_can_mend_names_the_remedy) {
    static const char *const cases[][2] = {
        {"10110\n11010\n10000\n", "start each with 0b"},
        {"P0 R A\nP1 W B\n", "may be names"},
        {"1,3\n2,180\n3,43\n4,2\n5,191\n6,88\n", "number the rows"},
        {"Zeile,Wort\n1,3\n2,180\n3,43\n", "number the rows"},
        {"0 7ffa10 W\n1 7ffa10 R\n", "labels seem to be in the third column"},
        {"1, 20\n2, 24\n3, 28\n4, 100\n", "number the rows"},
        {"1 0x10\n2 0x20\n3 0x30\n", "number the rows"},
        {"Homework\n0 0x10\n1 0x20\n2 0x30\n3 0x40\n", "number the rows"},
        {"1. 0x10\n", "'n address'"},
        {"\"1,024\"\n\"2,048\"\n\"4,096\"\n", "digits in groups"},
        {"\"1,500\"\n", "digits in groups"},
        {"1,024\n2,048\n4,096\n", "digits in groups"},
        {"4,669, 2,227, 13,916, 34,587\n", "digits in groups"},
        {"512 4,669 13,916 1,234,567\n", "digits in groups"},
        {"4,669\n13,916\n", "digits in groups"},
        {"L 0x10,4\nSB 0x20,1\nS 0x10\n", "t.txt:2:"},
        {"R 4,096\nW 8,192\n", "digits in groups"},
        {"R 0x10, 0x20, 0x30\nW 0x10, 0x20\n", "one access on each line"},
        {"R 0x0, 0x4, 0x8\n", "one access on each line"},
        {"L 0x10, 0x20\n", "one access on each line"},
        {"read 0x10 0x20 0x40\n", "one access on each line"},
        {"Binary addresses\nR 10\nW 11\n", "start each with 0b"},
        {"Address (binary)\n0001 0110 0000 0100\n", "bits of one address"},
        {"Kind,R,W,R\nAddress,0,4,16\n", "t.txt:2:"},
        {"10,300\n20,400\n", "if they are columns"},
        {"R;1,024\nR;2,048\n", "digits in groups"},
        {"\"12,345\"\n", "digits in groups"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        if (read_as(cases[i][0], TRACE_FORMAT_UNKNOWN))
            fail_because("a format was guessed for: %s", cases[i][0]);
        assert_contains(error.message, cases[i][1]);
    }
}

TEST(other_doubts_name_the_remedy) {
    assert_needs(TRACE_FORMAT_XDIN, "R 1000 8\nW 2000 32\n", "t.txt:2:", "L1000,8 S2000,50 ");
    assert_needs(TRACE_FORMAT_SIZED, "R 1000 8\nW 2000 32\n", "t.txt:2:", "L1000,8 S2000,32 ");
    assert_null(read_as("0 1 7ffa10\n1 0 7ffa18\n", TRACE_FORMAT_UNKNOWN));
    assert_contains(error.message, "third column");
}

TEST(small_traces_of_the_usual_formats_raise_no_doubt) {
    static const char *const cases[][2] = {
        {"0 1000\n", "L1000,4 "},
        {"0 1000 4\n", "L1000,4 "},
        {"0 1000\n1 1000\n2 400\n", "L1000,4 S1000,4 I400,4 "},
        {"0,100\n1,200\n", "L100,4 S200,4 "},
        {"100,200,300\n", "L64,1 Lc8,1 L12c,1 "},
        {"Address: 0, 4, 16\n", "L0,1 L4,1 L10,1 "},
        {"SB 00401000\n L 10,128\n", "L10,128 "},
        {"r 0x1000 0x10\nw 20,4\n", "L1000,16 S20,4 "},
        {"0,1000\n", "L1000,4 "},
        {"1 0x20 4\n", "S20,4 "},
        {"0 10048\n", "L10048,4 "},
        {"1 100 255\n0 100\n", "S100,4 L100,4 "},
        {"2 400024\n0 10010000\n3 0\n", "I400024,4 L10010000,4 L0,4 "},
        {"0 10000000\n1 10000040\n3 20000000\n", "L10000000,4 S10000040,4 L20000000,4 "},
        {"2 400124\n2 400128\n", "I400124,4 I400128,4 "},
        {"0,100,4\n1,200,8\n", "L100,4 S200,4 "},
        {"0 0x100 4 77\n1 0x200 4 78\n", "L100,4 S200,4 "},
        {"0 7ffa10 12345678\n1 200 12345678\n", "L7ffa10,4 S200,4 "},
        {" L 103e,3\n S 10,10\n", "L103e,3 S10,10 "},
        {"L\t103e\t4\n", "L103e,4 "},
        {"l 0x1000 4\ns 0x2000 8\n", "L1000,4 S2000,8 "},
        {"r 103e 3\nw 10 10\nw 20 16\n", "L103e,3 S10,16 S20,22 "},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_reads_as(cases[i][0], TRACE_FORMAT_UNKNOWN, cases[i][1]);
}
