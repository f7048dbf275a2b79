#include "counters/events/event.h"

#include "counters/events/meanings.h"
#include "counters/events/sysfs_events.h"
#include "counters/events/vendor.h"
#include "counters/kernel/core_pmus.h"
#include "counters/measurement/event_name.h"

#include <inttypes.h>
#include <linux/hw_breakpoint.h>
#include <stdio.h>
#include <string.h>

// Both are in the order of the kernel's numbers.
static const char *const hardware_names[] = {"cycles",
                                             "instructions",
                                             "cache-references",
                                             "cache-misses",
                                             "branches",
                                             "branch-misses",
                                             "bus-cycles",
                                             "stalled-cycles-frontend",
                                             "stalled-cycles-backend",
                                             "ref-cycles"};
static const char *const software_names[] = {
    "cpu-clock",    "task-clock",   "page-faults",      "context-switches", "cpu-migrations",
    "minor-faults", "major-faults", "alignment-faults", "emulation-faults"};

static bool select_event(struct perf_event_attr *attr, uint32_t type, uint64_t config) {
    attr->type = type;
    attr->config = config;
    return true;
}

static bool parse_generic(const char *name, struct perf_event_attr *attr) {
    for (size_t i = 0; i < COUNT_OF(hardware_names); i++)
        if (strcasecmp(name, hardware_names[i]) == 0)
            return select_event(attr, PERF_TYPE_HARDWARE, i);
    for (size_t i = 0; i < COUNT_OF(software_names); i++)
        if (strcasecmp(name, software_names[i]) == 0)
            return select_event(attr, PERF_TYPE_SOFTWARE, i);
    return false;
}

static bool parse_cache(const char *name, struct perf_event_attr *attr) {
    static const char *const caches[] = {"L1-dcache", "L1-icache", "LLC", "dTLB",
                                         "iTLB",      "branch",    "node"};
    static const char *const endings[] = {"-loads",        "-load-misses", "-stores",
                                          "-store-misses", "-prefetches",  "-prefetch-misses"};
    for (size_t cache = 0; cache < COUNT_OF(caches); cache++) {
        size_t length = strlen(caches[cache]);
        if (strncasecmp(name, caches[cache], length) != 0)
            continue;
        for (size_t i = 0; i < COUNT_OF(endings); i++)
            if (strcasecmp(name + length, endings[i]) == 0)
                return select_event(attr, PERF_TYPE_HW_CACHE, cache | i / 2 << 8 | i % 2 << 16);
    }
    return false;
}

static bool parse_raw(const char *name, const struct cpu *cpu, struct perf_event_attr *attr) {
    const struct meaning *meaning = meaning_find(name, cpu->family);
    if (meaning && meaning->code)
        return select_event(attr, PERF_TYPE_RAW, meaning->code);
    if (name[0] != 'r' || !name[1] || strlen(name) > 19)
        return false;
    char *end;
    uint64_t code = strtoull(name + 1, &end, 16);
    return !*end && select_event(attr, PERF_TYPE_RAW, code);
}

// "0xADDRESS[/LENGTH][:ACCESS]"
static bool parse_breakpoint(const char *text, struct perf_event_attr *attr) {
    char *rest;
    attr->type = PERF_TYPE_BREAKPOINT;
    attr->bp_addr = strtoull(text, &rest, 0);
    if (rest == text)
        return false;
    if (*rest == '/')
        attr->bp_len = strtoul(rest + 1, &rest, 10);
    const char *access = *rest == ':' ? rest + 1 : *rest ? "" : "rw";
    if (!*access || access[strspn(access, "rwx")])
        return false;
    attr->bp_type = (strchr(access, 'r') ? HW_BREAKPOINT_R : 0U) |
                    (strchr(access, 'w') ? HW_BREAKPOINT_W : 0U) |
                    (strchr(access, 'x') ? HW_BREAKPOINT_X : 0U);
    if (!attr->bp_len)
        attr->bp_len = attr->bp_type == HW_BREAKPOINT_X ? sizeof(long) : HW_BREAKPOINT_LEN_4;
    return true;
}

static bool parse_base(const struct event_name *name, const struct cpu *cpu,
                       struct perf_event_attr *attr) {
    if (strncmp(name->base, "mem:", 4) == 0)
        return parse_breakpoint(name->base + 4, attr);
    return parse_generic(name->base, attr) || parse_cache(name->base, attr) ||
           parse_raw(name->base, cpu, attr) || sysfs_event_encode(name->pmu, name->base, attr) ||
           vendor_encode(name->base, attr);
}

void event_confine(struct perf_event_attr *attr, uint32_t pmu_type) {
    if (attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE)
        attr->config |= (uint64_t)pmu_type << 32;
    else if (attr->type == PERF_TYPE_RAW)
        attr->type = pmu_type;
}

// On a hybrid CPU, "cpu_core/cycles/" counts on one kind of core only.
static void confine_to_pmu(const char *pmu, struct perf_event_attr *attr) {
    struct core_pmus pmus = *pmu ? core_pmus_read() : (struct core_pmus){0};
    for (size_t i = 0; pmus.count > 1 && i < pmus.count; i++)
        if (strcmp(pmu, pmus.kinds[i].name) == 0)
            event_confine(attr, pmus.kinds[i].type);
}

static bool happens_in_kernel(const struct perf_event_attr *attr) {
    return attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
                                                attr->config == PERF_COUNT_SW_CPU_MIGRATIONS);
}

static void set_modes(struct event *event, const char *text, const struct event_name *name) {
    bool stated = name->user || name->kernel;
    bool implied = !stated && !happens_in_kernel(&event->attr);
    event->attr.exclude_user = stated && !name->user;
    event->attr.exclude_kernel = implied || (stated && !name->kernel);
    event->attr.exclude_hv = event->attr.exclude_kernel;
    event->attr.precise_ip = name->precision & 3;
    // A counted clock runs on in the kernel whatever it is told, so ":u" would be untrue of it.
    bool says_user =
        implied && !event_name_is_clock(text) && event->evidence != EVIDENCE_BREAKPOINT;
    const char *suffix = name->precision || name->pmu[0] ? "u" : ":u";
    snprintf(event->name, sizeof event->name, "%s%s", text, says_user ? suffix : "");
}

bool event_parse(const char *text, const struct cpu *cpu, struct event *event,
                 struct error *error) {
    *event = (struct event){0};
    struct event_name name = event_name_split(text);
    if (strcasecmp(name.base, TIMED_LOADS) == 0 && !name.kernel) {
        *event = (struct event){TIMED_LOADS, .evidence = EVIDENCE_TIMING};
        return true;
    }
    if (strlen(text) >= sizeof name.base || !parse_base(&name, cpu, &event->attr))
        return error_set(error,
                         "there is no event '%.80s' on this CPU; 'cachecheck events WORD' finds "
                         "names, a raw code is written r81d0, and a breakpoint mem:0x401000:x",
                         text);
    confine_to_pmu(name.pmu, &event->attr);
    event->evidence = event->attr.type == PERF_TYPE_SOFTWARE     ? EVIDENCE_SOFTWARE
                      : event->attr.type == PERF_TYPE_BREAKPOINT ? EVIDENCE_BREAKPOINT
                                                                 : EVIDENCE_PMU;
    set_modes(event, text, &name);
    return true;
}

struct event event_known(const char *text, const struct cpu *cpu) {
    struct event event;
    struct error error;
    if (!event_parse(text, cpu, &event, &error))
        abort();
    return event;
}

static void add_once(struct events *events, const struct event *event) {
    vector_each (other, &events->list)
        if (strcmp(other->name, event->name) == 0)
            return;
    vector_push(&events->list, *event);
}

// The commas between the slashes of "cpu/event=1,umask=2/" do not end a name.
static size_t name_length(const char *text) {
    bool has_terms = strncmp(text, "mem:", 4) != 0, between = false;
    size_t length = 0;
    for (; text[length] && (between || !strchr(",} ", text[length])); length++)
        between ^= has_terms && text[length] == '/';
    return length;
}

bool events_parse(struct events *events, const char *text, const struct cpu *cpu,
                  struct error *error) {
    const char *separators = ",{} ";
    if (!text[strspn(text, separators)])
        return error_set(error, "the list of events is empty; 'cachecheck events' shows names");
    while (*(text += strspn(text, separators))) {
        size_t length = name_length(text);
        char *name = string_format("%.*s", (int)length, text);
        struct event event;
        bool parsed = event_parse(name, cpu, &event, error);
        free(name);
        if (!parsed)
            return false;
        add_once(events, &event);
        text += length + (strncmp(text + length, "}:u", 3) == 0 ? 3 : 0); // user mode is implied
    }
    return true;
}

void events_add_flagged(struct events *events, const struct cpu *cpu, unsigned flags) {
    size_t count;
    const struct meaning *meanings = meaning_list(&count);
    for (size_t i = 0; i < count; i++)
        if ((meanings[i].families & cpu->family) && (meanings[i].flags & flags)) {
            struct event event = event_known(meanings[i].name, cpu);
            add_once(events, &event);
        }
}

struct event event_execution(uint64_t address) {
    char name[64];
    snprintf(name, sizeof name, "mem:0x%" PRIx64 ":x", address);
    return event_known(name, cpu_unknown());
}

struct event event_watch(uint64_t address, unsigned length) {
    char name[64];
    snprintf(name, sizeof name, "mem:0x%" PRIx64 "/%u:rw", address, length);
    return event_known(name, cpu_unknown());
}
