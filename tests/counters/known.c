#include "counters/known.h"

#include "counters/events/counter.h"
#include "counters/native/debug_registers.h"
#include "symbols/symbols.h"

uint64_t known_address(const char *name) {
    struct error error;
    struct image *image = image_open(KNOWN, &error);
    assert_succeeds(image, &error);
    const struct symbol_list lists[] = {image_functions(image), image_variables(image)};
    uint64_t address = 0;
    for (size_t list = 0; list < COUNT_OF(lists); list++)
        for (size_t i = 0; i < lists[list].count; i++)
            if (strcmp(lists[list].items[i].name, name) == 0)
                address = lists[list].items[i].address;
    image_close(image);
    assert_int_not_equal(address, 0);
    return address;
}

const char *known_reset_log(void) {
    const char *path = scratch_file("runs", "");
    setenv("RUN_LOG", path, 1);
    return path;
}

void need_perf(void) {
    struct error error;
    if (!perf_check_allowed(&error))
        skip_because("%s", error.message);
}

void need_breakpoints(void) {
    need_perf();
    struct event event = event_execution((uintptr_t)need_perf);
    const struct event *list[] = {&event, &event, &event, &event};
    if (!counters_fit(list, COUNT_OF(list)))
        skip_because("this machine does not have four hardware breakpoints free");
}

void need_native_regions(void) {
    need_breakpoints();
    if (!debug_registers_supported())
        skip_because("counters can be confined to a function only on x86-64 and AArch64");
}
