#include "trace/translate/numbers.h"

enum {
    SLAB = 512,
    MAX_STORES = (1 << 23) - 2 * PLAN_MAX_INSTRUCTIONS, // more than a code cache holds
};

static bool take_slab(struct numbers *numbers, struct number_supply *supply) {
    if (numbers->free_slabs.count) {
        supply->next = vector_pop(&numbers->free_slabs);
    } else if (numbers->types.count < STREAM_MAX_BLOCKS) {
        supply->next = (uint32_t)numbers->types.count;
        vector_reach(&numbers->types, supply->next + SLAB - 1);
    } else {
        return false;
    }
    supply->end = supply->next + SLAB;
    vector_push(&supply->slabs, supply->next);
    return true;
}

bool numbers_take(struct numbers *numbers, struct number_supply *supply, unsigned count,
                  uint32_t *first, struct error *error) {
    if (supply->next + count > supply->end && !take_slab(numbers, supply))
        return error_set(error, "the program's threads have more than %d blocks of code in use",
                         STREAM_MAX_BLOCKS);
    *first = supply->next;
    supply->next += count;
    return true;
}

static struct record_type exit_type(const struct plan *plan, struct translated_block *block,
                                    unsigned count) {
    if (plan->traits.counting)
        return (struct record_type){block, RECORD_COUNTED, 1, .instructions = (uint8_t)count};
    struct record_type type = {block, plan_is_special(plan) ? RECORD_SPECIAL : RECORD_UNDEFINED,
                               plan->steps[count - 1].words, .instructions = (uint8_t)count};
    type.lanes = instruction_span_lanes(&plan->steps[0].instruction);
    if (type.lanes)
        type.kind = RECORD_MASKED;
    return type;
}

static void add_store(struct number_supply *supply, size_t first,
                      const struct block_access *store) {
    for (size_t i = first; i < supply->stores.count; i++) {
        if (supply->stores.items[i].offset == store->offset &&
            supply->stores.items[i].slot == store->slot)
            return;
    }
    vector_push(&supply->stores, (struct scalar_store){store->offset, store->slot});
}

// Pushes and thread-local variables are left out, since no other thread waits for those.
static void list_stores(struct number_supply *supply, const struct plan *plan,
                        struct record_type *exit) {
    size_t first = supply->stores.count;
    bool changes_memory = false, retries_lock = false;
    for (const struct planned *step = plan->steps; step <= plan_last(plan); step++) {
        const struct instruction *instruction = &step->instruction;
        const struct operand *operand = &instruction->operands[0];
        if (instruction->operand_count == 1 && operand->writes &&
            !operand_is_thread_local(operand) && !(instruction->written & gpr_bit(STACK_POINTER))) {
            changes_memory |= !operand_is_in_frame(operand);
            if (operand->size <= 8)
                add_store(supply, first, &plan->accesses[step->access_count - 1]);
        }
        retries_lock |= step - plan->steps + 1 == plan->traits.retry_call;
        for (int exits = planned_has_side_exit(step) + (step == plan_last(plan)); exits--; exit++) {
            exit->first_store = first & 0x7fffff;
            exit->store_count = (supply->stores.count - first) & 0x7f;
            exit->changes_memory = changes_memory;
            exit->retries_lock = retries_lock;
        }
    }
}

bool numbers_assign(struct numbers *numbers, struct number_supply *supply, const struct plan *plan,
                    struct translated_block *block, struct error *error) {
    if (!numbers_take(numbers, supply, plan_number_count(plan), &block->first_number, error))
        return false;
    struct record_type *type = &numbers->types.items[block->first_number];
    for (unsigned i = 0; i < plan->count; i++) {
        if (planned_has_side_exit(&plan->steps[i]))
            *type++ = exit_type(plan, block, i + 1);
    }
    *type++ = exit_type(plan, block, plan->count);
    const struct instruction *last = &plan_last(plan)->instruction;
    if (plan->traits.marked)
        *type++ = (struct record_type){block, RECORD_MARK, MARK_WORDS,
                                       .change = (uint8_t)instruction_frame_change(last),
                                       .site = (int32_t)(last->address - plan->traits.address)};
    if (plan_watches_returns(plan))
        *type++ = (struct record_type){block, RECORD_MARK, MARK_WORDS, .change = FRAME_RETURN};
    if (probe_is_set(plan->traits.probe))
        *type++ = (struct record_type){block, RECORD_PROBE, .words = PROBE_WORDS};
    if (plan->traits.sync) {
        type[0] = type[1] = (struct record_type){block, RECORD_TIME_BEFORE, TIMESTAMP_WORDS,
                                                 .sync = plan->traits.sync};
        type[1].kind = RECORD_TIME_AFTER;
    } else if (plan->traits.threaded && !plan_is_special(plan) &&
               supply->stores.count < MAX_STORES) {
        list_stores(supply, plan, &numbers->types.items[block->first_number]);
    }
    return true;
}

void numbers_take_back(struct numbers *numbers, struct number_supply *supply,
                       struct stream_sink *sink) {
    while (supply->slabs.count) {
        uint32_t first = vector_pop(&supply->slabs);
        for (uint32_t number = first; number < first + SLAB; number++) {
            if (numbers->types.items[number].kind == RECORD_DEFINED)
                sink->forget(sink, number);
            numbers->types.items[number].kind = RECORD_NONE;
            if (number < numbers->first_calls.count)
                numbers->first_calls.items[number] = 0;
        }
        vector_push(&numbers->free_slabs, first);
    }
    vector_free(&supply->slabs);
    vector_free(&supply->stores);
    vector_free(&supply->calls);
    map_free(&supply->spans);
    *supply = (struct number_supply){0};
}

void numbers_free(struct numbers *numbers) {
    vector_free(&numbers->types);
    vector_free(&numbers->first_calls);
    vector_free(&numbers->free_slabs);
}
