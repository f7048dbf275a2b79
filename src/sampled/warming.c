#include "sampled/warming.h"

#include "base/number.h"
#include "sampled/touches.h"
#include "sampled/warmth.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    // The filters have this part of the lines of the level to be warmed, within these bounds.
    FILTER_PART = 4,
    FEWEST_TAGS = 256,
    MOST_TAGS = 4096,
    // A gap may take this many lookups for each of its lines, within these parts of the whole
    // start.
    LOOKUPS_PER_LINE = 3,
    FEWEST_LOOKUPS_IN_WHOLE = 1024,
    MOST_LOOKUPS_IN_WHOLE = 256,
    NEAR_IN_WHOLE = 128,
    NEAR_RATIO = 3, // each emptying is over so many times nearer to the window than the last
    // Far from the window, a block's rare runs *probe* with all of its touches. Those that meet no
    // new line in so many probes are left out again.
    QUIET_PROBES = 16,
};

// Each origin's lines have other tags, and other places in a filter.
static const uint64_t origin_distance = (1 << 30) + MOST_TAGS / 3;

struct line_filter {
    uint32_t emptyings; // the warming's count when it last was
    uint32_t epoch;     // a number for the time since then, that no other filter has had
    uint32_t tags[MOST_TAGS];
};

enum distance {
    FAR,
    NEAR,
    DISTANCES
};

// Its touches' offsets hold their origin's distance. The `active` ones come first.
struct warmed_block {
    struct touch *touches;
    uint32_t epoch;           // in which those of slot 0 were last made
    uint16_t count, variable; // all, and those of other slots
    uint16_t active;
    uint8_t probes;
};

struct warming {
    struct sim *sim;
    unsigned shift; // of the shortest line
    uint32_t tag_mask;
    uint64_t near, most_lookups;
    VECTOR(struct warmed_block) blocks; // by number
    VECTOR(struct thread_filters {
        struct line_filter *at;
    }) filters; // by thread; for each distance
    uint32_t processes;
    bool shares_memory;

    enum distance distance;
    uint32_t emptyings[DISTANCES], epochs;
    uint64_t emptied_at;            // instructions before the window
    uint64_t lookups, instructions; // of the warmed slices of this gap
    double lookup_rate;             // for each instruction, in the last gap
};

static uint64_t clamp(uint64_t value, uint64_t least, uint64_t most) {
    return number_min(number_max(value, least), most);
}

struct warming *warming_new(struct sim *sim, const struct machine *machine,
                            struct sampling_plan plan) {
    uint64_t line = machine->page;
    for (enum cache_level level = 0; level < CACHE_LEVELS; level++)
        if (machine_has_cache(machine, level))
            line = number_min(line, machine->caches[level].line);
    uint64_t lines = warmth_capacity(machine, warmth_level(machine));
    struct warming *warming = memory_new(1, sizeof *warming);
    *warming = (struct warming){
        sim,
        number_log2(line),
        (1u << number_log2(clamp(lines / FILTER_PART, FEWEST_TAGS, MOST_TAGS))) - 1,
        plan.whole / NEAR_IN_WHOLE + 1,
        clamp(LOOKUPS_PER_LINE * lines, plan.whole / FEWEST_LOOKUPS_IN_WHOLE,
              plan.whole / MOST_LOOKUPS_IN_WHOLE) +
            1,
        .emptyings = {1, 1}};
    return warming;
}

void warming_delete(struct warming *warming) {
    vector_each (block, &warming->blocks)
        free(block->touches);
    vector_each (filters, &warming->filters)
        free(filters->at);
    vector_free(&warming->blocks);
    vector_free(&warming->filters);
    free(warming);
}

static uint64_t distance_of(const struct warming *warming, enum origin origin) {
    return origin * origin_distance << warming->shift;
}

bool warming_define(struct warming *warming, const struct stream_block *block) {
    struct warmed_block *own = vector_reach(&warming->blocks, block->number);
    struct touch touches[MOST_TOUCHES];
    uint32_t count;
    if (!touches_list(block, warming->shift, touches, &count))
        return false;
    uint16_t variable = 0;
    for (struct touch *touch = touches; touch < touches + count; touch++) {
        touch->offset += distance_of(warming, touch->origin);
        variable = (uint16_t)(variable + (touch->slot != 0));
    }
    free(own->touches);
    *own = (struct warmed_block){memory_copy(touches, count, sizeof *touches),
                                 .count = (uint16_t)count, variable, variable};
    return true;
}

void warming_event(struct warming *warming, const struct stream_event *event) {
    if (event->kind == STREAM_THREAD_START) {
        warming->shares_memory |= event->process < warming->processes;
        warming->processes = (uint32_t)number_max(warming->processes, event->process + 1ull);
    }
    if (event->kind == STREAM_THREAD_END && event->thread < warming->filters.count) {
        free(warming->filters.items[event->thread].at);
        warming->filters.items[event->thread].at = NULL;
    }
}

static void end_gap(struct warming *warming, bool is_extra) {
    if (!is_extra)
        warming->lookup_rate = (double)warming->lookups / (double)warming->instructions;
    warming->lookups = warming->instructions = warming->emptied_at = 0;
    // A filter does not hear of other threads' stores.
    warming->emptyings[FAR] += warming->shares_memory;
}

bool warming_begin_slice(struct warming *warming, const struct schedule *schedule) {
    if (!schedule->is_in_gap) {
        if (warming->instructions)
            end_gap(warming, schedule->is_extra);
        return false;
    }
    double rate = warming->lookup_rate;
    if (warming->lookups > warming->most_lookups / 2)
        rate = fmax(rate, (double)warming->lookups / (double)warming->instructions);
    uint64_t to_window = schedule->further + schedule->left / 2; // from the slice's middle
    if ((double)to_window * rate > (double)warming->most_lookups)
        return false;
    warming->instructions += schedule->left;
    warming->distance = to_window > warming->near ? FAR : NEAR;
    if (warming->distance == NEAR &&
        (!warming->emptied_at || to_window * NEAR_RATIO < warming->emptied_at)) {
        warming->emptied_at = to_window;
        warming->emptyings[NEAR]++;
    }
    return true;
}

struct filter_pass {
    struct warming *warming;
    struct warmed_block *blocks;
    struct line_filter *filter;
    uint32_t thread, tag_mask;
    unsigned shift;
};

static struct filter_pass begin_pass(struct warming *warming, uint32_t thread) {
    struct thread_filters *filters = vector_reach(&warming->filters, thread);
    filters->at = filters->at ?: memory_new(DISTANCES, sizeof *filters->at);
    struct line_filter *filter = &filters->at[warming->distance];
    if (filter->emptyings != warming->emptyings[warming->distance]) {
        memset(filter->tags, 0xff, (warming->tag_mask + 1) * sizeof *filter->tags);
        filter->emptyings = warming->emptyings[warming->distance];
        filter->epoch = ++warming->epochs;
    }
    return (struct filter_pass){warming, warming->blocks.items, filter,
                                thread,  warming->tag_mask,     warming->shift};
}

OUTLINE void look_up(struct warming *warming, uint32_t thread, struct touch *touch, uint64_t tag) {
    warming->lookups++;
    touch->is_new |= warming->distance == FAR;
    sim_warm(warming->sim, thread, (tag << warming->shift) - distance_of(warming, touch->origin),
             touch->origin);
}

INLINE void make_touches(const struct filter_pass *pass, struct touch *touches, size_t count,
                         const uint64_t *record) {
    for (struct touch *touch = touches; touch < touches + count; touch++) {
        uint64_t tag = (record[touch->slot] + touch->offset) >> pass->shift;
        uint32_t *place = &pass->filter->tags[tag & pass->tag_mask];
        if (__builtin_expect(*place != (uint32_t)tag, 0)) {
            *place = (uint32_t)tag;
            look_up(pass->warming, pass->thread, touch, tag);
        }
    }
}

static void choose_active(struct warmed_block *block) {
    bool reviews = ++block->probes % QUIET_PROBES == 0;
    block->active = reviews ? 0 : block->active;
    for (struct touch *touch = block->touches + block->active;
         touch < block->touches + block->variable; touch++) {
        if (!touch->is_new)
            continue;
        struct touch moved = *touch;
        moved.is_new = !reviews;
        *touch = block->touches[block->active];
        block->touches[block->active++] = moved;
    }
}

OUTLINE void probe(struct warming *warming, uint32_t thread, struct warmed_block *block,
                   const uint64_t *record) {
    struct filter_pass pass = begin_pass(warming, thread);
    make_touches(&pass, block->touches, block->count, record);
    choose_active(block);
}

INLINE void touch_far(void *context, uint64_t number, const uint64_t *record, bool is_rare) {
    const struct filter_pass *pass = context;
    struct warmed_block *block = &pass->blocks[number];
    if (is_rare)
        probe(pass->warming, pass->thread, block, record);
    else
        make_touches(pass, block->touches, block->active, record);
}

INLINE void touch_near(void *context, uint64_t number, const uint64_t *record, bool is_rare) {
    (void)is_rare;
    const struct filter_pass *pass = context;
    struct warmed_block *block = &pass->blocks[number];
    uint16_t count = block->epoch == pass->filter->epoch ? block->variable : block->count;
    block->epoch = pass->filter->epoch;
    make_touches(pass, block->touches, count, record);
}

const uint64_t *warming_pass(struct warming *warming, uint32_t thread, struct run_counter *counter,
                             const uint64_t *words, const uint64_t *end, uint64_t *left) {
    struct filter_pass pass = begin_pass(warming, thread);
    return warming->distance == FAR
               ? run_counter_visit(counter, words, end, left, touch_far, &pass)
               : run_counter_visit(counter, words, end, left, touch_near, &pass);
}

static void touch_range(const struct filter_pass *pass, uint64_t address, uint64_t size,
                        enum origin origin) {
    struct touch touch = {distance_of(pass->warming, origin), .origin = (uint8_t)origin};
    uint64_t line = 1ull << pass->shift, end = address % line + size;
    for (uint64_t done = 0; done < end; done += line)
        make_touches(pass, &touch, 1, &(uint64_t){address + done});
}

void warming_step(struct warming *warming, uint32_t thread, const struct stream_step *step) {
    struct filter_pass pass = begin_pass(warming, thread);
    if (step->length)
        touch_range(&pass, step->site.address, step->length, ORIGIN_FETCH);
    uint64_t repeats = step->repeated ? step->repeats : 1;
    uint64_t in_line = (1ull << pass.shift) / number_max(1, (uint64_t)llabs(step->stride));
    for (uint64_t done = 0; done < repeats; done += number_max(1, in_line))
        for (uint32_t i = 0; i < step->access_count; i++) {
            const struct access *access = &step->accesses[i];
            if (access->kind <= ACCESS_STORE)
                touch_range(&pass, access->address + done * (uint64_t)step->stride, access->size,
                            access->kind == ACCESS_STORE ? ORIGIN_WRITE : ORIGIN_READ);
        }
}
