#include "counters/fake_pmu.h"
#include "counters/known.h"
#include "counters/sampling/ring.h"
#include "counters/sampling/spaces.h"
#include "counters/sampling/unwind_registers.h"
#include "symbols/symbols.h"

#include <sys/wait.h>
#include <unistd.h>

static struct measurement measurement;

AFTER_EACH_TEST {
    measurement_free(&measurement);
    fake_pmu_remove();
}

static const struct sampled_event *sample_in(const char *region, struct sampling sampling,
                                             char *mode, char *n) {
    need_perf();
    struct measure_options options = {
        .launch = {.argv = (char *[]){KNOWN, mode, n, NULL}, .small_pages = true},
        .region = region};
    struct error error;
    measurement_free(&measurement);
    struct measurer *measurer = measurer_new(&options, &measurement);
    assert_succeeds(measurer_count_and_sample(measurer, &(struct events){0}, 1, &sampling, &error),
                    &error);
    measurer_delete(measurer);
    assert_int_equal(measurement.sampled.count, 1);
    return measurement.sampled.items;
}

static struct event named(const char *name) {
    return event_known(name, cpu_unknown());
}

static bool is_in(struct sampled_frame frame, const char *function) {
    struct error error;
    if (strcmp(basename(measurement.modules.items[frame.module]), "known") != 0)
        return false;
    struct image *image = image_open(KNOWN, &error);
    uint64_t address = 0;
    assert_true(image && image_address_of(image, frame.offset, &address));
    struct function found = image_function_at(image, address);
    bool same = strcmp(found.name, function) == 0;
    free(found.name);
    image_close(image);
    return same;
}

// The samples that have this function this many calls up their stack.
static uint64_t samples_with(const struct sampled_event *event, uint32_t level,
                             const char *function) {
    uint64_t count = 0;
    vector_each (stack, &event->stacks)
        count += level < stack->depth && is_in(stack->frames[level], function) ? stack->samples : 0;
    return count;
}

TEST(a_fixed_period_samples_one_hit_in_so_many) {
    const struct sampled_event *event =
        sample_in(NULL, (struct sampling){named("faults"), .period = 10}, "touch", "5000");
    // Each CPU that the program visits keeps a remainder.
    assert_in_range(samples_with(event, 0, "touch"), 450, 510);
    assert_in_range(event->events, 5000, 5300); // and so the CPUs' counts were not scaled
}

TEST(threads_and_children_are_sampled) {
    need_breakpoints();
    struct sampling sampling = {event_execution(known_address("target")), .period = 1};
    assert_int_equal(samples_with(sample_in(NULL, sampling, "family", "50"), 0, "target"), 5 * 50);
}

TEST(only_the_region_is_sampled) {
    need_native_regions();
    struct sampling sampling = {event_execution(known_address("target")), .period = 1};
    assert_int_equal(sample_in("recurse", sampling, "region", "20")->samples, 2 * 20);
}

TEST(a_rate_above_the_limit_is_lowered_and_the_achieved_one_reported) {
    struct sampling sampling = {named("cpu-clock:ppp"), .frequency = 100000000};
    struct fake_pmu pmu = {0};
    fake_pmu_install(&pmu);
    scratch_file("perf_event_max_sample_rate", "1000\n");
    perf_seam.settings = scratch_path("");
    const struct sampled_event *event = sample_in(NULL, sampling, "spin", "200");
    assert_true(samples_with(event, 0, "burn") > event->samples / 2);
    assert_in_range(event->achieved_rate, 200, 2000); // the limit is 1,000
    assert_int_equal(event->precision, 0);            // the timer accepts any, and has none
}

static void need_unwinding(void) {
    if (!unwind_register_mask())
        skip_because("this architecture's stacks cannot be unwound");
}

TEST(callers_are_found_by_frame_pointer_and_by_unwinding) {
    need_unwinding();
    need_breakpoints();
    struct sampling sampling = {named("cpu-clock"), .frequency = 999, .call_graph = CALL_GRAPH_FP};
    const struct sampled_event *event = sample_in(NULL, sampling, "spin", "100");
    // A leaf may have no frame of its own, and then its caller is skipped.
    assert_true(samples_with(event, 1, "main") + samples_with(event, 2, "main") >
                event->samples / 2);
    sampling = (struct sampling){event_execution(known_address("target")), .period = 1,
                                 .call_graph = CALL_GRAPH_DWARF};
    event = sample_in(NULL, sampling, "calls", "30");
    assert_int_equal(samples_with(event, 1, "calls"), 30);
    assert_int_equal(samples_with(event, 2, "main"), 30);
}

TEST(the_best_precision_on_offer_is_taken) {
    struct fake_pmu pmu = {.counters = 4, .precision = 1, .lacks_format_lost = true};
    fake_pmu_install(&pmu);
    struct sampling sampling = {named("cache-misses:P"), .period = 1};
    const struct sampled_event *event = sample_in(NULL, sampling, "touch", "100");
    assert_int_equal(event->precision, 1);
    assert_int_equal(samples_with(event, 0, "touch"), 100);
}

struct counting_sink {
    struct sample_sink sink;
    uint64_t samples;
};

static void count_sample(struct sample_sink *sink, const struct sample *sample) {
    (void)sample;
    ((struct counting_sink *)sink)->samples++;
}

static void ignore_map(struct sample_sink *sink, pid_t process,
                       const struct sampled_mapping *mapping) {
    (void)sink, (void)process, (void)mapping;
}

static void ignore_start(struct sample_sink *sink, pid_t process, pid_t parent) {
    (void)sink, (void)process, (void)parent;
}

// Nothing empties the rings here, so no later record can bring the news of the loss.
TEST(samples_lost_at_the_very_end_are_counted) {
    need_unwinding();
    need_perf();
    struct perf_event_attr probe = {
        .type = PERF_TYPE_SOFTWARE, .exclude_kernel = 1, .read_format = PERF_FORMAT_LOST};
    if (close(perf_seam.open(&probe, 0, -1, -1)) != 0)
        skip_because("this kernel lacks PERF_FORMAT_LOST");
    struct sampling sampling = {named("faults"), .period = 1, .call_graph = CALL_GRAPH_DWARF};
    struct counting_sink counter = {{count_sample, ignore_map, ignore_start}, 0};
    struct launch launch = {.argv = (char *[]){KNOWN, "touch", "10000", NULL}, .small_pages = true};
    struct child child;
    struct error error;
    assert_succeeds(child_start(&child, &launch, &error), &error);
    struct sampler *sampler = sampler_open(&sampling, child.pid, &counter.sink, &error);
    assert_succeeds(sampler, &error);
    child_release(&child);
    waitpid(child.pid, NULL, 0);
    child_close(&child);
    struct sampler_totals totals = sampler_close(sampler);
    assert_true(totals.lost > 0);
    assert_in_range(counter.samples + totals.lost, totals.events, totals.events + 50);
}

TEST(a_record_that_wraps_around_the_ring_comes_out_whole) {
    uint64_t data[8] = {22, 33, [7] = 11};
    memcpy(&data[6], &(struct perf_event_header){PERF_RECORD_SAMPLE, 0, 32}, sizeof *data);
    struct perf_event_mmap_page control = {.data_tail = 64 + 48, .data_head = 64 + 48 + 32};
    struct ring ring = {&control, (char *)data, sizeof data};
    uint64_t *record = (uint64_t *)ring_take(&ring);
    assert_memory_equal(record + 1, ((uint64_t[]){11, 22, 33}), 24);
    free(record);
    assert_null(ring_take(&ring));
}

TEST(a_new_mapping_cuts_the_old_one_and_a_fork_copies_both) {
    struct spaces spaces = {0};
    spaces_map(&spaces, 1, &(struct sampled_mapping){0x1000, 0x5000, 0, "/old", false});
    spaces_map(&spaces, 1, &(struct sampled_mapping){0x2000, 0x1000, 0, "//anon", false});
    spaces_start(&spaces, 2, 1);
    spaces_start(&spaces, 1, 0);
    assert_null(spaces_find(&spaces, 1, 0x1000));
    assert_string_equal(spaces_find(&spaces, 2, 0x1fff)->path, "/old");
    assert_true(sampled_mapping_is_anonymous(spaces_find(&spaces, 2, 0x2000)));
    const struct sampled_mapping *rest = spaces_find(&spaces, 2, 0x3000);
    assert_int_equal(0x3000 - rest->start + rest->offset, 0x2000);
    assert_null(spaces_find(&spaces, 2, 0x6000));
    spaces_free(&spaces);
}

TEST(a_precision_that_the_driver_only_accepts_is_not_claimed) {
    need_perf();
    struct fake_pmu pmu = {.counters = 4, .ignores_precision = true};
    fake_pmu_install(&pmu);
    struct sampling sampling = {named("cache-misses:P"), .period = 1};
    assert_int_equal(sample_in(NULL, sampling, "touch", "100")->precision, 0);
}

// The stand-in's samples are page faults, which the kernel never marks as exact.
TEST(samples_that_are_not_marked_exact_have_skid) {
    struct fake_pmu pmu = {.counters = 4, .precision = 3};
    fake_pmu_install(&pmu);
    struct sampling sampling = {named("r08d1:P"), .period = 1};
    assert_int_equal(sample_in(NULL, sampling, "touch", "100")->precision, 0);
}

TEST(on_intel_only_events_counted_at_retirement_are_precise) {
    static const struct {
        const char *name;
        unsigned precision;
    } cases[] = {{"r08d1:P", 3}, {"instructions:P", 3}, {"L1-dcache-loads:P", 3},
                 {"r0151:P", 0}, {"cache-misses:P", 0}, {"L1-dcache-load-misses:P", 0}};
    struct fake_pmu pmu = {.counters = 4, .precision = 3, .is_intel = true};
    fake_pmu_install(&pmu);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct sampling sampling = {named(cases[i].name), .period = 1 << 30}; // so, no sample
        assert_int_equal(sample_in(NULL, sampling, "calls", "1")->precision, cases[i].precision);
    }
}

TEST(a_regions_samples_stand_for_its_events_only) {
    need_native_regions();
    struct sampling sampling = {named("page-faults"), .period = 1};
    assert_in_range(sample_in("touch", sampling, "touch", "100")->events, 100, 105);
}
