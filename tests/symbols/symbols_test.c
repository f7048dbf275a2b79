#include "base/memory.h"
#include "support/tool.h"
#include "symbols/disassemble.h"
#include "symbols/lines.h"

static struct error error;

static const char source[] = "volatile int table[100];\n"
                             "static inline __attribute__((always_inline)) void poke(void) {\n"
                             "    table[7] = 1;\n"
                             "}\n"
                             "__attribute__((noinline)) void first(void) { poke(); }\n"
                             "__attribute__((noinline)) void second(void) { table[9] = 2; }\n"
                             "int main(void) { first(); second(); return 0; }\n";

// Runs `recipe` where p.c is, and opens the file that it makes.
static struct image *build(const char *recipe, const char *name) {
    if (!is_installed("cc"))
        skip_because("there is no compiler");
    scratch_file("p.c", source);
    struct run run = run_shell("cd '%s' && %s", scratch_path(""), recipe);
    assert_status(run, 0);
    struct image *image = image_open(scratch_path(name), &error);
    assert_succeeds(image, &error);
    return image;
}

static struct symbol find(struct symbol_list list, const char *name) {
    for (size_t i = 0; i < list.count; i++)
        if (strcmp(list.items[i].name, name) == 0)
            return list.items[i];
    fail_because("there is no symbol '%s'", name);
}

static void assert_lines_are_named(const char *recipe) {
    struct image *image = build(recipe, "p");
    assert_int_equal(find(image_variables(image), "table").size, 400);
    struct lines *lines = lines_open(image, false);
    assert_non_null(lines);
    struct source_line plain = lines_at(lines, find(image_functions(image), "second").address);
    assert_string_equal(plain.file, scratch_path("p.c"));
    assert_int_equal(plain.line, 6);
    assert_null(plain.inlined);

    struct symbol first = find(image_functions(image), "first");
    struct source_line inner = {0};
    for (uint64_t i = 0; i < first.size && inner.line != 3; i++)
        inner = lines_at(lines, first.address + i);
    assert_int_equal(inner.line, 3);
    assert_string_equal(inner.inlined ? inner.inlined : "", "poke");
    lines_close(lines);
    image_close(image);
}

TEST(every_form_of_debug_data_names_lines) {
    assert_lines_are_named("cc -O1 -gdwarf-4 -o p p.c");
    assert_lines_are_named("cc -O1 -gdwarf-5 -no-pie -o p p.c");
    assert_lines_are_named("cc -O1 -g -gz -o p p.c");
    assert_lines_are_named("cc -O1 -g -gsplit-dwarf -o p p.c");
    assert_lines_are_named("cc -O1 -gdwarf-4 -gsplit-dwarf -o p p.c");
    assert_lines_are_named("cc -O1 -g -o p p.c && "
                           "objcopy --only-keep-debug --compress-debug-sections p p.debug && "
                           "strip p && objcopy --add-gnu-debuglink=p.debug p");
}

static void assert_same_text(const char *a, const char *b) {
    assert_string_equal(a ? a : "(none)", b ? b : "(none)");
}

// This program has enough units for several batches.
TEST(many_queries_to_compressed_data_get_the_answers_of_single_ones) {
    struct image *image = image_open(CACHECHECK, &error);
    assert_succeeds(image, &error);
    struct lines *single = lines_open(image, false);
    if (!single)
        skip_because("this build has no debug data");
    struct image *copy = build("objcopy --compress-debug-sections=zlib '" CACHECHECK "' z", "z");
    struct lines *batched = lines_open(copy, false);
    assert_non_null(batched);
    struct symbol_list functions = image_functions(image);
    struct line_query *queries = memory_new(functions.count, sizeof *queries);
    for (size_t i = 0; i < functions.count; i++)
        queries[i] = (struct line_query){functions.items[i].address + functions.items[i].size / 2,
                                         .of_author = i % 2};
    lines_answer(batched, queries, functions.count);
    size_t named = 0;
    for (size_t i = 0; i < functions.count; i++) {
        struct source_line expected =
            (i % 2 ? lines_of_author_at : lines_at)(single, queries[i].address);
        assert_same_text(queries[i].answer.file, expected.file);
        assert_same_text(queries[i].answer.inlined, expected.inlined);
        assert_int_equal(queries[i].answer.line, expected.line);
        named += expected.line != 0;
    }
    assert_true(named > 1000);
    free(queries);
    lines_close(batched);
    lines_close(single);
    image_close(copy);
    image_close(image);
}

TEST(damaged_compressed_data_gives_no_lines) {
    struct image *image = build("cc -O1 -g -gz -o p p.c && "
                                "at=$(objdump -h p | awk '$2 == \".debug_info\" { print $6 }') && "
                                "printf damaged | dd of=p bs=1 seek=$((0x$at + 40)) conv=notrunc",
                                "p");
    struct lines *lines = lines_open(image, false);
    uint64_t address = find(image_functions(image), "second").address;
    assert_true(!lines || !lines_at(lines, address).file);
    lines_close(lines);
    image_close(image);
}

TEST(clang_names_lines) {
    if (!is_installed("clang"))
        skip_because("clang is not installed");
    assert_lines_are_named("clang -O1 -g -o p p.c");
    assert_lines_are_named("clang -O1 -g -gsplit-dwarf -c p.c && clang -o p p.o");
}

TEST(a_debug_file_of_another_build_is_ignored) {
    struct image *image = build("cc -O0 -g -Wl,--build-id -o q.debug p.c && "
                                "cc -O1 -s -Wl,--build-id -o q p.c && "
                                "objcopy --add-gnu-debuglink=q.debug q",
                                "q");
    assert_null(lines_open(image, true));
    image_close(image);
}

TEST(stripped_code_is_split_where_the_symbols_were) {
    struct image *named = build("cc -O1 -o p p.c", "p");
    struct image *stripped = build("strip -o bare p", "bare");
    const char *const names[] = {"first", "second", "main"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct symbol symbol = find(image_functions(named), names[i]);
        struct function function = image_function_at(stripped, symbol.address + symbol.size - 1);
        assert_int_equal(function.start, symbol.address);
        assert_int_equal(function.end, symbol.address + symbol.size);
        assert_contains(function.name, "bare+0x");
        free(function.name);
    }
    image_close(named);
    image_close(stripped);
}

TEST(offsets_and_addresses_convert_both_ways) {
    struct image *image = build("cc -O1 -no-pie -o p p.c", "p");
    uint64_t start = find(image_functions(image), "second").address, offset = 0, address = 0;
    assert_true(image_offset_of(image, start, &offset));
    assert_true(offset < start);
    assert_true(image_address_of(image, offset, &address));
    assert_int_equal(address, start);
    assert_false(image_offset_of(image, find(image_variables(image), "table").address, &offset));
    char *text = image_disassemble(image, start);
    assert_non_null(text);
    free(text);
    image_close(image);
}

TEST(names_match_as_people_type_them) {
    const char *method = "_ZNK2ns4GridIdE3sumEi"; // ns::Grid<double>::sum(int) const
    const char *const spellings[] = {method, "sum", "Grid::sum", "ns::Grid<double>::sum",
                                     "ns::Grid<double>::sum(int) const"};
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        assert_true(symbol_matches(method, spellings[i]));
    assert_false(symbol_matches(method, "um"));
    assert_false(symbol_matches(method, "Grid"));
    assert_true(symbol_matches("_Z3addIiET_S0_S0_", "add")); // int add<int>(int, int)
    assert_true(symbol_matches("sum.constprop.0", "sum"));
    assert_false(symbol_matches("sum.cold", "sum"));
    assert_false(symbol_matches("checksum", "sum"));
}

TEST(long_names_keep_what_tells_them_apart) {
    const char *const cases[][2] = {
        {"std::enable_if<a, void>::type std::fill<int*>(int*, int*)", "std::fill"},
        {"void (anonymous namespace)::sum<int>(int)", "(anonymous namespace)::sum"},
        {"Grid<int>::operator new(unsigned long)", "Grid::operator new"},
        {"LazyCompile:*main script.js:1", "LazyCompile:*main script.js:1"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *shorter = symbol_shorten(cases[i][0], 10);
        assert_string_equal(shorter, cases[i][1]);
        free(shorter);
    }
}

TEST(a_file_that_is_not_elf_is_an_error) {
    assert_null(image_open(scratch_file("text", "#!/bin/sh\n"), &error));
    assert_contains(error.message, "cannot read the symbols");
}
