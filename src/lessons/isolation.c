#include "lessons/isolation.h"

#include "sim/stream/expander.h"

struct stack {
    uint64_t start, length;
};

struct isolation {
    struct expander expander;
    struct stream_sink expanding; // the expander's own functions
    struct stream_sink *next;
    bool data_only;
    bool open; // everything passes from now on
    VECTOR(struct stack) stacks;
    VECTOR(struct access) kept; // of the current step
};

static bool is_in_stack(const struct isolation *isolation, uint64_t address) {
    vector_each (stack, &isolation->stacks)
        if (address - stack->start < stack->length)
            return true;
    return false;
}

static void pass_data(struct isolation *isolation, uint32_t thread, struct stream_step step) {
    isolation->kept.count = 0;
    for (uint32_t i = 0; i < step.access_count; i++)
        if (!is_in_stack(isolation, step.accesses[i].address))
            vector_push(&isolation->kept, step.accesses[i]);
    step.length = 0;
    step.accesses = isolation->kept.items;
    step.access_count = (uint32_t)isolation->kept.count;
    if (step.access_count)
        isolation->next->step(isolation->next, thread, &step);
}

static void on_step(struct stream_sink *sink, uint32_t thread, const struct stream_step *step) {
    struct isolation *isolation = (struct isolation *)sink;
    if (isolation->open)
        isolation->next->step(isolation->next, thread, step);
    else if (expander_counts(&isolation->expander, thread))
        pass_data(isolation, thread, *step);
}

// The model hears of no region, since a later sink may reorder the work in it.
static void on_event(struct stream_sink *sink, const struct stream_event *event) {
    struct isolation *isolation = (struct isolation *)sink;
    enum stream_event_kind kind = event->kind;
    expander_follow_region(&isolation->expander, event);
    isolation->open |= kind == STREAM_REGION_ENTER && !isolation->data_only;
    if (kind == STREAM_OBJECT && event->object == OBJECT_STACK)
        vector_push(&isolation->stacks, (struct stack){event->start, event->length});
    if (kind != STREAM_REGION && kind != STREAM_REGION_ENTER && kind != STREAM_REGION_LEAVE)
        isolation->next->event(isolation->next, event);
}

static void on_define(struct stream_sink *sink, const struct stream_block *block) {
    struct isolation *isolation = (struct isolation *)sink;
    isolation->expanding.define(sink, block);
    isolation->next->define(isolation->next, block);
}

static void on_forget(struct stream_sink *sink, uint32_t number) {
    struct isolation *isolation = (struct isolation *)sink;
    isolation->expanding.forget(sink, number);
    isolation->next->forget(isolation->next, number);
}

static const uint64_t *on_records(struct stream_sink *sink, uint32_t thread, const uint64_t *words,
                                  const uint64_t *end) {
    struct isolation *isolation = (struct isolation *)sink;
    return isolation->open ? isolation->next->records(isolation->next, thread, words, end)
                           : isolation->expanding.records(sink, thread, words, end);
}

struct stream_sink *isolation_new(struct stream_sink *next, bool data_only) {
    struct isolation *isolation = memory_new(1, sizeof *isolation);
    struct stream_sink *sink = &isolation->expander.sink;
    expander_open(&isolation->expander, on_event, on_step);
    isolation->expanding = *sink;
    sink->define = on_define;
    sink->forget = on_forget;
    sink->records = on_records;
    isolation->next = next;
    isolation->data_only = data_only;
    return sink;
}

void isolation_delete(struct stream_sink *sink) {
    struct isolation *isolation = (struct isolation *)sink;
    vector_free(&isolation->stacks);
    vector_free(&isolation->kept);
    expander_close(&isolation->expander);
    free(isolation);
}
