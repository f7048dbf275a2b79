// The place in the code that a finding is about, in the user's terms.
#include "base/text.h"
#include "profile/findings/writing.h"
#include "profile/views/own_callers.h"
#include "symbols/symbols.h"

enum {
    MOST_CALLERS_NAMED = 2,
    SMALLEST_CALLER = 100, // of a function's misses
};

struct weighed_caller {
    struct own_line line;
    uint64_t weight;
};

typedef VECTOR(struct weighed_caller) caller_list;

static int heaviest_first(const void *left, const void *right) {
    const struct weighed_caller *a = left, *b = right;
    if (a->weight != b->weight)
        return a->weight > b->weight ? -1 : 1;
    if (a->line.file != b->line.file)
        return a->line.file < b->line.file ? -1 : 1;
    return a->line.line < b->line.line ? -1 : 1;
}

// Stacks are kept by function and not by object, so any caller that matters may be the one.
static caller_list callers_of(const struct profile *profile, uint32_t function) {
    caller_list callers = {0};
    struct own_line *lines = own_lines_of_frames(profile);
    struct map known = {0};
    uint64_t total = 0;
    for (size_t i = 1; i < profile->frames.count; i++) {
        const struct profile_frame *frame = &profile->frames.items[i];
        if (profile->sites.items[frame->site].function != function)
            continue;
        uint64_t key = (uint64_t)lines[i].file << 32 | lines[i].line;
        if (!map_get(&known, key))
            map_set(&known, key, callers.count + 1);
        struct weighed_caller *caller = vector_reach(&callers, map_get(&known, key) - 1);
        uint64_t weight = tally_get(&profile->tallies, frame->tally, profile_main_count(profile));
        if (weight >= caller->weight)
            caller->line = lines[i];
        caller->weight += weight;
        total += weight;
    }
    vector_sort(&callers, heaviest_first);
    while (callers.count && callers.items[callers.count - 1].weight <= total / SMALLEST_CALLER)
        callers.count--;
    map_free(&known);
    free(lines);
    return callers;
}

static void write_function(FILE *out, const char *name) {
    char *shorter = symbol_shorten(name, 0);
    fputs(shorter, out);
    free(shorter);
}

static void write_line(FILE *out, const struct profile *profile, struct own_line line) {
    char *text = own_line_text(profile, line);
    fputs(text, out);
    free(text);
}

static void write_own_line(FILE *out, const struct profile *profile, struct own_line line,
                           bool as_subject) {
    write_line(out, profile, line);
    if (!line.library)
        return;
    fputs(as_subject ? ", in " : " (in ", out);
    write_function(out, profile_name(profile, line.library));
    putc(as_subject ? ',' : ')', out);
}

static void write_callers(FILE *out, const struct profile *profile, const caller_list *callers) {
    size_t named = 0;
    while (named < callers->count && named < MOST_CALLERS_NAMED && callers->items[named].line.file)
        named++;
    for (size_t i = 0; i < named; i++) {
        fputs(i == 0 ? " (called from " : i + 1 < callers->count ? ", " : " and ", out);
        write_line(out, profile, callers->items[i].line);
    }
    if (named)
        fputs(named < callers->count ? " and elsewhere)" : ")", out);
}

char *place_text(const struct profile *profile, const struct profile_site *site, bool as_subject) {
    struct draft draft;
    draft_begin(&draft);
    struct own_line own = profile_own_line(profile, site);
    caller_list callers = own.file ? (caller_list){0} : callers_of(profile, site->function);
    if (callers.count == 1)
        own = callers.items->line;
    if (own.file) {
        write_own_line(draft.out, profile, own, as_subject);
    } else {
        write_function(draft.out,
                       profile_function_label(profile, profile_function_of(profile, site)));
        write_callers(draft.out, profile, &callers);
    }
    vector_free(&callers);
    fclose(draft.out);
    return draft.text;
}

void write_place(FILE *out, const struct profile *profile, const struct profile_site *site) {
    char *text = place_text(profile, site, false);
    fputs(text, out);
    free(text);
}

void write_subject(FILE *out, const struct profile *profile, const struct profile_site *site) {
    char *text = place_text(profile, site, true);
    fputs(text, out);
    free(text);
}

static bool has_own_lines(const struct profile *profile) {
    vector_each (site, &profile->sites)
        if (profile_own_line(profile, site).file)
            return true;
    return false;
}

void write_caller_hint(FILE *out, const struct profile *profile, const struct profile_site *site) {
    if (profile->frames.count > 1 || !profile_site_is_in_library(profile, site) ||
        !has_own_lines(profile))
        return;
    fputs(" Simulate with -g to name the line of yours that leads to ", out);
    write_function(out, profile_function_label(profile, profile_function_of(profile, site)));
    putc('.', out);
}
