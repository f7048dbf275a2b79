#include "trace/file/assembler.h"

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

static void flush_batch(struct assembler *assembler) {
    if (assembler->used)
        assembler->sink->records(assembler->sink, 0, assembler->batch,
                                 assembler->batch + assembler->used);
    assembler->used = 0;
}

static void play_as_steps(struct assembler *assembler) {
    const uint64_t *address = assembler->batch + assembler->used + 1;
    flush_batch(assembler);
    const struct run_pattern *run = &assembler->run;
    struct access accesses[RUN_SLOTS];
    struct stream_step step = {.site.address = run->start, .accesses = accesses};
    for (const uint32_t *next = run->references, *end = next + run->count; next < end;) {
        step.site.offset = step.site.address += step.length;
        step.length = kind_of(*next) == RUN_FETCH ? size_of(*next++) : 0;
        for (step.access_count = 0; next < end && kind_of(*next) != RUN_FETCH; next++)
            accesses[step.access_count++] =
                (struct access){*address++, size_of(*next), (enum access_kind)kind_of(*next)};
        assembler->sink->step(assembler->sink, 0, &step);
    }
}

// False if the run cannot be a block.
static bool define_block(struct assembler *assembler) {
    const struct run_pattern *run = &assembler->run;
    struct block_instruction instructions[RUN_REFERENCES];
    struct block_access accesses[RUN_SLOTS];
    struct stream_block block = {.number = (uint32_t)assembler->blocks.count,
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
    assembler->sink->define(assembler->sink, &block);
    vector_push(&assembler->blocks, *run);
    return true;
}

// The run's block number plus one, or 0 if it has none.
static uint64_t find_block(struct assembler *assembler) {
    const struct run_pattern *run = &assembler->run;
    uint64_t key = assembler->hash + run->start, known = map_get(&assembler->numbers, key);
    if (known) {
        size_t size = offsetof(struct run_pattern, references) + run->count * sizeof(uint32_t);
        return memcmp(&assembler->blocks.items[known - 1], run, size) == 0 ? known : 0;
    }
    if (assembler->blocks.count == MOST_BLOCKS || !define_block(assembler))
        return 0;
    map_set(&assembler->numbers, key, assembler->blocks.count);
    return assembler->blocks.count;
}

void assembler_end_run(struct assembler *assembler) {
    if (!assembler->run.count)
        return;
    uint64_t known = find_block(assembler);
    if (known) {
        assembler->batch[assembler->used] = known - 1;
        assembler->used += assembler->slots + 1;
    } else {
        play_as_steps(assembler);
    }
    if (assembler->used >= ASSEMBLER_BATCH_WORDS)
        flush_batch(assembler);
    assembler->any = true;
    assembler->run.start = assembler->last_fetch;
    assembler->run.count = assembler->slots = assembler->last_length = 0;
    assembler->hash = 0;
}

void assembler_flush(struct assembler *assembler) {
    assembler_end_run(assembler);
    flush_batch(assembler);
}

void assembler_free(struct assembler *assembler) {
    vector_free(&assembler->blocks);
    map_free(&assembler->numbers);
}
