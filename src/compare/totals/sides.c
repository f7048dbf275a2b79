#include "compare/totals/sides.h"

#include "counters/measurement/event_name.h"

const struct sampled_event *sides_timer(const struct sides *sides) {
    for (size_t i = 0; i < sides->measurement->sampled.count && i < MAX_SAMPLED_EVENTS; i++) {
        const struct sampled_event *event = &sides->measurement->sampled.items[i];
        if (sides->profile->has[METRIC_TIME] && event->evidence != EVIDENCE_IMPORTED &&
            event_name_is_clock(event->name) && !event_name_split(event->name).kernel)
            return event;
    }
    return NULL;
}
