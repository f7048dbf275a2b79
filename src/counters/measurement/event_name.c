#include "counters/measurement/event_name.h"

#include "base/memory.h"

#include <stdio.h>
#include <string.h>

static const char *const aliases[][2] = {
    {"cpu-cycles", "cycles"},
    {"branch-instructions", "branches"},
    {"faults", "page-faults"},
    {"cs", "context-switches"},
    {"migrations", "cpu-migrations"},
    {"inst_retired.any", "instructions"},
    {"inst_retired.any_p", "instructions"},
    {"inst_retired", "instructions"},
    {"ex_ret_instr", "instructions"},
    {"L1-dcache-misses", "L1-dcache-load-misses"},
    {"L1-icache-misses", "L1-icache-load-misses"},
    {"LLC-misses", "LLC-load-misses"},
    {"dTLB-misses", "dTLB-load-misses"},
    {"iTLB-misses", "iTLB-load-misses"},
};

static bool take_modifiers(struct event_name *name, const char *letters) {
    if (!*letters || letters[strspn(letters, "ukhpPGH")])
        return false;
    for (; *letters; letters++) {
        name->user |= *letters == 'u';
        name->kernel |= *letters == 'k';
        if (*letters == 'p' && name->precision < MOST_PRECISE)
            name->precision++;
        if (*letters == 'P')
            name->precision = MOST_PRECISE;
    }
    return true;
}

// Takes "pmu/" and "/modifiers" off the base, if it has both slashes.
static void take_pmu(struct event_name *name) {
    char *first = strchr(name->base, '/'), *last = strrchr(name->base, '/');
    if (first == last || (last[1] && !take_modifiers(name, last + 1 + (last[1] == ':'))))
        return;
    *last = '\0';
    snprintf(name->pmu, sizeof name->pmu, "%.*s", (int)(first - name->base), name->base);
    memmove(name->base, first + 1, strlen(first + 1) + 1);
}

struct event_name event_name_split(const char *text) {
    struct event_name name = {0};
    snprintf(name.base, sizeof name.base, "%s", text);
    take_pmu(&name);
    for (char *colon; (colon = strrchr(name.base, ':')) && take_modifiers(&name, colon + 1);)
        *colon = '\0';
    for (size_t i = 0; i < COUNT_OF(aliases); i++)
        if (strcasecmp(name.base, aliases[i][0]) == 0)
            snprintf(name.base, sizeof name.base, "%s", aliases[i][1]);
    return name;
}

bool event_name_is_clock(const char *text) {
    struct event_name name = event_name_split(text);
    return strcasecmp(name.base, "task-clock") == 0 || strcasecmp(name.base, "cpu-clock") == 0;
}
