#include "sim/machine/machine_file.h"

#include "support/tool.h"

static struct machine_file load(const char *name) {
    struct machine_file file;
    struct error error;
    assert_succeeds(machine_file_load(name, &file, &error), &error);
    return file;
}

// Compares every key with the generic machine after the changes in `list`.
static void assert_machine(const char *name, const char *list) {
    struct machine expected = machine_generic(), loaded = load(name).machine;
    struct error error;
    assert_succeeds(machine_set_list(&expected, list, &error), &error);
    for (size_t key = 0; key < machine_key_count(); key++)
        assert_string_equal(machine_get(&loaded, key).text, machine_get(&expected, key).text);
}

static void assert_refused(const char *text, const char *place, const char *cause) {
    struct machine_file file;
    struct error error;
    assert_false(machine_file_load(scratch_file("m.ini", text), &file, &error));
    assert_contains(error.message, place);
    assert_contains(error.message, cause);
}

TEST(presets_are_valid_and_mark_their_doubts) {
    int count = 0;
    // The first two, generic and single, are of no real CPU.
    for (const struct machine_preset *preset = machine_presets + 2; preset->name; preset++) {
        struct machine_file file = load(preset->name);
        assert_string_equal(file.machine.name, preset->name);
        assert_string_not_equal(file.unconfirmed, "");
        size_t key;
        struct error error;
        for (char *name = strtok(file.unconfirmed, ", "); name; name = strtok(NULL, ", "))
            assert_succeeds(machine_key_find(name, &key, &error), &error);
        count++;
    }
    assert_int_equal(count, 10);
}

TEST(presets_change_only_the_geometry) {
    assert_machine("generic", "l1d.size=32K");
    assert_machine("Zen3", "l2.size=512K,l2.ways=8,itlb.ways=full,dtlb.ways=full,"
                           "stlb.entries=2048,stlb.ways=16");
    assert_string_equal(load("Zen 3").machine.name, "zen3");
    assert_string_equal(load("icelake").machine.name, "ice-lake");
    assert_string_equal(load("skylake_server").machine.name, "skylake-server");
    assert_int_equal(load("sapphire-rapids").machine.caches[LEVEL_L3].size, 75 << 19);
    assert_int_equal(load("neoverse-n1").machine.caches[LEVEL_L3].size, 0);
}

TEST(spellings_change_nothing) {
    static const char *const files[] = {
        "version = 1\n[l1d]\nsize = 48K\nways = 12\n[l3]\nsize = 0\n",
        "\xef\xbb\xbf[l1d]\r\nsize=49152\r\n\r\nways=12\r\n[l3]\r\nsize=0",
        "\xef\xbb\xbf# mine\r[l1d]\rsize=48K\rways=12\r[l3]\rsize=0\r",
        "; mine\n[ L1D ] # first\n\tSIZE\t=\t48 KiB # a\n\tWays: 0xc;b\n  [L3]\n  size = \"0\"\n",
        "[l1d]\nl1d.size = 48K\nways = 12\nl3.size = 0\n",
        "l1d.size=48k\nl1d.ways\xc2\xa0=\xc2\xa0 12\nl3.size=0\nl1d.size=49152\n",
    };
    for (size_t i = 0; i < COUNT_OF(files); i++)
        assert_machine(scratch_file("m.ini", files[i]), "l1d.size=48K,l1d.ways=12,l3.size=0");
    char *commented = string_format("#%5000s\n[l2]\nways = 8\n", "long");
    assert_machine(scratch_file("m.ini", commented), "l2.ways=8");
    free(commented);
}

TEST(faults_name_the_file_and_line) {
    assert_refused("[l1d]\n\nsise = 4K\n", "m.ini:3:", "l1d.size");
    assert_refused("[l1d]\nsize = big\n", "m.ini:2:", "big");
    assert_refused("[l2]\nways = 8\n[l1d]\nsize = 1000\n", "m.ini:4:", "multiple");
    assert_refused("[l1d]\nsize = 4K\nsize = 8K\n", "m.ini:3:", "line 2");
    assert_refused("My machine\n[l1d]\nsize = bad\n", "m.ini:1:", "KEY = VALUE");
    assert_refused("[l1d]\nsize = 4K\n[l2", "m.ini:3:", "[LEVEL]");
    assert_refused("version = 2\n", "m.ini:1:", "version");
    assert_refused("# nothing\n", "m.ini:1:", "no key");
    char *long_line = string_format("[l1d]\nsize = %5000s\n", "4K");
    assert_refused(long_line, "m.ini:2:", "limit");
    free(long_line);
}

TEST(an_unknown_name_lists_the_presets) {
    struct machine_file file;
    struct error error;
    assert_false(machine_file_load("zen33", &file, &error));
    assert_contains(error.message, "zen3, zen4");
}
