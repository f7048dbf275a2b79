#include "trace/file/block_builder.h"

#include <string.h>

enum {
    MOST_BLOCKS = 1 << 16, // keeps memory bounded when fetches are random
};

_Static_assert((int)ACCESS_DISCARD_ALL < (int)RUN_FETCH, "an access kind would read as a fetch");

static uint32_t size_of(uint32_t reference) {
    return reference >> RUN_KIND_BITS;
}

static uint32_t kind_of(uint32_t reference) {
    return reference % (1 << RUN_KIND_BITS);
}

static void flush_batch(struct block_builder *builder) {
    if (builder->used)
        builder->sink->records(builder->sink, builder->thread, builder->batch,
                               builder->batch + builder->used);
    builder->used = 0;
}

static void play_as_steps(struct block_builder *builder) {
    const uint64_t *address = builder->batch + builder->used + 1;
    flush_batch(builder);
    const struct run_pattern *run = &builder->run;
    struct access accesses[RUN_SLOTS];
    struct stream_step step = {.site.address = run->start, .accesses = accesses};
    for (const uint32_t *next = run->references, *end = next + run->count; next < end;) {
        step.site.offset = step.site.address += step.length;
        step.length = kind_of(*next) == RUN_FETCH ? size_of(*next++) : 0;
        for (step.access_count = 0; next < end && kind_of(*next) != RUN_FETCH; next++)
            accesses[step.access_count++] =
                (struct access){*address++, size_of(*next), (enum access_kind)kind_of(*next)};
        builder->sink->step(builder->sink, builder->thread, &step);
    }
}

// False if the run cannot be a block.
static bool define_block(struct block_builder *builder) {
    const struct run_pattern *run = &builder->run;
    struct block_instruction instructions[RUN_REFERENCES];
    struct block_access accesses[RUN_SLOTS];
    struct stream_block block = {.number = (uint32_t)builder->blocks.count,
                                 .record_words = 1,
                                 .instructions = instructions,
                                 .accesses = accesses};
    uint64_t address = run->start;
    for (uint32_t i = 0; i < run->count; i++) {
        uint32_t size = size_of(run->references[i]), kind = kind_of(run->references[i]);
        if (kind == RUN_FETCH) {
            instructions[block.instruction_count++] =
                (struct block_instruction){address, (uint8_t)size, 0};
            address += size;
        } else if (block.instruction_count && kind <= ACCESS_STORE && size <= UINT16_MAX) {
            instructions[block.instruction_count - 1].access_count++;
            accesses[block.access_count++] = (struct block_access){
                0, (uint16_t)size, (uint8_t)block.record_words++, (uint8_t)kind};
        } else {
            return false;
        }
    }
    builder->sink->define(builder->sink, &block);
    vector_push(&builder->blocks, *run);
    return true;
}

// The run's block number plus one, or 0 if it has none.
static uint64_t find_block(struct block_builder *builder) {
    const struct run_pattern *run = &builder->run;
    uint64_t key = builder->hash + run->start, known = map_get(&builder->numbers, key);
    if (known) {
        size_t size = offsetof(struct run_pattern, references) + run->count * sizeof(uint32_t);
        return memcmp(&builder->blocks.items[known - 1], run, size) == 0 ? known : 0;
    }
    if (builder->blocks.count == MOST_BLOCKS || !define_block(builder))
        return 0;
    map_set(&builder->numbers, key, builder->blocks.count);
    return builder->blocks.count;
}

void block_builder_end_run(struct block_builder *builder) {
    if (!builder->run.count)
        return;
    uint64_t known = builder->last_length ? find_block(builder) : 0;
    if (known) {
        builder->batch[builder->used] = known - 1;
        builder->used += builder->slots + 1;
    } else {
        play_as_steps(builder);
    }
    if (builder->used >= BUILDER_BATCH_WORDS)
        flush_batch(builder);
    builder->any = true;
    builder->run.start = builder->last_fetch;
    builder->run.count = builder->slots = builder->last_length = 0;
    builder->hash = 0;
}

void block_builder_flush(struct block_builder *builder) {
    block_builder_end_run(builder);
    flush_batch(builder);
}

static void tell_of_thread(struct block_builder *builder, enum stream_event_kind kind,
                           size_t thread) {
    builder->sink->event(builder->sink,
                         &(struct stream_event){.kind = kind, .thread = (uint32_t)thread});
}

static void start_threads(struct block_builder *builder, uint32_t count) {
    while (builder->last_fetches.count < count) {
        tell_of_thread(builder, STREAM_THREAD_START, builder->last_fetches.count);
        vector_push(&builder->last_fetches, 0);
    }
}

void block_builder_switch(struct block_builder *builder, uint32_t thread) {
    block_builder_flush(builder);
    if (thread >= builder->last_fetches.count)
        start_threads(builder, thread + 1);
    builder->last_fetches.items[builder->thread] = builder->last_fetch;
    builder->run.start = builder->last_fetch = builder->last_fetches.items[thread];
    builder->thread = thread;
}

void block_builder_open(struct block_builder *builder, struct stream_sink *sink, uint32_t threads) {
    *builder = (struct block_builder){.sink = sink};
    sink->event(sink, &(struct stream_event){.kind = STREAM_MODULE, .path = "[trace]"});
    start_threads(builder, threads);
}

void block_builder_close(struct block_builder *builder) {
    block_builder_flush(builder);
    for (size_t thread = 0; thread < builder->last_fetches.count; thread++)
        tell_of_thread(builder, STREAM_THREAD_END, thread);
    vector_free(&builder->last_fetches);
    vector_free(&builder->blocks);
    map_free(&builder->numbers);
}
