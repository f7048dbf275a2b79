// Each program in exact/ states counts that were derived from its source.
#include "support/tool.h"
#include "trace/transcript.h"

static void assert_count(const char *expectations, const char *name, uint64_t counted) {
    const char *stated = strstr(expectations, name);
    assert_true(stated && stated < strchr(expectations, '\n'));
    assert_int_equal(counted, strtoull(stated + strlen(name), NULL, 10));
}

static void both_engines_give_the_derived_counts(void **state) {
    char *program = program_built_from(*state);
    const char *expectations = strstr(file_content(*state), "// expect: instructions=");
    assert_non_null(expectations);
    for (enum engine engine = ENGINE_TRANSLATE; engine <= ENGINE_STEP; engine++) {
        struct transcript transcript =
            transcript_of((char *[]){program, NULL}, (struct trace_options){engine}, false);
        assert_int_equal(transcript.outcome.ending.status, 0);
        assert_count(expectations, "instructions=", transcript.instructions);
        assert_count(expectations, " loads=", transcript.loads);
        assert_count(expectations, " stores=", transcript.stores);
        transcript_free(&transcript);
    }
    struct transcript agreed =
        assert_engines_agree((char *[]){program, NULL}, (struct trace_options){0});
    transcript_free(&agreed);
    free(program);
}

ADD_TESTS {
    test_each_program("exact", both_engines_give_the_derived_counts);
}
