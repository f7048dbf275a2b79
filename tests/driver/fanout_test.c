// Each sink behind a fanout has the totals that the reference gives for the stream itself.
#include "driver/fanout.h"

#include "sim/random_stream.h"
#include "sim/reference.h"
#include "sim/sim.h"
#include "support/test.h"

enum {
    SINKS = 3
};

static void check(const struct random_stream *stream, unsigned threads) {
    struct machine machine = random_common_machine(stream->seed);
    struct reference *ref = reference_new(&machine);
    random_stream_play(stream, &ref->sink);
    struct sim *sims[SINKS];
    struct stream_sink *sinks[SINKS];
    for (size_t i = 0; i < SINKS; i++)
        sinks[i] = sim_sink(sims[i] = sim_new_shared(&machine, 1, NULL));
    struct fanout *fanout = fanout_new(sinks, SINKS, threads);
    random_stream_play(stream, fanout_sink(fanout));
    fanout_delete(fanout);
    for (size_t i = 0; i < SINKS; i++) {
        struct sim_result *result = sim_finish(sims[i]);
        assert_true(result->totals.count[METRIC_LOADS] > 0);
        for (size_t thread = 0; thread < result->threads.count; thread++)
            for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
                if (metric_exists(metric, &machine, false))
                    assert_int_equal(result->threads.items[thread].totals.count[metric],
                                     ref->threads[thread].totals.count[metric]);
        sim_result_delete(result);
    }
    reference_delete(ref);
}

TEST(every_kind_of_call_arrives) {
    for (unsigned threads = 1; threads <= SINKS + 1; threads++)
        check(&(struct random_stream){9600000 + threads, 60, .threads = 4}, threads);
}

TEST(a_stream_of_several_batches) {
    check(&(struct random_stream){9700000, 3, .threads = 2, .further_batches = 1500}, 2);
}
