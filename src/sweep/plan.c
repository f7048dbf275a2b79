// Turns axes into points and jobs.
#include "sweep/sweep.h"

#include "sim/machine/machine_timing.h"
#include "time_model/time_model.h"

#include <string.h>
#include <sys/mman.h>

enum {
    MAX_LINES_IN_A_JOB = 1 << 27, // every machine of a job is in memory at once
};

static bool has_only_powers_of_two(const struct axis *axis) {
    vector_each (value, &axis->values)
        if (!(value->number >= 1 && value->number < 0x1p63) ||
            !number_is_power_of_two((uint64_t)value->number))
            return false;
    return true;
}

static bool is_key(const struct axis *axis, const char *level, const char *name) {
    size_t length = strlen(level);
    return strncmp(axis->key, level, length) == 0 && strcmp(axis->key + length, name) == 0;
}

uint32_t sweep_fit_ways(struct machine *machine, const struct axis *axis) {
    uint32_t *ways = NULL;
    for (enum cache_level level = 0; level < CACHE_LEVELS; level++)
        if (is_key(axis, cache_level_names[level], ".size"))
            ways = &machine->caches[level].ways;
    for (enum tlb_level level = 0; level < TLB_LEVELS; level++)
        if (is_key(axis, tlb_level_names[level], ".entries"))
            ways = &machine->tlbs[level].ways;
    if (!ways || *ways == WAYS_FULL || number_is_power_of_two(*ways) ||
        !has_only_powers_of_two(axis))
        return 0;
    return *ways = 1U << number_log2(*ways);
}

static void *shared_memory(size_t size) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        memory_exhausted();
    return memory;
}

static bool needs_own_runs(const struct sweep *sweep, const struct axis *axis) {
    return axis->sets_arguments || axis->sets_quantum || sweep->time;
}

// A varied key may add a level, whose timing the sweep's own machine did not need.
static bool complete_timing(struct machine *machine, struct error *error) {
    if (!time_model_check(machine, error) || !machine_check_timing(machine, error))
        return false;
    machine_take_generic_timing(machine);
    return true;
}

// A value that its key cannot take is a mistake in the command, and so a failure.
static bool place_point(struct sweep *sweep, size_t index, struct error *error) {
    struct sweep_point *point = &sweep->points[index];
    point->machine = sweep->machine;
    for (size_t i = sweep->axis_count, jobs = 1; i--;) {
        const struct axis *axis = &sweep->axes[i];
        size_t place = index % axis->values.count;
        index /= axis->values.count;
        point->values[i] = &axis->values.items[place];
        if (needs_own_runs(sweep, axis)) {
            point->job += place * jobs;
            jobs *= axis->values.count;
        }
        if (axis->sets_machine &&
            !machine_set(&point->machine, axis->key, point->values[i]->text, error))
            return error_prefix(error, "--vary");
    }
    point->unvaried = machine_equal(&point->machine, &sweep->machine);
    point->failed = !machine_validate(&point->machine, &point->failure) ||
                    (sweep->time && !complete_timing(&point->machine, &point->failure));
    return true;
}

static bool check_points(const struct sweep *sweep, struct error *error) {
    bool possible = false, measurable = false;
    double lines = 0;
    for (size_t i = 0; i < sweep->point_count; i++) {
        const struct sweep_point *point = &sweep->points[i];
        possible |= !point->failed;
        measurable |= point->unvaried;
        for (enum cache_level level = 0; level < CACHE_LEVELS; level++) {
            const struct machine_cache *cache = &point->machine.caches[level];
            lines += cache->line ? (double)cache->size / cache->line : 0;
        }
    }
    if (!possible) {
        *error = sweep->points[0].failure;
        return error_prefix(error, "no point is possible");
    }
    if (lines / (double)sweep->job_count > MAX_LINES_IN_A_JOB)
        return error_set(error, "the caches of all points are over the limit of 128M lines "
                                "together; use fewer or smaller values");
    return !sweep->repeats || measurable ||
           error_set(error, "only the machine as given can be measured, and no point has it; add "
                            "its own value to --vary");
}

bool sweep_plan(struct sweep *sweep, struct error *error) {
    if (sweep->axis_count == 2 && strcasecmp(sweep->axes[0].key, sweep->axes[1].key) == 0)
        return error_set(error, "%s is varied twice; give its values as one list",
                         sweep->axes[0].key);
    size_t points = 1, jobs = 1;
    for (size_t i = 0; i < sweep->axis_count; i++) {
        points *= sweep->axes[i].values.count;
        if (sweep->axes[i].sets_quantum && !subject_has_quantum(&sweep->subject))
            return error_set(error, "threads.quantum cannot be varied for a trace or under the "
                                    "step engine; run the program under --engine translate");
        jobs *= needs_own_runs(sweep, &sweep->axes[i]) ? sweep->axes[i].values.count : 1;
    }
    if (points > SWEEP_MAX_POINTS)
        return error_set(error, "%zu points are over the limit of %d; use fewer values", points,
                         SWEEP_MAX_POINTS);
    sweep->points = shared_memory((sweep->point_count = points) * sizeof *sweep->points);
    sweep->jobs = shared_memory((sweep->job_count = jobs) * sizeof *sweep->jobs);
    for (size_t i = 0; i < points; i++)
        if (!place_point(sweep, i, error))
            return false;
    return check_points(sweep, error);
}

bool sweep_counts(const struct sweep *sweep, const struct sweep_point *point, enum metric metric) {
    return metric >= METRIC_TIME ? sweep->time : metric_exists(metric, &point->machine, sweep->why);
}

void sweep_free(struct sweep *sweep) {
    if (sweep->points) {
        munmap(sweep->points, sweep->point_count * sizeof *sweep->points);
        munmap(sweep->jobs, sweep->job_count * sizeof *sweep->jobs);
    }
    vector_free(&sweep->plan.events.list);
    for (size_t i = 0; i < sweep->axis_count; i++)
        axis_free(&sweep->axes[i]);
}
