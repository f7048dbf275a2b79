// Stands in on an architecture whose debug registers we do not know.
#include "counters/native/debug_registers.h"

#include <errno.h>

bool debug_registers_supported(void) {
    return false;
}

bool debug_break_at(pid_t task, const uint64_t *addresses, size_t count) {
    (void)task, (void)addresses, (void)count;
    errno = ENOSYS;
    return false;
}

bool debug_watch_call(pid_t task, struct watched_call *call) {
    (void)call;
    return debug_break_at(task, NULL, 0);
}

enum call_news debug_call_news(pid_t task, struct watched_call *call) {
    (void)task, (void)call;
    return CALL_RETURNED;
}

bool debug_counts_exactly(const uint8_t *code, size_t before, size_t after) {
    (void)code, (void)before, (void)after;
    return false;
}
