#include "counters/events/vendor.h"

#include "base/library.h"

#include <ctype.h>
#include <perfmon/pfmlib_perf_event.h>
#include <stdio.h>

static struct library libpfm = {.name = "libpfm.so.4"};
#define PFM(function) LIBRARY_FUNCTION(&libpfm, function)

bool vendor_encode(const char *name, struct perf_event_attr *attr) {
    struct perf_event_attr encoded = {.size = sizeof encoded};
    pfm_perf_encode_arg_t request = {.attr = &encoded, .size = sizeof request};
    if (PFM(pfm_initialize)() != PFM_SUCCESS ||
        PFM(pfm_get_os_event_encoding)(name, PFM_PLM3, PFM_OS_PERF_EVENT, &request) != PFM_SUCCESS)
        return false;
    attr->type = encoded.type;
    attr->config = encoded.config;
    attr->config1 = encoded.config1;
    return true;
}

struct visitor {
    void (*visit)(void *context, const char *name, const char *description);
    void *context;
};

static void offer(const struct visitor *visitor, const char *event, const char *mask,
                  const char *description) {
    char name[256];
    snprintf(name, sizeof name, "%s%s%s", event, *mask ? "." : "", mask);
    for (char *letter = name; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    visitor->visit(visitor->context, name, description ? description : "");
}

static void offer_masks(const struct visitor *visitor, int index) {
    pfm_event_info_t event = {.size = sizeof event};
    if (PFM(pfm_get_event_info)(index, PFM_OS_NONE, &event) != PFM_SUCCESS)
        return;
    bool has_masks = false;
    for (int i = 0; i < event.nattrs; i++) {
        pfm_event_attr_info_t mask = {.size = sizeof mask};
        if (PFM(pfm_get_event_attr_info)(index, i, PFM_OS_NONE, &mask) != PFM_SUCCESS ||
            mask.type != PFM_ATTR_UMASK)
            continue;
        has_masks = true;
        offer(visitor, event.name, mask.name, mask.desc);
    }
    if (!has_masks)
        offer(visitor, event.name, "", event.desc);
}

void vendor_each(void (*visit)(void *context, const char *name, const char *description),
                 void *context) {
    if (PFM(pfm_initialize)() != PFM_SUCCESS)
        return;
    for (pfm_pmu_t pmu = PFM_PMU_NONE; pmu < PFM_PMU_MAX; pmu++) {
        pfm_pmu_info_t info = {.size = sizeof info};
        if (PFM(pfm_get_pmu_info)(pmu, &info) != PFM_SUCCESS || !info.is_present ||
            info.type != PFM_PMU_TYPE_CORE)
            continue;
        for (int index = info.first_event; index != -1; index = PFM(pfm_get_event_next)(index))
            offer_masks(&(struct visitor){visit, context}, index);
    }
}
