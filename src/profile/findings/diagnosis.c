#include "profile/findings/diagnosis.h"

#include "base/number.h"
#include "profile/findings/stakes.h"
#include "profile/findings/writing.h"

enum {
    SMALLEST_PART = 500,  // of a level's misses, for an access point to be looked at
    BLOCK_ALIGNMENT = 16, // of malloc
    SMALLEST_BLOCK = 32,  // with its header
};

static uint64_t count_of(const struct miss_causes *causes, const struct access_point *point,
                         enum cache_level level, enum cache_metric which) {
    return access_point_count(&causes->points, point, METRIC_CACHE(level, which));
}

static bool is_mostly(const struct miss_causes *causes, const struct access_point *point,
                      enum cache_level level, enum cache_metric class) {
    return count_of(causes, point, level, class) > count_of(causes, point, level, CACHE_MISSES) / 2;
}

uint64_t sets_reached(const struct machine *machine, enum cache_level level, uint64_t stride) {
    const struct machine_cache *cache = &machine->caches[level];
    uint64_t sets = machine_cache_sets(cache), way = sets * cache->line;
    uint64_t step = number_gcd(way, stride);
    if (machine->random_placement)
        step = number_gcd(step, machine->page);
    return stride && step > cache->line ? way / step : sets;
}

// Data that only just fits also has conflict misses, which no padding cures. If it is used at
// random, a share p of it is absent and 1 - p would fit, so at most a quarter of the accesses are
// such misses.
static uint64_t explained_conflicts(const struct miss_causes *causes,
                                    const struct access_point *point, enum cache_level level) {
    const struct machine *machine = &causes->profile->machine;
    if (!is_mostly(causes, point, level, CACHE_CONFLICT))
        return 0;
    uint64_t conflicts = count_of(causes, point, level, CACHE_CONFLICT);
    if (sets_reached(machine, level, point->stride) < machine_cache_sets(&machine->caches[level]))
        return conflicts;
    if (level != causes->points.level)
        return !point->stride && conflicts > count_of(causes, point, level, CACHE_ACCESSES) / 3
                   ? conflicts
                   : 0;
    bool in_order = point->stride && point->stride <= machine->caches[level].line &&
                    point->refetch == REFETCH_OTHER_BYTES;
    return in_order || point->site_conflicts > point->site_accesses / 3 ? conflicts : 0;
}

// A walk in order misses the TLB once a page. This asks for four times that.
static uint64_t excess_tlb_misses(const struct miss_causes *causes,
                                  const struct access_point *point) {
    const struct machine *machine = &causes->profile->machine;
    uint64_t misses = access_point_count(&causes->points, point, DTLB_MISSES);
    uint64_t lines_in_page = machine->page / machine->caches[causes->points.level].line;
    return misses * lines_in_page > 4 * point->misses ? misses : 0;
}

bool stride_fits_rows(const struct access_point *point) {
    uint64_t size = point->finest->size;
    return point->stride >= size || size % point->stride == 0;
}

static bool may_step_between_blocks(const struct access_point *point) {
    return point->finest->blocks > 1 && point->stride % BLOCK_ALIGNMENT == 0;
}

// The nodes of a list or a hash table have a stride only because the allocator put them in a row.
static bool walks_nodes(const struct machine_cache *cache, const struct access_point *point) {
    return point->finest->blocks >= MANY_BLOCKS && may_step_between_blocks(point) &&
           point->stride >= SMALLEST_BLOCK && point->stride <= cache->line &&
           point->refetch != REFETCH_OTHER_THREAD;
}

// Evenly spaced keys give a hash table a stride, and bring the walk back to each line. But a pass
// over its buckets is too short to evict itself as a column does.
static bool walks_buckets(const struct machine_cache *cache, const struct access_point *point) {
    return point->refetch == REFETCH_OTHER_BYTES && !stride_fits_rows(point) &&
           !may_step_between_blocks(point) &&
           point->finest->size / point->stride < cache->size / cache->line / 4;
}

static enum pattern strided_pattern(const struct access_point *point) {
    switch (point->refetch) {
    case REFETCH_OTHER_BYTES:
        return PATTERN_COLUMNS;
    case REFETCH_OTHER_THREAD:
        return PATTERN_INTERLEAVED;
    case REFETCH_UNKNOWN:
        return PATTERN_STRIDE;
    default:
        return PATTERN_RECORDS;
    }
}

static enum pattern pattern_of(const struct miss_causes *causes, const struct access_point *point,
                               const struct miss_cause *alone) {
    const struct machine *machine = &causes->profile->machine;
    enum cache_level first = causes->points.level;
    bool conflicts = false, by_stride = false;
    for (enum cache_level level = first; level < CACHE_LEVELS; level++)
        if (alone->conflicts[level]) {
            conflicts = true;
            by_stride |= sets_reached(machine, level, point->stride) <
                         machine_cache_sets(&machine->caches[level]);
        }
    if (conflicts && !by_stride)
        return PATTERN_ALIGNED;
    bool wasteful = wastes_lines(point->used_bytes, point->fetched_bytes) &&
                    !is_mostly(causes, point, first, CACHE_COHERENCE);
    if (!conflicts && (!wasteful || point->misses < alone->tlb_misses / 4))
        return alone->tlb_misses ? PATTERN_PAGES : PATTERN_NONE;
    const struct machine_cache *cache = &machine->caches[first];
    if (!point->stride ||
        (!conflicts && (walks_nodes(cache, point) || walks_buckets(cache, point))))
        return PATTERN_SCATTERED;
    return strided_pattern(point);
}

static bool is_part(const struct miss_causes *causes, uint64_t count, enum metric metric) {
    return count > causes->profile->totals.of[metric] / SMALLEST_PART;
}

// The cause that an access point would be alone, without its list.
static struct miss_cause diagnose(const struct miss_causes *causes,
                                  const struct access_point *point) {
    struct miss_cause alone = {.misses = point->misses,
                               .fetched_bytes = point->fetched_bytes,
                               .used_bytes = point->used_bytes,
                               .tlb_misses = excess_tlb_misses(causes, point)};
    enum cache_level level = causes->points.level;
    bool matters = is_part(causes, alone.misses, METRIC_CACHE(level, CACHE_MISSES)) ||
                   is_part(causes, alone.tlb_misses, DTLB_MISSES) ||
                   is_costly(causes->profile, point->misses, point->line_wait + point->tlb_wait);
    for (; level != CACHE_LEVELS; level = machine_level_below(&causes->profile->machine, level)) {
        alone.conflicts[level] = explained_conflicts(causes, point, level);
        matters |= is_part(causes, alone.conflicts[level], METRIC_CACHE(level, CACHE_MISSES));
    }
    if (matters && !is_out_of_reach(causes->profile, point))
        alone.pattern = pattern_of(causes, point, &alone);
    return alone;
}

static bool has_one_cure(const struct profile *profile, enum pattern pattern,
                         const struct access_point *a, const struct access_point *b) {
    bool same_object = a->finest == b->finest;
    // One call of a library may walk several things, such as buckets and nodes, each in its own
    // way.
    bool same_line = a->line_number == b->line_number && a->site->file == b->site->file &&
                     a->site->line == b->site->line;
    if (pattern == PATTERN_ALIGNED)
        return same_object || are_in_one_loop(profile, a->site, b->site) ||
               a->evictor == b->finest || b->evictor == a->finest;
    if (pattern == PATTERN_SCATTERED)
        return same_line || same_object;
    if (same_line || a->stride != b->stride)
        return same_line;
    // Records are narrowed one type at a time, but a loop is turned round for all of its arrays.
    return same_object ||
           (a->stride && pattern != PATTERN_RECORDS && are_in_one_loop(profile, a->site, b->site));
}

// An access point with a vaguer pattern may belong to a cause with a clearer one.
static int vagueness(enum pattern pattern) {
    return pattern == PATTERN_PAGES ? 2 : pattern == PATTERN_SCATTERED;
}

static bool belongs(const struct profile *profile, const struct miss_cause *cause,
                    enum pattern pattern, const struct access_point *point) {
    vector_each (member, &cause->points) {
        if (cause->pattern == pattern && has_one_cure(profile, pattern, *member, point))
            return true;
        // As when a loop reads a second field of only some records.
        if ((*member)->misses >= point->misses / 4 &&
            vagueness(pattern) > vagueness(cause->pattern) && (*member)->finest == point->finest &&
            ((*member)->stride == point->stride ||
             are_in_one_loop(profile, (*member)->site, point->site)))
            return true;
    }
    return false;
}

static struct miss_cause *cause_for(struct miss_causes *causes, enum pattern pattern,
                                    const struct access_point *point) {
    vector_each (cause, &causes->all)
        if (belongs(causes->profile, cause, pattern, point))
            return cause;
    return vector_push(&causes->all, (struct miss_cause){.pattern = pattern});
}

static void add(struct miss_causes *causes, const struct access_point *point,
                const struct miss_cause *alone) {
    struct miss_cause *cause = cause_for(causes, alone->pattern, point);
    cause->tlb_misses += alone->tlb_misses;
    cause->tlb_wait += point->tlb_wait;
    if (alone->pattern == PATTERN_PAGES && cause->pattern != PATTERN_PAGES)
        return;
    vector_push(&cause->points, point);
    cause->misses += alone->misses;
    cause->coherence_misses += point->coherence_misses;
    cause->line_wait += point->line_wait;
    cause->fetched_bytes += alone->fetched_bytes;
    cause->used_bytes += alone->used_bytes;
    for (enum cache_level level = 0; level < CACHE_LEVELS; level++)
        cause->conflicts[level] += alone->conflicts[level];
}

struct suspect {
    const struct access_point *point;
    struct miss_cause alone;
};

static int clearest_first(const void *left, const void *right) {
    const struct suspect *a = left, *b = right;
    if (vagueness(a->alone.pattern) != vagueness(b->alone.pattern))
        return vagueness(a->alone.pattern) - vagueness(b->alone.pattern);
    if (a->alone.pattern == PATTERN_PAGES && a->alone.tlb_misses != b->alone.tlb_misses)
        return a->alone.tlb_misses > b->alone.tlb_misses ? -1 : 1;
    return (a->point > b->point) - (a->point < b->point);
}

void causes_build(struct miss_causes *causes, const struct profile *profile) {
    *causes = (struct miss_causes){.profile = profile};
    access_points_build(&causes->points, profile);
    VECTOR(struct suspect) suspects = {0};
    vector_each (point, &causes->points.all) {
        struct suspect suspect = {point, diagnose(causes, point)};
        if (suspect.alone.pattern != PATTERN_NONE)
            vector_push(&suspects, suspect);
    }
    vector_sort(&suspects, clearest_first);
    vector_each (suspect, &suspects)
        add(causes, suspect->point, &suspect->alone);
    vector_free(&suspects);
}

void causes_free(struct miss_causes *causes) {
    vector_each (cause, &causes->all)
        vector_free(&cause->points);
    vector_free(&causes->all);
    access_points_free(&causes->points);
}
