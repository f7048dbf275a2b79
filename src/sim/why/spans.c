#include "sim/why/spans.h"

enum {
    BLOCK_GAP = 32, // an allocator's header and padding
    RECENT_SPANS = 1024,
};

// Indices plus one. A merge may have given one to another span.
struct span_guesses {
    size_t latest, longest;
};

struct span_log {
    VECTOR(struct sim_span) spans;
    VECTOR(struct span_guesses) guesses; // by object
    size_t recent[RECENT_SPANS]; // by a block's address, as allocators reuse the latest freed
    uint64_t gap;                // spans of one object that are this close become one
    size_t merge_at;
};

struct span_log *span_log_new(void) {
    struct span_log *log = memory_new(1, sizeof *log);
    log->gap = BLOCK_GAP;
    log->merge_at = 2 * (size_t)SIM_MOST_SPANS;
    return log;
}

static bool absorb(struct span_log *log, size_t number, struct sim_span more) {
    if (!number || number > log->spans.count)
        return false;
    struct sim_span *span = &log->spans.items[number - 1];
    if (span->object != more.object ||
        (more.start > span->end && more.start - span->end > log->gap) ||
        (span->start > more.end && span->start - more.end > log->gap))
        return false;
    span->start = more.start < span->start ? more.start : span->start;
    span->end = more.end > span->end ? more.end : span->end;
    return true;
}

static int by_object_and_start(const void *left, const void *right) {
    const struct sim_span *a = left, *b = right;
    if (a->object != b->object)
        return a->object < b->object ? -1 : 1;
    return (a->start > b->start) - (a->start < b->start);
}

static uint64_t span_length(const struct span_log *log, size_t number) {
    return log->spans.items[number - 1].end - log->spans.items[number - 1].start;
}

// The spans are in order. Gives how many are left beyond each object's first.
static size_t join_neighbours(struct span_log *log) {
    size_t count = log->spans.count, further = 0;
    log->spans.count = 0;
    for (size_t i = 0; i < count; i++) {
        struct sim_span span = log->spans.items[i];
        size_t *longest = &log->guesses.items[span.object].longest;
        bool is_first = !i || log->spans.items[log->spans.count - 1].object != span.object;
        if (!absorb(log, log->spans.count, span)) {
            log->spans.items[log->spans.count++] = span;
            further += !is_first;
        }
        if (is_first || span_length(log, log->spans.count) > span_length(log, *longest))
            *longest = log->spans.count;
    }
    return further;
}

static void merge(struct span_log *log) {
    vector_sort(&log->spans, by_object_and_start);
    while (join_neighbours(log) > SIM_MOST_SPANS)
        log->gap *= 2;
    log->merge_at = 2 * (log->spans.count > SIM_MOST_SPANS ? log->spans.count : SIM_MOST_SPANS);
}

void span_log_add(struct span_log *log, struct sim_span span) {
    struct span_guesses *guesses = vector_reach(&log->guesses, span.object);
    size_t *recent = &log->recent[(span.start / 16 + 37 * (uint64_t)span.object) % RECENT_SPANS];
    if (span.start >= span.end || absorb(log, guesses->longest, span) || absorb(log, *recent, span))
        return;
    if (!absorb(log, guesses->latest, span)) {
        vector_push(&log->spans, span);
        guesses->latest = log->spans.count;
    }
    *recent = guesses->latest;
    if (log->spans.count >= log->merge_at)
        merge(log);
}

void span_log_finish(struct span_log *log, struct sim_result *result) {
    merge(log);
    vector_each (span, &log->spans)
        vector_push(&result->spans, *span);
    vector_free(&log->spans);
    vector_free(&log->guesses);
    free(log);
}
