#include "sampled/sampler.h"

#include "base/number.h"
#include "sampled/extrapolation.h"
#include "sampled/run_counter.h"
#include "sampled/shares.h"
#include "sampled/warming.h"
#include "sim/stream/expander.h"

enum {
    REPEAT_BYTES = 8, // of a `rep`, that count as one instruction
};

struct window_thread {
    bool has_run;                     // in this phase
    uint64_t refills[BOUNDED_LEVELS]; // its misses since the last slice that was not warmed
};

struct window_sampler {
    struct expander expander;
    struct sim *sim;
    struct stream_sink *next;
    struct machine machine;
    struct function_finder *functions;
    struct schedule schedule;
    struct warming *warming;
    bool is_warming;
    bool has_skipped; // some of a gap, without warming
    struct window_weight window;

    struct run_counter runs;                 // that are not yet settled
    uint32_t thread;                         // whose they are
    VECTOR(struct window_sums *) block_runs; // in measurements, by number; or NULL
    VECTOR(struct window_thread) threads;
    VECTOR(uint32_t) active; // the threads that have run since the gap began

    struct observations observations;
    struct warmth warmth;
    uint64_t shared_refills;
    struct sampling_summary summary;
    double weights, squared_weights; // of the measured instructions
};

static struct window_sampler *sampler_of(struct stream_sink *sink) {
    return (struct window_sampler *)sink;
}

static bool is_in_gap(const struct window_sampler *sampler) {
    return !sampler->window.is_measured;
}

static void settle_runs(struct window_sampler *sampler) {
    bool is_measured =
        sampler->window.is_measured && expander_counts(&sampler->expander, sampler->thread);
    vector_each (number, &sampler->runs.ran) {
        uint64_t *runs = &sampler->runs.blocks.items[*number].runs;
        struct window_sums **sums = &sampler->block_runs.items[*number];
        if (is_in_gap(sampler))
            sim_count_runs(sampler->sim, sampler->thread, *number, *runs);
        if (is_measured && !*sums)
            *sums = memory_new(1, sizeof **sums);
        if (is_measured)
            window_sums_add(*sums, sampler->window, *runs);
        *runs = 0;
    }
    sampler->runs.ran.count = 0;
}

static void select_thread(struct window_sampler *sampler, uint32_t number) {
    if (number != sampler->thread)
        settle_runs(sampler);
    sampler->thread = number;
    struct window_thread *thread = vector_reach(&sampler->threads, number);
    if (!thread->has_run)
        vector_push(&sampler->active, number);
    thread->has_run = true;
}

static uint64_t loads_and_stores(const struct stream_step *step) {
    uint64_t count = 0;
    for (uint32_t i = 0; i < step->access_count; i++)
        count += step->accesses[i].kind <= ACCESS_STORE;
    return count * (step->repeated ? step->repeats : 1);
}

// Gives its measured runs to its sites.
static void end_block(struct window_sampler *sampler, uint32_t number) {
    struct window_sums *runs = sampler->block_runs.items[number];
    if (!runs)
        return;
    const struct stream_block *block = &sampler->expander.blocks.items[number];
    const struct block_access *access = block->accesses;
    for (uint32_t i = 0; i < block->instruction_count; i++) {
        const struct block_instruction *instruction = &block->instructions[i];
        uint64_t work = instruction->length != 0;
        for (unsigned n = 0; n < instruction->access_count; n++)
            work += access++->kind <= ACCESS_STORE;
        struct stream_site place = stream_block_site(block, i);
        struct window_sums *sums =
            observations_work(&sampler->observations, sim_sites(sampler->sim), &place);
        sums->measured += work * runs->measured;
        for (unsigned group = 0; group < WINDOW_GROUPS; group++)
            sums->weighted[group] += work * runs->weighted[group];
    }
    free(runs);
    sampler->block_runs.items[number] = NULL;
}

// Takes each thread's counts of the window or gap that ends, and sees how warm they were.
static void take_threads(struct window_sampler *sampler) {
    const struct machine *machine = &sampler->machine;
    uint64_t weight = sampler->window.weight + 1;
    bool is_window = sampler->window.is_measured && sampler->window.weight;
    struct metrics all = {{0}}, own;
    vector_each (number, &sampler->active) {
        struct counters counters;
        sim_thread_counters(sampler->sim, *number, &counters);
        observations_take_thread(&sampler->observations, *number, &counters, sampler->window);
        counters_to_metrics(&counters, machine, &own);
        metrics_add(&all, &own);
        struct window_thread *thread = &sampler->threads.items[*number];
        thread->has_run = false;
        for (unsigned level = 0; level < BOUNDED_LEVELS; level++) {
            if (is_window && level != LEVEL_L3)
                warmth_add(&sampler->warmth, machine, level, weight,
                           sampler->has_skipped ? thread->refills[level] : UINT64_MAX, &own);
            thread->refills[level] += own.count[bounded_misses(level)];
        }
    }
    sampler->active.count = 0;
    if (is_window) {
        warmth_add(&sampler->warmth, machine, LEVEL_L3, weight,
                   sampler->has_skipped ? sampler->shared_refills : UINT64_MAX, &all);
        schedule_note_misses(&sampler->schedule, all.count[bounded_misses(LEVEL_L1D)],
                             all.count[bounded_misses(warmth_level(machine))]);
    }
    sampler->shared_refills += all.count[bounded_misses(LEVEL_L3)];
}

static void take_counts(struct window_sampler *sampler) {
    settle_runs(sampler);
    take_threads(sampler);
    if (sampler->window.is_measured)
        observations_take_tallies(&sampler->observations, &sim_sites(sampler->sim)->tallies,
                                  sampler->window);
}

static void forget_refills(struct window_sampler *sampler) {
    take_counts(sampler);
    sampler->has_skipped = true;
    sampler->shared_refills = 0;
    vector_each (thread, &sampler->threads)
        *thread = (struct window_thread){0};
}

static void note_slice(struct window_sampler *sampler, uint64_t length) {
    *(is_in_gap(sampler) ? &sampler->summary.skipped : &sampler->summary.simulated) += length;
}

static void begin_window(struct window_sampler *sampler, struct planned_window window) {
    double weight = (double)window.weight;
    sampler->window = (struct window_weight){
        true, window.weight, (unsigned)(sampler->summary.windows++ % WINDOW_GROUPS)};
    sampler->weights += weight * (double)window.length;
    sampler->squared_weights += weight * weight * (double)window.length;
}

static void advance(struct window_sampler *sampler, uint64_t address) {
    struct schedule *schedule = &sampler->schedule;
    bool phase_ends = schedule_phase_ends(schedule);
    bool was_warm = sampler->is_warming || !is_in_gap(sampler);
    if (phase_ends)
        take_counts(sampler);
    schedule_advance(schedule, address);
    if (phase_ends && schedule->is_in_gap)
        sampler->window.is_measured = false;
    else if (phase_ends)
        begin_window(sampler, schedule->window);
    sampler->is_warming = warming_begin_slice(sampler->warming, schedule);
    if (was_warm && is_in_gap(sampler) && !sampler->is_warming)
        forget_refills(sampler);
    select_thread(sampler, sampler->thread);
}

static void pass_step(struct window_sampler *sampler, const struct stream_step *step, bool counts) {
    if (sampler->window.is_measured && counts)
        window_sums_add(
            observations_work(&sampler->observations, sim_sites(sampler->sim), &step->site),
            sampler->window, (step->length != 0) + loads_and_stores(step));
    if (sampler->is_warming)
        warming_step(sampler->warming, sampler->thread, step);
    if (is_in_gap(sampler))
        sim_count_step(sampler->sim, sampler->thread, step);
    else
        sampler->next->step(sampler->next, sampler->thread, step);
}

// A long `rep` may span several phases. The instruction counts with its first part.
static void pass_repeats(struct window_sampler *sampler, const struct stream_step *step) {
    uint64_t each = number_max(1, REPEAT_BYTES / step->accesses->size);
    struct access accesses[UINT8_MAX];
    struct stream_step part = *step;
    part.accesses = accesses;
    for (uint64_t done = 0; done < step->repeats; done += part.repeats) {
        if (!sampler->schedule.left)
            advance(sampler, step->site.address);
        part.repeats = number_min(step->repeats - done, sampler->schedule.left * each);
        part.length = done ? 0 : step->length;
        for (uint32_t i = 0; i < step->access_count; i++) {
            accesses[i] = step->accesses[i];
            accesses[i].address += done * (uint64_t)step->stride;
        }
        uint64_t length = (part.repeats + each - 1) / each;
        sampler->schedule.left -= length;
        note_slice(sampler, length);
        pass_step(sampler, &part, true);
    }
}

// Work outside the region takes no time, so that a small region is simulated whole.
static void on_step(struct stream_sink *sink, uint32_t thread, const struct stream_step *step) {
    struct window_sampler *sampler = sampler_of(sink);
    select_thread(sampler, thread);
    bool counts = expander_counts(&sampler->expander, thread);
    if (counts && step->repeated && step->repeats && step->access_count &&
        step->access_count <= UINT8_MAX) {
        pass_repeats(sampler, step);
        return;
    }
    if (counts && !sampler->schedule.left)
        advance(sampler, step->site.address);
    sampler->schedule.left -= counts;
    note_slice(sampler, counts);
    pass_step(sampler, step, counts);
}

static const uint64_t *on_records(struct stream_sink *sink, uint32_t thread, const uint64_t *words,
                                  const uint64_t *end) {
    struct window_sampler *sampler = sampler_of(sink);
    select_thread(sampler, thread);
    bool counts = expander_counts(&sampler->expander, thread);
    for (;;) {
        uint64_t endless = UINT64_MAX, left = sampler->schedule.left;
        uint64_t *limit = counts ? &sampler->schedule.left : &endless;
        const uint64_t *passed =
            sampler->is_warming
                ? warming_pass(sampler->warming, thread, &sampler->runs, words, end, limit)
                : run_counter_pass(&sampler->runs, words, end, limit);
        note_slice(sampler, left - sampler->schedule.left);
        if (!is_in_gap(sampler) && passed > words &&
            (words = sampler->next->records(sampler->next, thread, words, passed)) != passed)
            return words;
        words = passed;
        if (!expander_take_record(sink, thread, &words, end))
            return words;
    }
}

static void on_event(struct stream_sink *sink, const struct stream_event *event) {
    struct window_sampler *sampler = sampler_of(sink);
    settle_runs(sampler);
    expander_follow_region(&sampler->expander, event);
    warming_event(sampler->warming, event);
    sampler->next->event(sampler->next, event);
}

static void drop_block(struct window_sampler *sampler, uint32_t number) {
    vector_reach(&sampler->block_runs, number);
    run_counter_define(&sampler->runs, number, 0, 0);
    if (sampler->runs.blocks.items[number].runs)
        settle_runs(sampler);
    end_block(sampler, number);
}

static void on_forget(struct stream_sink *sink, uint32_t number) {
    struct window_sampler *sampler = sampler_of(sink);
    drop_block(sampler, number);
    expander_forget(sink, number);
    sampler->next->forget(sampler->next, number);
}

static void on_define(struct stream_sink *sink, const struct stream_block *block) {
    struct window_sampler *sampler = sampler_of(sink);
    drop_block(sampler, block->number);
    if (warming_define(sampler->warming, block))
        run_counter_define(&sampler->runs, block->number, block->record_words,
                           block->instruction_count);
    expander_define(sink, block);
    sampler->next->define(sampler->next, block);
}

bool window_sampler_check(const struct machine *machine, struct error *error) {
    if (machine_has_policy(machine, POLICY_OPT))
        return error_set(error,
                         "--sample cannot be used with policy=opt, which needs every access");
    return !machine->zero_page ||
           error_set(error, "--sample cannot be used with memory.zero_page, which needs each "
                            "page's first store");
}

struct window_sampler *window_sampler_new(struct sim *sim, const struct machine *machine,
                                          struct function_finder *functions,
                                          struct sampling_plan plan) {
    struct window_sampler *sampler = memory_new(1, sizeof *sampler);
    sampler->expander.sink =
        (struct stream_sink){on_event, on_step, on_define, on_forget, on_records};
    sampler->sim = sim;
    sampler->next = sim_sink(sim);
    sampler->machine = *machine;
    sampler->functions = functions;
    sampler->warming = warming_new(sim, machine, plan);
    sampler->window.is_measured = true;
    schedule_start(&sampler->schedule, plan);
    return sampler;
}

struct stream_sink *window_sampler_sink(struct window_sampler *sampler) {
    return &sampler->expander.sink;
}

struct sim_result *window_sampler_finish(struct window_sampler *sampler) {
    take_counts(sampler);
    if (is_in_gap(sampler)) // whose tallies would have waited for the next window's
        observations_take_tallies(&sampler->observations, &sim_sites(sampler->sim)->tallies,
                                  sampler->window);
    for (uint32_t number = 0; number < sampler->block_runs.count; number++)
        end_block(sampler, number);
    struct sim_result *result = sim_finish(sampler->sim);
    if (sampler->weights > 0)
        sampler->summary.weight = (uint64_t)(sampler->squared_weights / sampler->weights) + 1;
    struct counters totals = {0};
    extrapolate_sites(&sampler->observations, &sampler->warmth, &sampler->summary, result, &totals);
    shares_of_threads(&sampler->observations, &totals, result);
    shares_of_stacks(&sampler->observations, sampler->functions, result);

    observations_free(&sampler->observations);
    schedule_free(&sampler->schedule);
    warming_delete(sampler->warming);
    run_counter_free(&sampler->runs);
    expander_close(&sampler->expander);
    vector_free(&sampler->block_runs);
    vector_free(&sampler->threads);
    vector_free(&sampler->active);
    free(sampler);
    return result;
}
