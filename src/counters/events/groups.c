#include "counters/events/groups.h"

#include "counters/events/counter.h"

// A breakpoint's traps would disturb the PMU's counts, so the two never share a run.
static bool has_room(const struct groups *groups, struct group *group, const struct event *event) {
    if ((event->evidence == EVIDENCE_BREAKPOINT) != (group->breakpoints > 0) ||
        group->breakpoints == groups->most_breakpoints)
        return false;
    vector_push(&group->events, event);
    bool fits = counters_fit(group->events.items, group->events.count);
    group->events.count--;
    return fits;
}

void groups_add(struct groups *groups, const struct event *event) {
    size_t index = 0;
    while (index < groups->list.count && !has_room(groups, &groups->list.items[index], event))
        index++;
    struct group *group = vector_reach(&groups->list, index);
    vector_push(&group->events, event);
    group->breakpoints += event->evidence == EVIDENCE_BREAKPOINT;
}

void groups_free(struct groups *groups) {
    vector_each (group, &groups->list)
        vector_free(&group->events);
    vector_free(&groups->list);
}
