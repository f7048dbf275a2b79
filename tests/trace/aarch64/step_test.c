// Restarted system calls, refusals and the default engine.
#include "support/tool.h"
#include "trace/transcript.h"

#include <signal.h>

static const struct trace_options stepped = {ENGINE_STEP};

TEST(a_call_that_the_kernel_restarts_counts_once) {
    struct transcript traced =
        transcript_of((char *[]){ARM_PROGRAM("subjects/restarts"), NULL}, stepped, false);
    assert_int_equal(traced.outcome.ending.status, 0);
    assert_int_equal(traced.instructions, 26);
    transcript_free(&traced);
}

TEST(streaming_mode_is_refused_by_name) {
    const char *program = ARM_PROGRAM("subjects/streaming");
    bool has_sme = run_program((const char *[]){program, NULL}).status == 0;
    struct run run = cachecheck("sim", "-q", "--", program);
    assert_status(run, has_sme ? 125 : 128 + SIGILL);
    assert_true(!has_sme || strstr(run.err, "SME"));
}

TEST(step_is_the_default_and_says_so) {
    struct run run = cachecheck("sim", "--", (ARM_PROGRAM("exact/pairs")));
    assert_status(run, 0);
    assert_contains(run.err, "--trace");
    run = cachecheck("sim", "--engine", "translate", "--", (ARM_PROGRAM("exact/pairs")));
    assert_status(run, 125);
    assert_contains(run.err, "x86-64");
}
