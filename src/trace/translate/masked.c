#include "trace/translate/masked.h"

#include "trace/translate/recording.h"

enum {
    ADDRESS_SLOT = 1 + offsetof(struct facts, addresses) / sizeof(uint64_t),
    MASK_SLOT = 1 + offsetof(struct facts, value) / sizeof(uint64_t),
};

static void define_span(struct translator *translator, struct record_type type, uint64_t mask,
                        uint32_t number) {
    const struct block_traits *traits = &type.block->traits;
    const struct instruction *instruction = planner_decode(
        translator->planner, traits->address, type.block->bytes, INSTRUCTION_MAX_LENGTH);
    struct facts facts;
    facts_from_record(&facts, instruction, (uint64_t[STREAM_MAX_RECORD_WORDS]){[MASK_SLOT] = mask},
                      type.words);
    struct execution execution;
    execution_describe(&execution, instruction, &facts);
    uint8_t count = (uint8_t)execution.step.access_count;
    struct block_access accesses[INSTRUCTION_MAX_ACCESSES];
    for (unsigned i = 0; i < count; i++) {
        const struct access *access = &execution.accesses[i];
        accesses[i] = (struct block_access){access->address, (uint16_t)access->size, ADDRESS_SLOT,
                                            (uint8_t)access->kind};
    }
    struct block_instruction only = {traits->address, instruction->length, count};
    struct stream_block block = {
        .number = number,
        .record_words = type.words,
        .module = traits->module,
        .bias = traits->bias,
        .instruction_count = 1,
        .access_count = count,
        .instructions = &only,
        .accesses = accesses,
        .one_thread = true,
    };
    type.kind = RECORD_DEFINED;
    translator->numbers.types.items[number] = type;
    translator->tracer->sink->define(translator->tracer->sink, &block);
}

static uint64_t span_key(uint32_t number, uint64_t mask) {
    uint64_t span =
        mask ? (uint64_t)(__builtin_ctzll(mask) << 8 | __builtin_clzll(mask)) : UINT16_MAX;
    return (uint64_t)number << 16 | span;
}

bool masked_renumber(struct cache *cache, uint32_t number, uint64_t *record, const uint64_t *end,
                     struct error *error) {
    struct numbers *numbers = &cache->translator->numbers;
    for (uint64_t next = number; next < numbers->types.count; next = *(volatile uint64_t *)record) {
        struct record_type type = numbers->types.items[next];
        if (type.kind != RECORD_MASKED || type.words > end - record)
            break;
        uint64_t mask = *(volatile uint64_t *)&record[MASK_SLOT] & UINT64_MAX >> (64 - type.lanes);
        uint64_t key = span_key((uint32_t)next, mask);
        uint32_t span = (uint32_t)map_get(&cache->numbers.spans, key) - 1;
        if (span == UINT32_MAX) {
            if (!numbers_take(numbers, &cache->numbers, 1, &span, error))
                return false;
            define_span(cache->translator, type, mask, span);
            map_set(&cache->numbers.spans, key, span + 1);
        }
        *record = span;
        record += type.words;
    }
    return true;
}
