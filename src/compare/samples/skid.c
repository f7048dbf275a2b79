#include "compare/samples/skid.h"

#include <stdbool.h>

enum {
    MUCH_MORE = 10,
    RAREST_CAUSE = 20, // executions for each event
};

static bool could_cause(const struct skid_site *cause, const struct skid_site *landing) {
    return cause->events > MUCH_MORE * landing->events &&
           cause->events * RAREST_CAUSE >= cause->executions &&
           cause->executions * MUCH_MORE >= landing->executions;
}

void skid_trace_back(struct skid_site *sites, size_t count, size_t reach) {
    for (size_t i = 0; i < count; i++) {
        sites[i].origin = i;
        for (size_t back = 1; sites[i].samples && back <= reach && back <= i; back++) {
            if (sites[i - back].function != sites[i].function)
                break;
            if (could_cause(&sites[i - back], &sites[i])) {
                sites[i].origin = i - back;
                break;
            }
        }
    }
}
