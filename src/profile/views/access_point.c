#include "profile/views/access_point.h"

#include "profile/own_line.h"
#include "symbols/symbols.h"

struct use_on_line {
    const struct profile_use *use;
    uint64_t line; // a file and a line, or else a function
    uint32_t allocation, evicting_allocation;
};

static int by_line_and_object(const void *left, const void *right) {
    const struct use_on_line *a = left, *b = right;
    if (a->line != b->line)
        return a->line < b->line ? -1 : 1;
    if (a->use->object != b->use->object)
        return a->use->object < b->use->object ? -1 : 1;
    if (a->allocation != b->allocation)
        return a->allocation < b->allocation ? -1 : 1;
    return a->use < b->use ? -1 : 1;
}

// A line has several instructions when its loop is unrolled. The busiest speaks for them.
static void find_pattern(struct access_point *point, const struct profile *profile,
                         const struct use_on_line *members, size_t count) {
    const struct profile_use *striding = members->use;
    const struct use_on_line *evicted = members;
    for (size_t i = 1; i < count; i++) {
        if (members[i].use->stride_misses > striding->stride_misses)
            striding = members[i].use;
        if (members[i].use->evictor_count > evicted->use->evictor_count)
            evicted = &members[i];
    }
    uint64_t agreeing = 0;
    for (size_t i = 0; i < count; i++)
        if (members[i].use->stride == striding->stride)
            agreeing += members[i].use->stride_misses;
    if (agreeing > 1 && 2 * agreeing >= point->misses) {
        point->stride = striding->stride;
        point->backwards = striding->backwards;
    }
    if (evicted->use->evictor_count)
        point->evictor =
            profile_finest(profile, evicted->use->evictor, evicted->evicting_allocation);
}

static void follow_busiest(struct access_point *point, const struct profile *profile,
                           const struct use_on_line *members, size_t count) {
    uint64_t most = 0, most_in_tlb = 0;
    for (size_t i = 0; i < count; i++) {
        const struct profile_use *use = members[i].use;
        uint64_t in_tlb =
            tally_get(&profile->tallies, use->tally, METRIC_TLB(LEVEL_DTLB, TLB_MISSES));
        if (use->fetched_bytes > most && use->refetch < REFETCH_KINDS) {
            most = use->fetched_bytes;
            point->site = &profile->sites.items[use->site];
            point->refetch = use->refetch;
        }
        if (in_tlb > most_in_tlb) {
            most_in_tlb = in_tlb;
            point->huge_pages = use->huge_pages;
        }
    }
}

static void add_access_point(struct access_points *points, const struct profile *profile,
                             const struct use_on_line *members, size_t count,
                             uint32_t line_number) {
    struct access_point point = {
        .site = &profile->sites.items[members->use->site],
        .object = &profile->objects.items[members->use->object],
        .finest = profile_finest(profile, members->use->object, members->allocation),
        .line_number = line_number};
    struct counts counts = {{0}};
    for (size_t i = 0; i < count; i++) {
        tally_add_to(&profile->tallies, members[i].use->tally, &counts);
        uint32_t tally = profile->sites.items[members[i].use->site].tally;
        point.site_accesses +=
            tally_get(&profile->tallies, tally, METRIC_CACHE(points->level, CACHE_ACCESSES));
        point.site_conflicts +=
            tally_get(&profile->tallies, tally, METRIC_CACHE(points->level, CACHE_CONFLICT));
        point.fetched_bytes += members[i].use->fetched_bytes;
        point.used_bytes += members[i].use->used_bytes;
    }
    point.tally = tally_append(&points->tallies, &counts);
    point.misses = counts.of[METRIC_CACHE(points->level, CACHE_MISSES)];
    point.coherence_misses = counts.of[METRIC_CACHE(points->level, CACHE_COHERENCE)];
    point.line_wait =
        counts.of[METRIC_TIME_L2] + counts.of[METRIC_TIME_L3] + counts.of[METRIC_TIME_DRAM];
    point.tlb_wait = counts.of[METRIC_TIME_TLB];
    find_pattern(&point, profile, members, count);
    follow_busiest(&point, profile, members, count);
    vector_push(&points->all, point);
}

static int most_misses_first(const void *left, const void *right) {
    const struct access_point *a = left, *b = right;
    if (a->misses != b->misses)
        return a->misses > b->misses ? -1 : 1;
    return a->tally < b->tally ? -1 : 1;
}

static void build(struct access_points *points, const struct profile *profile, bool merged) {
    *points = (struct access_points){.level = machine_first_data_level(&profile->machine)};
    if (points->level == CACHE_LEVELS)
        return;
    VECTOR(struct use_on_line) members = {0};
    vector_each (use, &profile->uses) {
        struct profile_site site = profile_own_site(profile, &profile->sites.items[use->site]);
        uint64_t line = site.file ? (uint64_t)site.file << 32 | site.line : site.function;
        if (profile->objects.items[use->object].kind != DATA_CODE)
            vector_push(&members, (struct use_on_line){use, line, merged ? 0 : use->allocation,
                                                       merged ? 0 : use->evicting_allocation});
    }
    vector_sort(&members, by_line_and_object);
    uint32_t line_number = 0;
    for (size_t start = 0, end; start < members.count; start = end) {
        const struct use_on_line *first = &members.items[start];
        for (end = start + 1; end < members.count && members.items[end].line == first->line &&
                              members.items[end].use->object == first->use->object &&
                              members.items[end].allocation == first->allocation;)
            end++;
        line_number += start > 0 && first[-1].line != first->line;
        add_access_point(points, profile, first, end - start, line_number);
    }
    vector_free(&members);
    vector_sort(&points->all, most_misses_first);
}

void access_points_build(struct access_points *points, const struct profile *profile) {
    build(points, profile, false);
}

void access_points_build_merged(struct access_points *points, const struct profile *profile) {
    build(points, profile, true);
}

void access_points_free(struct access_points *points) {
    vector_free(&points->all);
    tally_store_free(&points->tallies);
}

size_t access_points_hot(const struct access_points *points, size_t limit) {
    const struct access_point *all = points->all.items;
    size_t count = 0;
    while (count < limit && count < points->all.count &&
           all[count].misses > (limit == SIZE_MAX ? 0 : all[0].misses / 1000))
        count++;
    return count;
}

uint64_t access_point_count(const struct access_points *points, const struct access_point *point,
                            enum metric metric) {
    return tally_get(&points->tallies, point->tally, metric);
}

static struct numeral main_class(const struct access_points *points,
                                 const struct access_point *point) {
    struct numeral text = {"-"};
    uint64_t most = 0;
    for (unsigned class = 0; point->misses && class < MISS_CLASSES; class ++) {
        uint64_t count =
            access_point_count(points, point, METRIC_CACHE(points->level, CACHE_COLD + class));
        if (count > most) {
            most = count;
            snprintf(text.text, sizeof text.text, "%s %.0f%%", miss_class_names[class],
                     100 * (double)count / (double)point->misses);
        }
    }
    return text;
}

struct access_point_text access_point_text(const struct profile *profile,
                                           const struct access_points *points,
                                           const struct access_point *point) {
    struct profile_site site = profile_own_site(profile, point->site);
    struct access_point_text text = {
        .class = main_class(points, point),
        .stride = {"-"},
        .used = text_percent(point->used_bytes, point->fetched_bytes),
        .object = profile_name(profile, point->finest->name),
        .evictor = point->evictor ? profile_name(profile, point->evictor->name) : "-",
        .line = site.file ? profile_site_line(profile, &site)
                          : symbol_shorten(profile_site_function(profile, &site), 0),
    };
    if (point->evictor == point->finest)
        text.evictor = "itself";
    if (point->stride)
        snprintf(text.stride.text, sizeof text.stride.text, "%s%.30s", point->backwards ? "-" : "",
                 text_count(point->stride).text);
    return text;
}
