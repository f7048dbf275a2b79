#include "sim/machine/machine_timing.h"

#include "sim/machine/machine_file.h"
#include "support/tool.h"

static struct machine load(const char *name, const char *changes) {
    struct machine_file file;
    struct error error;
    assert_succeeds(machine_file_load(name, &file, &error), &error);
    assert_succeeds(machine_set_list(&file.machine, changes, &error), &error);
    return file.machine;
}

static bool is_zero(const struct machine *machine, const char *key) {
    return strcmp(machine_get_named(machine, key).text, "0") == 0;
}

TEST(every_field_of_the_timing_has_a_key_in_the_list) {
    struct machine machine = machine_generic();
    struct error error;
    for (const struct timing_key *key = timing_keys; key->name; key++) {
        assert_succeeds(machine_set(&machine, key->name, "1", &error), &error);
        for (const struct timing_key *other = timing_keys; other->name; other++)
            assert_true(other == key || !strstr(other->name, key->name));
    }
    uint32_t fields[sizeof machine.timing / sizeof(uint32_t)];
    memcpy(fields, &machine.timing, sizeof fields);
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        assert_int_not_equal(fields[i], 0);
}

TEST(a_preset_has_all_of_its_timing_but_only_when_asked) {
    for (const struct machine_preset *preset = machine_presets; preset->name; preset++) {
        struct machine plain = load(preset->name, ""), timed = plain;
        machine_take_preset_timing(&timed, preset->name);
        bool has_timing = strcmp(preset->name, "single") != 0;
        for (const struct timing_key *key = timing_keys; key->name; key++) {
            assert_true(is_zero(&plain, key->name));
            assert_int_equal(!is_zero(&timed, key->name),
                             has_timing && machine_needs_timing_key(&plain, key->name));
            assert_true(machine_set(&timed, key->name, "0", &(struct error){0}));
        }
        assert_true(machine_equal(&plain, &timed));
    }
}

TEST(a_presets_doubts_are_keys_that_it_sets) {
    for (const struct machine_preset *preset = machine_presets; preset->name; preset++) {
        struct machine_file file;
        assert_int_equal(machine_file_load_timing(preset->name, &file), preset->timing != NULL);
        if (!preset->timing)
            continue;
        size_t key;
        struct error error;
        for (char *name = strtok(file.unconfirmed, ", "); name; name = strtok(NULL, ", ")) {
            assert_succeeds(machine_key_find(name, &key, &error), &error);
            assert_false(is_zero(&file.machine, name));
        }
    }
}

TEST(a_key_that_was_set_stays_and_is_not_doubted) {
    struct machine machine = load("zen3", "core.frequency=2,l2.latency=1");
    struct key_list doubted = machine_take_preset_timing(&machine, "Zen 3");
    assert_int_equal(machine.timing.frequency, 2 * LATENCY_UNIT);
    assert_int_equal(machine.caches[LEVEL_L2].latency, LATENCY_UNIT);
    assert_int_equal(machine.timing.window, 256);
    assert_false(key_list_has(&doubted, "core.frequency") || key_list_has(&doubted, "core.window"));
    assert_true(key_list_has(&doubted, "memory.latency")); // an estimate
    assert_true(key_list_has(&doubted, "memory.fault"));   // generic's
    machine = machine_generic();
    assert_string_equal(machine_take_preset_timing(&machine, "generic").text, "");
}

TEST(a_file_gets_no_presets_timing_whatever_its_name) {
    const char *path = scratch_file("zen3", "name = zen3\nl2.latency = 9\n");
    struct machine machine = load(path, "");
    machine_take_preset_timing(&machine, path);
    struct error error;
    assert_false(machine_check_timing(&machine, &error));
    assert_contains(error.message, "lacks l1d.latency, l3.latency, memory.latency;");
    assert_contains(error.message, "cachecheck calibrate");
}

TEST(an_absent_level_needs_no_timing) {
    struct machine machine = load("single", "l1d.latency=1,memory.latency=100,core.width=1");
    struct error error;
    assert_succeeds(machine_check_timing(&machine, &error), &error);
    struct key_list filled = machine_take_generic_timing(&machine);
    assert_contains(filled.text, "core.frequency, core.window, ");
    assert_null(strstr(filled.text, "latency"));
    assert_null(strstr(filled.text, "l2."));
    assert_string_equal(machine_take_generic_timing(&machine).text, "");
}

TEST(unconfirmed_lines_add_up) {
    struct machine_file file;
    struct error error;
    const char *text = "unconfirmed = l2.size\nunconfirmed =\nunconfirmed = l2.ways, l2.line\n";
    assert_succeeds(machine_file_load(scratch_file("m.ini", text), &file, &error), &error);
    assert_string_equal(file.unconfirmed, "l2.size, l2.ways, l2.line");
}
