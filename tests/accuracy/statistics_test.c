// The arithmetic of accuracy, on streams and runs that are made up so that the answers are known.
#include "accuracy/lists.h"
#include "accuracy/pitfalls.h"
#include "accuracy/ranking.h"
#include "accuracy/rates.h"

#include <math.h>

// A stream in which place i is function i.
struct stream {
    struct miss_sampler sampler;
    struct truth truth;
    struct ranking ranking;
};

static void begin(struct stream *stream, uint32_t functions, uint64_t period, double jitter) {
    static const char *const names[] = {"a", "b", "c", "d", "e", "f", "g"};
    *stream = (struct stream){0};
    miss_sampler_begin(&stream->sampler, period, jitter, 1);
    for (uint32_t i = 0; i < functions; i++) {
        vector_push(&stream->truth.functions, (struct true_function){names[i], 0});
        vector_push(&stream->truth.function_of_place, i);
    }
}

static void miss(struct stream *stream, uint32_t function, uint32_t lands_in) {
    stream->truth.functions.items[function].misses++;
    miss_sampler_add(&stream->sampler, lands_in);
}

static const struct ranking *judge(struct stream *stream) {
    miss_sampler_end(&stream->sampler);
    ranking_judge(&stream->ranking, &stream->sampler, &stream->truth);
    return &stream->ranking;
}

static void release(struct stream *stream) {
    miss_sampler_free(&stream->sampler);
    ranking_free(&stream->ranking);
    truth_free(&stream->truth);
}

TEST(a_period_takes_one_miss_in_so_many_however_long_the_stream) {
    struct stream stream;
    begin(&stream, 2, 7, 0);
    for (int i = 0; i < 7 * 500000; i++)
        miss(&stream, i >= 7 * 400000, i >= 7 * 400000);
    const struct ranking *ranking = judge(&stream);
    assert_int_equal(stream.sampler.samples.items[0], 400000);
    assert_int_equal(stream.sampler.samples.items[1], 100000);
    assert_true(ranking->right);
    assert_true(ranking->settings.count > 0);
    vector_each (setting, &ranking->settings) {
        assert_near(setting->point.samples, 3500000.0 / (double)setting->period, 1);
        assert_true(setting->point.samples <= MOST_SAMPLES + 1);
    }
    release(&stream);
}

static double share_of_alternating(double jitter) {
    struct stream stream;
    begin(&stream, 2, 100, jitter);
    for (uint32_t i = 0; i < 1000000; i++)
        miss(&stream, i % 2, i % 2);
    const struct ranking *ranking = judge(&stream);
    assert_near(ranking->samples, 10000, 300); // 5 deviations, at the most jitter
    double share = ranking->shares.items[0].sampled.value;
    release(&stream);
    return share;
}

TEST(a_period_in_step_with_a_loop_sees_one_side_until_it_has_jitter) {
    assert_true(fabs(share_of_alternating(0) - 0.5) == 0.5);
    assert_near(share_of_alternating(0.1), 0.5, 0.025);
    assert_near(share_of_alternating(1), 0.5, 0.025);
}

// The difference of two shares of 60 and 40% has a mean of 0.2 and a variance of 0.96 / n, so it is
// positive 95% of the time from n = 65 on. The settings are a factor of two apart.
TEST(independent_misses_need_the_samples_that_theory_says) {
    struct stream stream;
    uint64_t seed = 7;
    begin(&stream, 2, 0, 0);
    for (int i = 0; i < 1500000; i++) {
        uint32_t function = test_random(&seed) % 10 >= 6;
        miss(&stream, function, function);
    }
    const struct ranking *ranking = judge(&stream);
    assert_non_null(ranking->enough);
    assert_between(ranking->enough->point.samples, 40, 200);
    assert_between(ranking->samples, 4096, 8192);
    double spread = known_shares_spread(ranking->shares.items, 2);
    assert_near(spread, sqrt(0.24), 0.001);
    size_t checked = 0;
    vector_each (setting, &ranking->settings)
        if (setting->period > 1000 && setting->point.samples > 10) {
            assert_near(setting->point.error * sqrt(setting->point.samples) / spread, 1, 0.3);
            checked++;
        }
    assert_in_range(checked, 6, 8); // the doublings from 1,000 to 150,000
    release(&stream);
}

TEST(ties_and_trifles_need_no_order) {
    static const int counts[] = {4900, 5000, 50, 40};
    struct stream stream;
    begin(&stream, 4, 1, 0);
    for (uint32_t function = 0; function < 4; function++)
        for (int i = 0; i < counts[function]; i++)
            miss(&stream, function, function ^ 1);
    const struct ranking *ranking = judge(&stream);
    assert_int_equal(ranking->ranked, 2);
    assert_string_equal(ranking->shares.items[0].name, "b");
    assert_true(ranking->right);
    release(&stream);
}

TEST(no_number_of_samples_mends_a_bias) {
    struct stream stream;
    begin(&stream, 2, 0, 0);
    for (int i = 0; i < 100000; i++)
        miss(&stream, 0, 1);
    const struct ranking *ranking = judge(&stream);
    assert_null(ranking->enough);
    assert_false(ranking->right);
    assert_int_equal(ranking->shares.count, 2); // the function that got the samples is shown too
    assert_true(ranking->settings.count > 0);
    vector_each (setting, &ranking->settings)
        assert_near(setting->point.error, 1, 1e-12);
    release(&stream);
}

TEST(an_empty_stream_has_nothing_to_rank) {
    struct stream stream;
    begin(&stream, 1, 0, 0);
    assert_int_equal(judge(&stream)->ranked, 0);
    release(&stream);
}

static struct sampled_run halves(double first, double second) {
    return (struct sampled_run){.parts = {{"a", 1, first}, {"b", 1, second}},
                                .part_count = 2,
                                .sum = {"", 2, first + second}};
}

// Of 100 samples, 52 and 48 have intervals that hold a half, and 70 and 30 do not.
TEST(runs_are_judged_alone_and_together) {
    struct rates rates = {.count = 1};
    struct rate_study *study = rates.studies;
    vector_push(&study->runs, halves(52, 48));
    vector_push(&study->runs, halves(70, 30));
    vector_push(&study->slowdowns, 1.2);
    vector_push(&study->slowdowns, 1.4);
    rate_study_summarise(study);
    assert_int_equal(study->intervals, 4);
    assert_int_equal(study->covering, 2);
    assert_near(study->achieved, 50, 1e-9);
    assert_near(known_shares_largest_error(study->shares, 2), 0.11, 1e-9);
    assert_near(study->overhead.value, 0.3, 1e-9);
    assert_int_equal(study->curve.count, 2);
    assert_near(study->curve.items[0].samples, 100, 1e-9);
    assert_near(study->curve.items[0].error, sqrt((0.02 * 0.02 + 0.2 * 0.2) / 2), 1e-9);
    assert_near(study->curve.items[1].error, 0.11, 1e-9);
    rates_free(&rates);
}

static const char *verdict(double truth, double hits, double samples) {
    return sighting_verdict(&(struct sighting){known_share("", truth, hits, samples, 1), samples});
}

TEST(few_samples_are_not_said_to_mislead) {
    assert_string_equal(verdict(0.1, 300, 1000), "misleads");
    assert_string_equal(verdict(0.1, 3, 10), "inconclusive");
    assert_string_equal(verdict(0.1, 0, 0), "inconclusive");
    assert_string_equal(verdict(0.1, 110, 1000), "right");
    assert_string_equal(verdict(NAN, 0, 0), "unavailable");
}
