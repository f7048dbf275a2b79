#include "sim/x86_64/hit.h"

#include "sim/x86_64/registers.h"

void emit_address(struct assembler *out, enum reg reg, const struct job *job) {
    const struct op *op = job->op;
    struct memory slot = at(RECORD, op->slot * sizeof(uint64_t));
    if (!op->slot) {
        load_constant(out, reg, op->offset + job->block_number);
    } else if ((int64_t)op->offset != (int32_t)op->offset) {
        load_constant(out, reg, op->offset);
        with_memory(out, ADD_TO_REG, reg, slot);
    } else {
        with_memory(out, LOAD, reg, slot);
        if (op->offset)
            with_constant(out, WIDE, EXT_ADD, reg, (int32_t)op->offset);
    }
}

// With the line's slot in RSI.
static void emit_line_check(const struct job *job, enum reg line) {
    with_memory(job->out, COMPARE, line, (struct memory){KEYS, RSI, 3, 0});
    branch(job->out, IF_DIFFERENT, job->stub);
    if (job->merged.stores) {
        int32_t flags = (int32_t)(2 * job->sim->layout.first_slots * sizeof(uint64_t));
        with_memory(job->out, TEST_BYTE, EXT_TEST, (struct memory){KEYS, RSI, 0, flags});
        put(job->out, LINE_OWNED, 1);
        branch(job->out, IF_ZERO, job->stub);
    }
}

// With the page's slot in RCX.
static void emit_page_check(const struct job *job, enum reg line, unsigned line_shift) {
    if (job->sim->layout.usual && job->op->origin != ORIGIN_FETCH)
        return;
    shift(job->out, WIDE, EXT_RIGHT, line, job->sim->layout.page_shift - line_shift);
    with_memory(job->out, COMPARE, line, (struct memory){KEYS, RCX, 3, 0});
    branch(job->out, IF_DIFFERENT, job->stub);
}

static void emit_hit(struct job *job, bool with_page) {
    enum side side = side_of(job->op->origin);
    if (job->clock_used[side] || !job->sim->layout.usual) {
        with_register(job->out, UNARY, EXT_INCREMENT, CLOCK);
        job->clock_used[!side] = false;
    }
    job->clock_used[side] = true;
    with_memory(job->out, STORE, CLOCK, (struct memory){AGES, RSI, 3, 0});
    if (with_page)
        with_memory(job->out, STORE, CLOCK, (struct memory){AGES, RCX, 3, 0});
}

// With the address in RAX.
static void emit_split_check(const struct job *job, unsigned line_shift) {
    struct assembler *out = job->out;
    int32_t last_fitting = (1 << line_shift) - job->op->size;
    if (line_shift == USUAL_LINE_SHIFT) {
        // Times four, the offset in the line fills a byte.
        with_register(out, MULTIPLY_32_BY_BYTE, RCX, RAX);
        put(out, 4, 1);
        with_register(out, WITH_BYTE, EXT_COMPARE, RCX);
        put(out, (uint32_t)(4 * last_fitting), 1);
    } else {
        with_register(out, LOAD_32, RCX, RAX);
        with_constant(out, 0, EXT_AND, RCX, (1 << line_shift) - 1);
        with_constant(out, 0, EXT_COMPARE, RCX, last_fitting);
    }
    branch(out, IF_ABOVE, job->split_stub);
}

void emit_lookup(struct job *job) {
    struct assembler *out = job->out;
    unsigned line_shift = job->sim->layout.first_shift[side_of(job->op->origin)];
    shift(out, WIDE, EXT_RIGHT, RAX, line_shift);
    with_register(out, MULTIPLY_32, RCX, RAX);
    put(out, HINT_MULTIPLIER, 4);
    shift(out, 0, EXT_RIGHT, RCX, 32 - HINT_BITS);
    with_memory(out, LOAD_32, RSI,
                (struct memory){CORE, RCX, 3, offsetof(struct core, hints.of_line[0].line)});
    with_memory(out, LOAD_32, RCX,
                (struct memory){CORE, RCX, 3, offsetof(struct core, hints.of_line[0].page)});
    emit_line_check(job, RAX);
    emit_page_check(job, RAX, line_shift);
    emit_hit(job, true);
}

static void emit_constant_op(struct job *job, uint64_t address, unsigned line_shift) {
    struct assembler *out = job->out;
    const struct layout *layout = &job->sim->layout;
    enum side side = side_of(job->op->origin);
    size_t hint = offsetof(struct core, hints.of_line) +
                  hint_index(side, address >> line_shift) * sizeof(struct hint);
    bool with_page = side == SIDE_DATA || address >> layout->page_shift != job->fetched_page;
    if (side == SIDE_FETCH && layout->merge_fetches)
        job->fetched_page = address >> layout->page_shift;
    load_constant(out, RDX, address >> line_shift);
    with_memory(out, LOAD_32, RSI, at(CORE, hint + offsetof(struct hint, line)));
    emit_line_check(job, RDX);
    if (with_page) {
        size_t page_hint = offsetof(struct core, hints.of_page) +
                           page_hint_index(side, address >> layout->page_shift) * sizeof(uint32_t);
        with_memory(out, LOAD_32, RCX,
                    at(CORE, side == SIDE_FETCH ? page_hint : hint + offsetof(struct hint, page)));
        emit_page_check(job, RDX, line_shift);
    }
    emit_hit(job, with_page);
}

void emit_op(struct job *job) {
    const struct op *op = job->op;
    unsigned line_shift = job->sim->layout.first_shift[side_of(op->origin)];
    uint64_t address = op->slot ? 0 : op->offset + job->block_number;
    if (further_pieces(address, op->size, line_shift)) {
        branch(job->out, JUMP, job->split_stub);
        job->fetched_page = NO_LINE;
        job->clock_used[side_of(op->origin)] = true;
    } else if (op->slot) {
        emit_address(job->out, RAX, job);
        if (!job->merged.fits)
            emit_split_check(job, line_shift);
        emit_lookup(job);
    } else {
        emit_constant_op(job, address, line_shift);
    }
}
