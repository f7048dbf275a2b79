// Findings about how a line walks an object: conflicts, large strides, poor use of cache lines and
// TLB reach. A pattern is reported for a line that has a twentieth of all the misses in it.
#include "base/number.h"
#include "profile/crossing.h"
#include "profile/findings/writing.h"

enum {
    SMALLEST_SHARE = 20
};

#define DTLB_MISSES METRIC_TLB(LEVEL_DTLB, TLB_MISSES)

struct search {
    const struct profile *profile;
    struct crossings crossings;
    enum cache_level level; // that conflicts are sought in; for the rest, the first data cache
};

struct pattern {
    const char *kind;
    bool of_tlb;
    // How many of the crossing's misses show the pattern.
    uint64_t (*score)(const struct search *search, const struct crossing *crossing);
    // What follows "LINE has N misses on OBJECT."
    void (*explain)(FILE *out, const struct search *search, const struct crossing *crossing);
};

static uint64_t count_of(const struct search *search, const struct crossing *crossing,
                         enum cache_level level, enum cache_metric which) {
    return crossing_count(&search->crossings, crossing, METRIC_CACHE(level, which));
}

static bool is_mostly(const struct search *search, const struct crossing *crossing,
                      enum cache_level level, enum cache_metric class) {
    return 2 * count_of(search, crossing, level, class) >
           count_of(search, crossing, level, CACHE_MISSES);
}

static const struct machine_cache *cache_of(const struct search *search) {
    return &search->profile->machine.caches[search->level];
}

static uint64_t score_conflicts(const struct search *search, const struct crossing *crossing) {
    enum cache_level first = search->crossings.level;
    if (!is_mostly(search, crossing, search->level, CACHE_CONFLICT) ||
        (search->level != first && is_mostly(search, crossing, first, CACHE_CONFLICT)))
        return 0;
    return count_of(search, crossing, search->level, CACHE_CONFLICT);
}

// Conflicts and sharing also leave lines unused, but have their own cures.
static bool wastes_lines(const struct search *search, const struct crossing *crossing) {
    return crossing->fetched_bytes && 2 * crossing->used_bytes <= crossing->fetched_bytes &&
           !is_mostly(search, crossing, search->level, CACHE_CONFLICT) &&
           !is_mostly(search, crossing, search->level, CACHE_COHERENCE);
}

static uint64_t score_stride(const struct search *search, const struct crossing *crossing) {
    bool large = crossing->stride > cache_of(search)->line;
    return large && wastes_lines(search, crossing) ? crossing->misses : 0;
}

static uint64_t score_waste(const struct search *search, const struct crossing *crossing) {
    bool large = crossing->stride > cache_of(search)->line;
    return !large && wastes_lines(search, crossing) ? crossing->misses : 0;
}

// A walk in order misses the TLB once a page. This asks for four times that.
static uint64_t score_tlb(const struct search *search, const struct crossing *crossing) {
    uint64_t misses = crossing_count(&search->crossings, crossing, DTLB_MISSES);
    uint64_t lines_in_page = search->profile->machine.page / cache_of(search)->line;
    uint64_t accesses = search->profile->totals.of[METRIC_TLB(LEVEL_DTLB, TLB_ACCESSES)];
    return misses * lines_in_page > 4 * crossing->misses && misses >= accesses / 1000 ? misses : 0;
}

static uint64_t sets_reached(const struct machine_cache *cache, uint64_t stride) {
    uint64_t sets = machine_cache_sets(cache), way = sets * cache->line;
    uint64_t step = number_gcd(way, stride);
    return stride && step > cache->line ? way / step : sets;
}

// Says whether the stride leaves sets out, and so whether it wrote anything.
static bool write_reach(FILE *out, const struct search *search, const struct crossing *crossing) {
    const struct machine_cache *cache = cache_of(search);
    uint64_t reached = sets_reached(cache, crossing->stride);
    if (reached == machine_cache_sets(cache))
        return false;
    fprintf(out, " Its stride of %s bytes reaches %s of the %s sets",
            text_count(crossing->stride).text, text_count(reached).text,
            text_count(machine_cache_sets(cache)).text);
    return true;
}

static void explain_conflicts(FILE *out, const struct search *search,
                              const struct crossing *crossing) {
    const struct machine_cache *cache = cache_of(search);
    const struct profile_object *evictor =
        search->level == search->crossings.level ? crossing->evictor : NULL;
    bool by_another = evictor && evictor != crossing->object;
    bool striding = write_reach(out, search, crossing);
    if (striding)
        fputs(by_another ? "." : ", so it evicts itself.", out);
    if (by_another) {
        fputs(" It is most often evicted by ", out);
        write_object(out, search->profile, evictor);
        putc('.', out);
    } else if (evictor && !striding) {
        fputs(" It evicts itself.", out);
    }
    if (striding)
        fprintf(out,
                " Padding each row or element by %u bytes would spread it over the sets; so would "
                "walking it in order.",
                cache->line);
    else
        fprintf(out,
                " Addresses a multiple of %s bytes apart share a set of %u ways; padding between "
                "the arrays or rows would separate them.",
                text_count((uint64_t)machine_cache_sets(cache) * cache->line).text,
                machine_cache_ways(cache));
}

static void explain_stride(FILE *out, const struct search *search,
                           const struct crossing *crossing) {
    bool crowded = write_reach(out, search, crossing);
    if (!crowded)
        fprintf(out, " Its stride is %s bytes", text_count(crossing->stride).text);
    fprintf(out,
            ", and %s of each line is used before it leaves. Walk it in the order in which it is "
            "stored, or in tiles, or store the fields that are used together.",
            text_percent(crossing->used_bytes, crossing->fetched_bytes).text);
}

static void explain_waste(FILE *out, const struct search *search, const struct crossing *crossing) {
    fprintf(out, " Only %s of each %u-byte line is used before it leaves",
            text_percent(crossing->used_bytes, crossing->fetched_bytes).text,
            cache_of(search)->line);
    if (crossing->stride)
        fprintf(out,
                ", at a stride of %s bytes. Store the fields that are used together, apart "
                "from the rest.",
                text_count(crossing->stride).text);
    else
        fputs(", with no regular stride. Pack it tighter, or visit neighbours together.", out);
}

static void explain_tlb(FILE *out, const struct search *search, const struct crossing *crossing) {
    const struct machine *machine = &search->profile->machine;
    uint32_t entries = machine->tlbs[LEVEL_DTLB].entries;
    fprintf(out, " The TLB's %u entries reach %s", entries,
            number_format_size(entries * machine->page).text);
    if (crossing->stride)
        fprintf(out, ", and the stride is %s bytes", text_count(crossing->stride).text);
    fprintf(out, ". Work on fewer pages at a time%s.",
            machine->page < 2 << 20 ? ", or use 2M pages" : "");
}

static const struct pattern conflicts = {"Conflicts", false, score_conflicts, explain_conflicts};
static const struct pattern others[] = {
    {"Large stride", false, score_stride, explain_stride},
    {"Poor use of lines", false, score_waste, explain_waste},
    {"TLB reach", true, score_tlb, explain_tlb},
};

// The crossings of one source line that show a pattern.
struct suspect {
    const struct crossing *worst;
    uint64_t worst_score, score;
    size_t objects;
};

static int worst_first(const void *left, const void *right) {
    const struct suspect *a = left, *b = right;
    if (a->score != b->score)
        return a->score > b->score ? -1 : 1;
    return (a->worst > b->worst) - (a->worst < b->worst);
}

static struct suspect *rank_suspects(const struct search *search, const struct pattern *pattern) {
    struct suspect *suspects = memory_new(search->crossings.all.count, sizeof *suspects);
    vector_each (crossing, &search->crossings.all) {
        uint64_t score = pattern->score(search, crossing);
        if (!score || is_in_loader(search->profile, crossing->site))
            continue;
        struct suspect *suspect = &suspects[crossing->line_number];
        suspect->score += score;
        suspect->objects++;
        if (score > suspect->worst_score) {
            suspect->worst = crossing;
            suspect->worst_score = score;
        }
    }
    qsort(suspects, search->crossings.all.count, sizeof *suspects, worst_first);
    return suspects;
}

static enum metric metric_of(const struct search *search, const struct pattern *pattern) {
    return pattern->of_tlb ? DTLB_MISSES : METRIC_CACHE(search->level, CACHE_MISSES);
}

static void write_suspect(FILE *out, const struct search *search, const struct pattern *pattern,
                          const struct suspect *suspect) {
    const struct profile *profile = search->profile;
    const char *level = pattern->of_tlb ? "dtlb" : cache_level_names[search->level];
    write_place(out, profile, suspect->worst->site);
    fprintf(out, " has %s %smisses in %s on ", text_count(suspect->worst_score).text,
            pattern == &conflicts ? "conflict " : "", level);
    write_object(out, profile, suspect->worst->object);
    bool alone = suspect->score - suspect->worst_score <= suspect->score / SMALLEST_SHARE;
    if (!alone)
        fprintf(out, ", and %s on %zu other object%s",
                text_count(suspect->score - suspect->worst_score).text, suspect->objects - 1,
                suspect->objects > 2 ? "s" : "");
    fprintf(out, ", which is %s of all %s misses.",
            text_percent(alone ? suspect->worst_score : suspect->score,
                         profile->totals.of[metric_of(search, pattern)])
                .text,
            level);
    pattern->explain(out, search, suspect->worst);
}

static void seek(struct findings *findings, const struct search *search,
                 const struct pattern *pattern) {
    uint64_t total = search->profile->totals.of[metric_of(search, pattern)];
    struct suspect *suspects = rank_suspects(search, pattern);
    for (size_t i = 0; i < MOST_OF_A_KIND && i < search->crossings.all.count; i++) {
        if (suspects[i].score < FEWEST_EVENTS || suspects[i].score < total / SMALLEST_SHARE)
            break;
        struct draft draft;
        draft_begin(&draft);
        write_suspect(draft.out, search, pattern, &suspects[i]);
        draft_finish(&draft, findings, pattern->kind);
    }
    free(suspects);
}

void findings_add_patterns(struct findings *findings, const struct profile *profile) {
    struct search search = {.profile = profile};
    crossings_build(&search.crossings, profile);
    for (search.level = search.crossings.level; search.level != CACHE_LEVELS;
         search.level = machine_level_below(&profile->machine, search.level))
        seek(findings, &search, &conflicts);
    search.level = search.crossings.level;
    for (size_t i = 0; search.level != CACHE_LEVELS && i < COUNT_OF(others); i++)
        seek(findings, &search, &others[i]);
    crossings_free(&search.crossings);
}
