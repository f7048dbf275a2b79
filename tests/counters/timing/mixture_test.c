// The fit of timed loads, on a reference model of a CPU and its clock.
#include "counters/measurement/timed_json.h"
#include "counters/timing/bursts.h"
#include "counters/timing/miss_shares.h"
#include "support/test.h"

#include <math.h>

// In ticks. Noise only adds time. A level's time is spread evenly by `spread` to either side.
struct cpu_model {
    double step, baseline, noise;
    double added[MOST_LEVELS], spread[MOST_LEVELS];
    double burst; // the mean of an exponential time that other work on the core adds
};

static const struct cpu_model fine = {2, 66, 1.5, {0, 10, 70, 260}, {0, 0, 25, 60}};
static const struct cpu_model coarse = {24.5, 48, 2, {0, 6, 34, 330}, {0, 0, 6, 60}};
static const struct cpu_model zen5 = {26, 62, 0.5, {0, 8, 36, 400}, {0, 0, 6, 60}};

static uint64_t seed = 1;
static struct timed_loads timed;

AFTER_EACH_TEST {
    timed_loads_free(&timed);
}

static double uniform(void) {
    return (double)(test_random(&seed) >> 11) / 0x1p53;
}

static double around_zero(double reach) {
    return reach * (2 * uniform() - 1);
}

static struct delay time_load(const struct cpu_model *cpu, unsigned level) {
    struct load_clock clock;
    double now = 1e6 * uniform();
    for (int i = CLOCK_LOAD; i < CLOCK_READINGS; i++) {
        clock.ticks[i] = (uint32_t)(floor(now / cpu->step) * cpu->step);
        now += cpu->baseline + 2 * cpu->noise * (uniform() + uniform());
        now -= cpu->burst * log1p(-uniform());
        now += i == CLOCK_LOAD ? cpu->added[level] + around_zero(cpu->spread[level]) : 0;
        now += uniform() < 0.001 ? 20000 : 0; // an interrupt
    }
    return delay_of(&clock, HIERARCHY_CACHES);
}

static void calibrate_on(const struct cpu_model *cpu) {
    struct calibration *calibration =
        vector_push(&timed.calibrations, (struct calibration){2, .step = (unsigned)cpu->step});
    for (unsigned level = 1; level < MOST_LEVELS; level++)
        for (int i = 0; i < (level == 1 ? 16384 : 2048); i++)
            vector_push(&calibration->known[HIERARCHY_CACHES][level], time_load(cpu, level));
}

// `missed` has the share that misses each level.
static struct miss_shares fit(const struct cpu_model *cpu, const double *missed, size_t count) {
    while (timed.samples.count < count) {
        double chance = uniform();
        unsigned level = (chance < missed[0]) + (chance < missed[1]) + (chance < missed[2]);
        vector_push(&timed.samples, (struct load_sample){.delays = {time_load(cpu, level)}});
    }
    bursts_find(&timed);
    return miss_shares_in_total(&timed);
}

static const double mixtures[][3] = {{0, 0, 0},       {0.5, 0, 0},    {1, 0, 0}, {0.1, 0.1, 0.1},
                                     {0.9, 0.6, 0.3}, {1, 0.8, 0.05}, {1, 1, 1}};

// The program runs on `later`, and must be measured within these shares of the tolerances.
static void assert_found(const struct cpu_model *calibrated, const struct cpu_model *later,
                         double share_of_tolerance) {
    for (size_t i = 0; i < COUNT_OF(mixtures); i++) {
        timed_loads_free(&timed);
        calibrate_on(calibrated);
        calibrate_on(calibrated);
        struct miss_shares shares = fit(later, mixtures[i], 60000);
        for (enum timed_level level = TIMED_L1D; level <= TIMED_L3; level++)
            if (!(fabs(shares.of[level].value - mixtures[i][level]) <
                  share_of_tolerance * timed_levels[level].tolerance))
                fail_because("hits of %.0f, then %.0f: in mixture %zu, %s is %.3f, not %.3f",
                             calibrated->baseline, later->baseline, i, timed_levels[level].name,
                             shares.of[level].value, mixtures[i][level]);
    }
}

TEST(known_mixtures_are_found_with_a_fine_clock) {
    assert_found(&fine, &fine, 0.2);
}

TEST(and_with_one_whose_steps_are_four_times_an_l2_hit) {
    assert_found(&coarse, &coarse, 0.6);
}

TEST(noise_that_begins_after_the_calibration_is_allowed_for) {
    struct cpu_model noisy = fine;
    noisy.noise = 12;
    assert_found(&fine, &noisy, 0.5);
    assert_found(&noisy, &fine, 0.5);
}

static struct cpu_model at_speed(struct cpu_model cpu, double factor) {
    cpu.baseline /= factor;
    cpu.added[1] /= factor;
    if (clock_is_coarse((unsigned)cpu.step)) // AMD's L3 runs on the core's clock too
        cpu.added[2] /= factor;
    return cpu;
}

TEST(so_is_a_change_of_the_cores_speed) {
    struct cpu_model halved = at_speed(fine, 0.5);
    assert_found(&fine, &halved, 0.5);
    assert_found(&halved, &fine, 0.5);
}

// A change of speed also moves every reading to another place between the steps.
TEST(a_coarse_clock_never_puts_the_truth_outside_the_tolerance) {
    for (int tenths = 8; tenths <= 12; tenths++) {
        struct cpu_model later = at_speed(coarse, tenths / 10.0);
        for (size_t i = 0; i < COUNT_OF(mixtures); i++) {
            timed_loads_free(&timed);
            calibrate_on(&coarse);
            struct miss_shares shares = fit(&later, mixtures[i], 20000);
            for (enum timed_level level = TIMED_L1D; level <= TIMED_L3; level++) {
                double truth = mixtures[i][level], tolerance = timed_levels[level].tolerance;
                assert_true(shares.of[level].low < truth + tolerance &&
                            shares.of[level].high > truth - tolerance);
                if (mixtures[i][TIMED_L2] == mixtures[i][TIMED_L3]) // nothing comes from L3
                    assert_true(fabs(shares.of[level].value - truth) < tolerance);
            }
        }
    }
}

TEST(bursts_are_found_by_the_noise_of_hits) {
    struct cpu_model noisy = fine;
    noisy.noise = 12;
    calibrate_on(&fine);
    calibrate_on(&noisy);
    for (int i = 0; i < 4 * 1024; i++)
        vector_push(&timed.samples,
                    (struct load_sample){.delays = {time_load(i < 1024 ? &noisy : &fine, i % 4)}});
    assert_true(bursts_find(&timed) == 0.25);
    assert_true(timed.samples.items[1023].in_burst && !timed.samples.items[1024].in_burst);
    assert_int_equal(timed.calibrations.items[0].known[HIERARCHY_CACHES][1].count, 16384);
    assert_int_equal(timed.calibrations.items[1].known[HIERARCHY_CACHES][1].count, 0);
}

static struct cpu_model amid_other_work(struct cpu_model cpu) {
    cpu.burst = 6;
    return cpu;
}

static void assert_bursts_found(struct cpu_model quiet) {
    struct cpu_model noisy = amid_other_work(quiet);
    timed_loads_free(&timed);
    calibrate_on(&quiet);
    calibrate_on(&noisy);
    for (int i = 0; i < 32 * 1024; i++)
        vector_push(&timed.samples,
                    (struct load_sample){.delays = {time_load(i < 8192 ? &noisy : &quiet, i % 4)}});
    assert_true(fabs(bursts_find(&timed) - 0.25) < 0.05);
    for (size_t i = 8192; i < timed.samples.count; i++)
        assert_false(timed.samples.items[i].in_burst);
    assert_int_equal(timed.calibrations.items[0].known[HIERARCHY_CACHES][1].count, 16384);
    assert_true(timed.calibrations.items[1].known[HIERARCHY_CACHES][1].count < 16384 / 2);
}

TEST(and_under_a_coarse_clock_by_the_hits_that_spread_over_three_steps) {
    for (int percent = 82; percent <= 106; percent += 8)
        assert_bursts_found(at_speed(zen5, percent / 100.0));
}

// Noise lifts some of them to the reading that an L3 hit gives.
TEST(l2_hits_amid_other_work_are_not_taken_for_l3_hits) {
    for (int percent = 88; percent <= 104; percent += 4) {
        struct cpu_model quiet = at_speed(zen5, percent / 100.0), noisy = amid_other_work(quiet);
        for (int noisy_first = 0; noisy_first <= 1; noisy_first++) {
            timed_loads_free(&timed);
            calibrate_on(noisy_first ? &noisy : &quiet);
            struct miss_shares shares =
                fit(noisy_first ? &quiet : &noisy, (double[]){0.75, 0, 0}, 20000);
            assert_true(shares.of[TIMED_L2].value < timed_levels[TIMED_L2].tolerance / 2);
            assert_true(shares.of[TIMED_L1D].low < 0.78 && shares.of[TIMED_L1D].high > 0.72);
        }
    }
}

TEST(intervals_hold_the_truth_19_times_in_20) {
    const double *missed = mixtures[4];
    const struct cpu_model *cpus[] = {&fine, &coarse};
    for (size_t i = 0; i < COUNT_OF(cpus); i++) {
        unsigned held = 0, trials = 0;
        for (int run = 0; run < 40; run++) {
            timed_loads_free(&timed);
            calibrate_on(cpus[i]);
            struct miss_shares shares = fit(cpus[i], missed, 2000);
            for (enum timed_level level = TIMED_L1D; level <= TIMED_L3; level++, trials++)
                held +=
                    shares.of[level].low <= missed[level] && missed[level] <= shares.of[level].high;
        }
        // 114 of 120 are expected, give or take 2.4.
        assert_in_range(held, 107, trials);
    }
}

TEST(levels_that_take_as_long_get_no_number) {
    struct cpu_model no_l3 = fine, dull = coarse;
    no_l3.added[2] = no_l3.added[3];
    no_l3.spread[2] = no_l3.spread[3];
    calibrate_on(&no_l3);
    struct miss_shares shares = fit(&no_l3, (double[]){0.5, 0.2, 0.2}, 20000);
    assert_true(fabs(shares.of[TIMED_L2].value - 0.2) < 0.02);
    assert_true(isnan(shares.of[TIMED_L3].value));
    assert_true(isnan(shares.of[TIMED_DTLB].value)); // nothing calibrated the TLBs

    timed_loads_free(&timed);
    dull.step = 1000;
    calibrate_on(&dull);
    assert_true(isnan(fit(&dull, mixtures[1], 20000).of[TIMED_L1D].value));
}

TEST(an_l3_that_loses_lines_during_the_calibration_misleads_nothing) {
    calibrate_on(&fine);
    delay_list *l3 = &timed.calibrations.items[0].known[HIERARCHY_CACHES][2];
    for (size_t i = 0; i < l3->count / 2; i++)
        l3->items[2 * i] = time_load(&fine, i % 8 ? 3 : 1);
    struct miss_shares shares = fit(&fine, mixtures[4], 40000);
    assert_true(fabs(shares.of[TIMED_L2].value - 0.6) < 0.015);
    assert_true(fabs(shares.of[TIMED_L3].value - 0.3) < 0.015);
}

TEST(nor_does_memory_that_is_busy_only_during_the_calibration) {
    struct cpu_model busy = fine;
    busy.added[3] = 900;
    busy.spread[3] = 700;
    assert_found(&busy, &fine, 0.2);
}

TEST(saved_samples_give_the_same_shares_and_damage_is_refused) {
    calibrate_on(&coarse);
    vector_push(&timed.sites, (struct timed_site){0, 0x1234, true});
    struct miss_shares before = fit(&coarse, mixtures[4], 500);
    json_t *json = timed_loads_to_json(&timed);
    timed_loads_free(&timed);
    struct error error;
    assert_succeeds(timed_loads_from_json(json, 1, &timed, &error), &error);
    assert_true(timed.sites.items[0].untimed && timed.sites.items[0].offset == 0x1234);
    struct miss_shares after = miss_shares_in_total(&timed);
    for (enum timed_level level = TIMED_L1D; level <= TIMED_L3; level++)
        assert_true(fabs(after.of[level].low - before.of[level].low) < 1e-9);
    const char *const damaged[] = {"1 0 0 0 0 0 0 0 0", "0 0 0 0 0 0", "0 0 0 x 0 0 0 0 0"};
    for (size_t i = 0; i < COUNT_OF(damaged); i++) {
        timed_loads_free(&timed);
        json_object_set_new(json, "samples", json_string(damaged[i]));
        assert_false(timed_loads_from_json(json, 1, &timed, &error));
        assert_contains(error.message, "the samples of the timed loads");
    }
    json_decref(json);
}
