// What users type: sizes, keys, ranges, events, gates and machine files.
#include "counters/events/event.h"
#include "fuzz/targets.h"
#include "profile/views/diff.h"
#include "sim/machine/machine_file.h"
#include "sweep/axis.h"

#include <string.h>

// A saved result holds a machine as the text of its keys.
static void expect_to_read_back(const struct machine *machine) {
    struct machine copy = machine_generic();
    struct error error;
    for (size_t key = 0; key < machine_key_count(); key++) {
        struct numeral value = machine_get(machine, key);
        expect(machine_set(&copy, machine_key_name(key).text, value.text, &error));
        expect(strcmp(machine_get(&copy, key).text, value.text) == 0);
    }
    expect(machine_validate(&copy, &error));
}

static void parse_as_axis(const char *text) {
    struct axis axis;
    struct error error;
    if (axis_parse(&axis, text, (char *[]){"program", "{n}", NULL}, &error)) {
        axis_scale(&axis);
        vector_each (value, &axis.values) {
            free(axis_label(&axis, value));
            free(axis_substitute(&axis, value, text));
        }
    }
    axis_free(&axis);
}

void fuzz_keys(const struct fuzz_input *input) {
    struct error error;
    uint64_t size, again;
    if (number_parse_size(input->text, &size, &error))
        expect(number_parse_size(number_format_size(size).text, &again, &error) && again == size);
    struct machine machine = machine_generic();
    if ((machine_set_list(&machine, input->text, &error) ||
         machine_set_cachegrind(&machine, "D1", input->text, &error)) &&
        machine_validate(&machine, &error))
        expect_to_read_back(&machine);
    parse_as_axis(input->text);
    struct gate gate;
    if (gate_parse(input->text, &gate, &error))
        gate_fails(&gate, UINT64_MAX / 2, UINT64_MAX);
    struct events events = {0};
    events_parse(&events, input->text, cpu_find("zen3", &error), &error);
    vector_free(&events.list);
}

void fuzz_machine_file(const struct fuzz_input *input) {
    struct machine_file file;
    struct error error;
    if (machine_file_load(fuzz_file(input->bytes, input->size), &file, &error))
        expect_to_read_back(&file.machine);
}
