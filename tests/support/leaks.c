// A skip leaves its test without freeing anything, and which tests skip depends on the machine. So
// LeakSanitizer, which asks this function at exit, passes over a test program that has skipped one.
#include "support/test.h"

bool test_skipped;

int __lsan_is_turned_off(void) {
    return test_skipped;
}
