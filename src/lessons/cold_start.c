#include "lessons/cold_start.h"

#include "sim/stream/expander.h"

struct cold_start {
    struct expander expander;     // knows the lengths of the records that are dropped
    struct stream_sink expanding; // its own functions
    struct stream_sink *next;
    bool started;
};

static void on_step(struct stream_sink *sink, uint32_t thread, const struct stream_step *step) {
    struct cold_start *gate = (struct cold_start *)sink;
    if (gate->started)
        gate->next->step(gate->next, thread, step);
}

// The model hears of no region, since a later sink may reorder the work in it.
static void on_event(struct stream_sink *sink, const struct stream_event *event) {
    struct cold_start *gate = (struct cold_start *)sink;
    if (event->kind == STREAM_REGION_ENTER)
        gate->started = true;
    else if (event->kind != STREAM_REGION && event->kind != STREAM_REGION_LEAVE)
        gate->next->event(gate->next, event);
}

static void on_define(struct stream_sink *sink, const struct stream_block *block) {
    struct cold_start *gate = (struct cold_start *)sink;
    gate->expanding.define(sink, block);
    gate->next->define(gate->next, block);
}

static void on_forget(struct stream_sink *sink, uint32_t number) {
    struct cold_start *gate = (struct cold_start *)sink;
    gate->expanding.forget(sink, number);
    gate->next->forget(gate->next, number);
}

static const uint64_t *on_records(struct stream_sink *sink, uint32_t thread, const uint64_t *words,
                                  const uint64_t *end) {
    struct cold_start *gate = (struct cold_start *)sink;
    return gate->started ? gate->next->records(gate->next, thread, words, end)
                         : gate->expanding.records(sink, thread, words, end);
}

struct stream_sink *cold_start_new(struct stream_sink *next) {
    struct cold_start *gate = memory_new(1, sizeof *gate);
    struct stream_sink *sink = &gate->expander.sink;
    expander_open(&gate->expander, on_event, on_step);
    gate->expanding = *sink;
    sink->define = on_define;
    sink->forget = on_forget;
    sink->records = on_records;
    gate->next = next;
    return sink;
}

void cold_start_delete(struct stream_sink *sink) {
    struct cold_start *gate = (struct cold_start *)sink;
    expander_close(&gate->expander);
    free(gate);
}
