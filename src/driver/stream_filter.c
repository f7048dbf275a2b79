#include "driver/stream_filter.h"

#include "base/ranges.h"
#include "sim/stream/expander.h"

struct stream_filter {
    struct expander expander;
    struct stream_sink *next;
    unsigned ignored;
    bool knows_stacks;
    VECTOR(uint32_t) process_of;  // by thread
    VECTOR(struct ranges) stacks; // by process
    VECTOR(struct access) kept;
};

static struct ranges *stacks_of(struct stream_filter *filter, uint32_t thread) {
    uint32_t process = *vector_reach(&filter->process_of, thread);
    return vector_reach(&filter->stacks, process);
}

static void follow_stacks(struct stream_filter *filter, const struct stream_event *event) {
    if (event->kind == STREAM_THREAD_START) {
        *vector_reach(&filter->process_of, event->thread) = event->process;
        if (event->process >= filter->stacks.count) {
            struct ranges inherited = ranges_copy(stacks_of(filter, event->parent));
            *stacks_of(filter, event->thread) = inherited;
        }
    } else if (event->kind == STREAM_EXEC) {
        ranges_set(stacks_of(filter, event->thread), 0, UINT64_MAX, 0);
    } else if (event->kind == STREAM_UNMAP || event->kind == STREAM_OBJECT) {
        ranges_set(stacks_of(filter, event->thread), event->start,
                   range_end(event->start, event->length),
                   event->kind == STREAM_OBJECT && event->object == OBJECT_STACK);
    }
}

static void on_event(struct stream_sink *sink, const struct stream_event *event) {
    struct stream_filter *filter = (struct stream_filter *)sink;
    expander_follow_region(&filter->expander, event);
    follow_stacks(filter, event);
    filter->next->event(filter->next, event);
}

static bool is_on_stack(struct stream_filter *filter, uint32_t thread, uint64_t address) {
    return filter->knows_stacks ? ranges_find(stacks_of(filter, thread), address) != NULL
                                : address > UINT32_MAX;
}

static void on_step(struct stream_sink *sink, uint32_t thread, const struct stream_step *step) {
    struct stream_filter *filter = (struct stream_filter *)sink;
    if (filter->ignored & IGNORE_OUTSIDE && !expander_counts(&filter->expander, thread))
        return;
    filter->kept.count = 0;
    for (uint32_t i = 0; i < step->access_count; i++) {
        struct access access = step->accesses[i];
        if (access.kind <= ACCESS_STORE && filter->ignored & IGNORE_SIZE)
            access.size = 1;
        if (access.kind > ACCESS_STORE || !(filter->ignored & IGNORE_STACK) ||
            !is_on_stack(filter, thread, access.address))
            vector_push(&filter->kept, access);
    }
    struct stream_step rest = *step;
    rest.accesses = filter->kept.items;
    rest.access_count = (uint32_t)filter->kept.count;
    filter->next->step(filter->next, thread, &rest);
}

struct stream_filter *stream_filter_new(unsigned ignored, bool knows_stacks,
                                        struct stream_sink *next) {
    struct stream_filter *filter = memory_new(1, sizeof *filter);
    expander_open(&filter->expander, on_event, on_step);
    filter->next = next;
    filter->ignored = ignored;
    filter->knows_stacks = knows_stacks;
    return filter;
}

void stream_filter_delete(struct stream_filter *filter) {
    if (!filter)
        return;
    expander_close(&filter->expander);
    vector_each (stacks, &filter->stacks)
        ranges_free(stacks);
    vector_free(&filter->stacks);
    vector_free(&filter->process_of);
    vector_free(&filter->kept);
    free(filter);
}

struct stream_sink *stream_filter_sink(struct stream_filter *filter) {
    return &filter->expander.sink;
}
