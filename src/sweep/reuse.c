// Bennett and Kruskal's method. Every lookup takes the next tick of a clock, and a line's latest
// tick is marked. The distance is then the number of marks after the line's previous one, which a
// Fenwick tree counts in O(log n). When the clock runs out, the marks are renumbered without gaps,
// so memory follows the number of lines and not the length of the run.
#include "sweep/reuse.h"

#include "base/map.h"
#include "sim/stream/expander.h"

enum {
    LEAST_WORDS = 64,
    NEAR_WORDS = 8, // so few words of marks are quicker counted one by one
};

// One thread's order of use.
struct reuse_history {
    struct map ticks; // line to its latest tick plus one
    uint64_t latest;  // the line of the latest tick
    uint64_t now;     // the next tick
    size_t words;
    uint64_t *marks; // a bit for each tick
    uint64_t *tree;  // the number of marks in each word before the one that holds `now`
};

struct reuse {
    struct expander expander;
    unsigned line_shift;
    VECTOR(struct reuse_history) histories; // by thread
    uint64_t first_uses;
    VECTOR(uint64_t) distances; // how often each occurred
};

static uint64_t bits_set(uint64_t word) {
    return (uint64_t)__builtin_popcountll(word);
}

static void tree_add(struct reuse_history *history, size_t word, uint64_t change) {
    for (size_t i = word + 1; i <= history->words; i += i & -i)
        history->tree[i] += change;
}

// The number of marks at ticks before this one.
static uint64_t marks_before(const struct reuse_history *history, uint64_t tick) {
    uint64_t sum = bits_set(history->marks[tick / 64] & ((UINT64_C(1) << tick % 64) - 1));
    for (size_t i = tick / 64; i; i -= i & -i)
        sum += history->tree[i];
    return sum;
}

static uint64_t marks_after(const struct reuse_history *history, uint64_t tick) {
    size_t word = tick / 64, last = history->now / 64;
    if (last - word > NEAR_WORDS)
        return history->ticks.count - marks_before(history, tick) - 1;
    uint64_t sum = bits_set(history->marks[word] >> tick % 64) - 1;
    while (++word <= last)
        sum += bits_set(history->marks[word]);
    return sum;
}

static void mark_now(struct reuse_history *history) {
    size_t word = history->now / 64;
    history->marks[word] |= UINT64_C(1) << history->now % 64;
    if (++history->now % 64 == 0)
        tree_add(history, word, bits_set(history->marks[word]));
}

static void unmark(struct reuse_history *history, uint64_t tick) {
    history->marks[tick / 64] &= ~(UINT64_C(1) << tick % 64);
    if (tick / 64 < history->now / 64)
        tree_add(history, tick / 64, UINT64_MAX);
}

// Leaves seven eighths of the clock free, so that renumbering is rare.
static void renumber(struct reuse_history *history) {
    map_each (entry, &history->ticks)
        entry->value = marks_before(history, entry->value - 1) + 1;
    free(history->marks);
    free(history->tree);
    history->words = history->ticks.count / 8 + LEAST_WORDS;
    history->marks = memory_new(history->words, sizeof *history->marks);
    history->tree = memory_new(history->words + 1, sizeof *history->tree);
    for (history->now = 0; history->now < history->ticks.count;)
        mark_now(history);
}

static void look_up(struct reuse *reuse, struct reuse_history *history, uint64_t line,
                    bool counts) {
    if (history->now && line == history->latest) {
        reuse->distances.items[0] += counts;
        return;
    }
    if (history->now == 64 * history->words)
        renumber(history);
    uint64_t known = map_get(&history->ticks, line);
    if (known) {
        if (counts)
            ++*vector_reach(&reuse->distances, marks_after(history, known - 1));
        unmark(history, known - 1);
    } else {
        reuse->first_uses += counts;
    }
    mark_now(history);
    map_set(&history->ticks, line, history->now);
    history->latest = line;
}

static void on_step(struct stream_sink *sink, uint32_t thread, const struct stream_step *step) {
    if (!step->access_count)
        return;
    struct reuse *reuse = (struct reuse *)sink;
    struct reuse_history *history = vector_reach(&reuse->histories, thread);
    bool counts = expander_counts(&reuse->expander, thread);
    uint64_t repeats = step->repeated ? step->repeats : 1;
    for (uint64_t shift = 0; repeats--; shift += (uint64_t)step->stride)
        for (uint32_t i = 0; i < step->access_count; i++) {
            const struct access *access = &step->accesses[i];
            if (access->kind != ACCESS_LOAD && access->kind != ACCESS_STORE)
                continue;
            uint64_t start = access->address + shift, line = start >> reuse->line_shift;
            uint64_t offset = start - (line << reuse->line_shift);
            for (uint64_t n = 0; n <= (offset + access->size - 1) >> reuse->line_shift; n++)
                look_up(reuse, history, line + n, counts);
        }
}

static void history_clear(struct reuse_history *history) {
    map_free(&history->ticks);
    free(history->marks);
    free(history->tree);
    *history = (struct reuse_history){0};
}

static void on_event(struct stream_sink *sink, const struct stream_event *event) {
    struct reuse *reuse = (struct reuse *)sink;
    expander_follow_region(&reuse->expander, event);
    if (event->kind == STREAM_THREAD_END && event->thread < reuse->histories.count)
        history_clear(&reuse->histories.items[event->thread]);
}

struct reuse *reuse_new(uint32_t line) {
    struct reuse *reuse = memory_new(1, sizeof *reuse);
    expander_open(&reuse->expander, on_event, on_step);
    reuse->line_shift = (unsigned)__builtin_ctz(line);
    vector_push(&reuse->distances, 0);
    return reuse;
}

void reuse_delete(struct reuse *reuse) {
    vector_each (history, &reuse->histories)
        history_clear(history);
    vector_free(&reuse->histories);
    vector_free(&reuse->distances);
    expander_close(&reuse->expander);
    free(reuse);
}

struct stream_sink *reuse_sink(struct reuse *reuse) {
    return &reuse->expander.sink;
}

uint64_t reuse_lookups(const struct reuse *reuse) {
    return reuse_misses(reuse, 0);
}

uint64_t reuse_misses(const struct reuse *reuse, uint64_t lines) {
    uint64_t misses = reuse->first_uses;
    for (uint64_t distance = lines; distance < reuse->distances.count; distance++)
        misses += reuse->distances.items[distance];
    return misses;
}

uint64_t reuse_lines_needed(const struct reuse *reuse) {
    return reuse->distances.count;
}
