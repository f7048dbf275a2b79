// The main function of every test program. It is linked in by name, so a test file cannot have one
// of its own that leaves a test out.
#include "base/vector.h"
#include "support/test.h"

static VECTOR(struct CMUnitTest) tests;

__attribute__((weak)) AFTER_EACH_TEST {
}

static int tear_down(void **state) {
    (void)state;
    test_clean_up();
    return 0;
}

void test_add(const char *name, void (*test)(void **state), void *state) {
    struct CMUnitTest added = {name, test, .teardown_func = tear_down, .initial_state = state};
    vector_push(&tests, added);
}

int main(void) {
    if (tests.count == 0) {
        print_error("this program has no tests\n");
        return 1;
    }
    // TEST=a_* in the environment runs the tests whose names match.
    if (getenv("TEST"))
        cmocka_set_test_filter(getenv("TEST"));
    return _cmocka_run_group_tests("tests", tests.items, tests.count, NULL, NULL) != 0;
}
