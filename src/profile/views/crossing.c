#include "profile/views/crossing.h"

struct use_on_line {
    const struct profile_use *use;
    uint64_t line; // a file and a line, or else a function
};

static int by_line_and_object(const void *left, const void *right) {
    const struct use_on_line *a = left, *b = right;
    if (a->line != b->line)
        return a->line < b->line ? -1 : 1;
    if (a->use->object != b->use->object)
        return a->use->object < b->use->object ? -1 : 1;
    return a->use < b->use ? -1 : 1;
}

// A line has several instructions when its loop is unrolled. The busiest speaks for them.
static void find_pattern(struct crossing *crossing, const struct profile *profile,
                         const struct use_on_line *members, size_t count) {
    const struct profile_use *striding = members->use, *evicted = members->use;
    for (size_t i = 1; i < count; i++) {
        if (members[i].use->stride_misses > striding->stride_misses)
            striding = members[i].use;
        if (members[i].use->evictor_count > evicted->evictor_count)
            evicted = members[i].use;
    }
    uint64_t agreeing = 0;
    for (size_t i = 0; i < count; i++)
        if (members[i].use->stride == striding->stride)
            agreeing += members[i].use->stride_misses;
    if (agreeing > 1 && 2 * agreeing >= crossing->misses) {
        crossing->stride = striding->stride;
        crossing->backwards = striding->backwards;
    }
    if (evicted->evictor_count)
        crossing->evictor = &profile->objects.items[evicted->evictor];
}

static void follow_busiest(struct crossing *crossing, const struct profile *profile,
                           const struct use_on_line *members, size_t count) {
    uint64_t most = 0, most_in_tlb = 0;
    for (size_t i = 0; i < count; i++) {
        const struct profile_use *use = members[i].use;
        uint64_t in_tlb =
            tally_get(&profile->tallies, use->tally, METRIC_TLB(LEVEL_DTLB, TLB_MISSES));
        if (use->fetched_bytes > most && use->refetch < REFETCH_KINDS) {
            most = use->fetched_bytes;
            crossing->refetch = use->refetch;
        }
        if (in_tlb > most_in_tlb) {
            most_in_tlb = in_tlb;
            crossing->huge_pages = use->huge_pages;
        }
    }
}

static void add_crossing(struct crossings *crossings, const struct profile *profile,
                         const struct use_on_line *members, size_t count, uint32_t line_number) {
    struct crossing crossing = {.site = &profile->sites.items[members->use->site],
                                .object = &profile->objects.items[members->use->object],
                                .line_number = line_number};
    struct counts counts = {{0}};
    for (size_t i = 0; i < count; i++) {
        tally_add_to(&profile->tallies, members[i].use->tally, &counts);
        uint32_t tally = profile->sites.items[members[i].use->site].tally;
        crossing.site_accesses +=
            tally_get(&profile->tallies, tally, METRIC_CACHE(crossings->level, CACHE_ACCESSES));
        crossing.site_conflicts +=
            tally_get(&profile->tallies, tally, METRIC_CACHE(crossings->level, CACHE_CONFLICT));
        crossing.fetched_bytes += members[i].use->fetched_bytes;
        crossing.used_bytes += members[i].use->used_bytes;
    }
    crossing.tally = tally_append(&crossings->tallies, &counts);
    crossing.misses = counts.of[METRIC_CACHE(crossings->level, CACHE_MISSES)];
    find_pattern(&crossing, profile, members, count);
    follow_busiest(&crossing, profile, members, count);
    vector_push(&crossings->all, crossing);
}

static int most_misses_first(const void *left, const void *right) {
    const struct crossing *a = left, *b = right;
    if (a->misses != b->misses)
        return a->misses > b->misses ? -1 : 1;
    return a->tally < b->tally ? -1 : 1;
}

void crossings_build(struct crossings *crossings, const struct profile *profile) {
    *crossings = (struct crossings){.level = machine_first_data_level(&profile->machine)};
    if (crossings->level == CACHE_LEVELS)
        return;
    VECTOR(struct use_on_line) members = {0};
    vector_each (use, &profile->uses) {
        const struct profile_site *site = &profile->sites.items[use->site];
        uint64_t line = site->file ? (uint64_t)site->file << 32 | site->line : site->function;
        if (profile->objects.items[use->object].kind != DATA_CODE)
            vector_push(&members, (struct use_on_line){use, line});
    }
    vector_sort(&members, by_line_and_object);
    uint32_t line_number = 0;
    for (size_t start = 0, end; start < members.count; start = end) {
        const struct use_on_line *first = &members.items[start];
        for (end = start + 1; end < members.count && members.items[end].line == first->line &&
                              members.items[end].use->object == first->use->object;)
            end++;
        line_number += start > 0 && first[-1].line != first->line;
        add_crossing(crossings, profile, first, end - start, line_number);
    }
    vector_free(&members);
    vector_sort(&crossings->all, most_misses_first);
}

void crossings_free(struct crossings *crossings) {
    vector_free(&crossings->all);
    tally_store_free(&crossings->tallies);
}

size_t crossings_hot(const struct crossings *crossings, size_t limit) {
    const struct crossing *all = crossings->all.items;
    size_t count = 0;
    while (count < limit && count < crossings->all.count &&
           all[count].misses > (limit == SIZE_MAX ? 0 : all[0].misses / 1000))
        count++;
    return count;
}

uint64_t crossing_count(const struct crossings *crossings, const struct crossing *crossing,
                        enum metric metric) {
    return tally_get(&crossings->tallies, crossing->tally, metric);
}

static struct numeral main_class(const struct crossings *crossings,
                                 const struct crossing *crossing) {
    struct numeral text = {"-"};
    uint64_t most = 0;
    for (unsigned class = 0; crossing->misses && class < MISS_CLASSES; class ++) {
        uint64_t count =
            crossing_count(crossings, crossing, METRIC_CACHE(crossings->level, CACHE_COLD + class));
        if (count > most) {
            most = count;
            snprintf(text.text, sizeof text.text, "%s %.0f%%", miss_class_names[class],
                     100 * (double)count / (double)crossing->misses);
        }
    }
    return text;
}

struct crossing_text crossing_text(const struct profile *profile, const struct crossings *crossings,
                                   const struct crossing *crossing) {
    struct crossing_text text = {
        .class = main_class(crossings, crossing),
        .stride = {"-"},
        .used = text_percent(crossing->used_bytes, crossing->fetched_bytes),
        .object = profile_name(profile, crossing->object->name),
        .evictor = crossing->evictor ? profile_name(profile, crossing->evictor->name) : "-",
        .line = profile_site_line(profile, crossing->site),
    };
    if (crossing->evictor == crossing->object)
        text.evictor = "itself";
    if (crossing->stride)
        snprintf(text.stride.text, sizeof text.stride.text, "%s%.30s",
                 crossing->backwards ? "-" : "", text_count(crossing->stride).text);
    return text;
}
