// Threads, signals, faults and children are the same under the step engine as without it.
#include "support/tool.h"
#include "trace/transcript.h"

// The programs check themselves.
static void it_behaves_as_it_does_natively(void **state) {
    char *program = program_built_from(*state);
    struct run native = run_program((const char *[]){program, NULL});
    assert_status(native, 0);
    struct transcript traced =
        transcript_of((char *[]){program, NULL}, (struct trace_options){ENGINE_STEP}, false);
    assert_string_equal(traced.output, native.out);
    assert_int_equal(traced.outcome.ending.status, 0);
    assert_int_equal(traced.events[STREAM_THREAD_START], traced.events[STREAM_THREAD_END]);
    transcript_free(&traced);
    free(program);
}

ADD_TESTS {
    test_each_program("transparency", it_behaves_as_it_does_natively);
}
