#include "trace/file/text_unsized.h"

#include "trace/file/text_line.h"

const uint8_t *unsized_read_number(const uint8_t *at, uint64_t *value) {
    if (has_hex_prefix(at))
        return read_hex(at, value);
    bool binary = at[0] == '0' && (at[1] | 0x20) == 'b';
    const uint8_t *start = at += binary ? 2 : 0;
    uint64_t sum = 0, base = binary ? 2 : 10;
    for (uint64_t digit; (digit = *at - (uint64_t)'0') < base; at++)
        if (__builtin_mul_overflow(sum, base, &sum) || __builtin_add_overflow(sum, digit, &sum))
            return NULL;
    *value = sum;
    return at == start ? NULL : at;
}

static void add_byte(struct block_builder *builder, uint64_t address, enum access_kind kind) {
    if (builder)
        block_builder_access(builder, address, 1, kind);
}

static bool read_labelled(const uint8_t *at, struct block_builder *builder) {
    uint8_t label = *at | 0x20;
    uint64_t address;
    if ((label != 'l' && label != 'r' && label != 's' && label != 'w') ||
        !(at = read_separator(at + 1)) || !(at = read_hex(at, &address)) ||
        !(ends_line(at) || read_separator(at)))
        return false;
    add_byte(builder, address, label == 'l' || label == 'r' ? ACCESS_LOAD : ACCESS_STORE);
    return true;
}

// A spreadsheet may part cells by semicolons, and a script prints a list in brackets.
static const uint8_t *skip_list_marks(const uint8_t *at) {
    for (at = skip_blanks(at); *at == ',' || *at == ';' || *at == '[' || *at == ']';)
        at = skip_blanks(at + 1);
    return at;
}

// "1,024" or "16 000"
static bool has_digit_groups(const uint8_t *start, const uint8_t *end, const uint8_t *next) {
    uint64_t group;
    return end - start <= 2 && *start != '0' && *next == '0' && digits[next[1]] - 1U < 10 &&
           (next - end == 1 ? *end == ',' || *end == ' ' : next - end == 2 && *end == 0xc2) &&
           unsized_read_number(next, &group) == next + 3;
}

static bool read_list(const uint8_t *at, struct block_builder *builder, const char **fault) {
    for (at = skip_list_marks(at); !ends_line(at);) {
        uint64_t address;
        const uint8_t *start = at, *end = unsized_read_number(at, &address);
        if (!end || ((at = skip_list_marks(end)) == end && !ends_line(at)))
            return false;
        if (has_digit_groups(start, end, at)) {
            *fault = "a number seems to have its digits in groups; write 1024, not 1,024";
            return false;
        }
        add_byte(builder, address, ACCESS_LOAD);
    }
    return true;
}

// SKIPPED ADDRESS [WRITE-BACK], or unfiltered, SKIPPED ADDRESS [R|W]. The skipped instructions have
// no addresses, so they cannot be fetched.
static bool read_ramulator(const uint8_t *at, struct block_builder *builder) {
    uint64_t skipped, address, written_back;
    if (!(at = unsized_read_number(at, &skipped)) || !(at = read_separator(at)) ||
        !(at = unsized_read_number(at, &address)))
        return false;
    const uint8_t *third = read_separator(at);
    if (!third || ends_line(third)) {
        add_byte(builder, address, ACCESS_LOAD);
        return third || ends_line(at);
    }
    uint8_t letter = *third | 0x20;
    add_byte(builder, address, letter == 'w' ? ACCESS_STORE : ACCESS_LOAD);
    if (letter == 'r' || letter == 'w')
        return ends_line(third + 1);
    if (!(at = unsized_read_number(third, &written_back)))
        return false;
    add_byte(builder, written_back, ACCESS_STORE);
    return ends_line(at);
}

bool unsized_read_line(const uint8_t *line, enum trace_format format, struct block_builder *builder,
                       const char **fault) {
    if (format == TRACE_FORMAT_UNSIZED)
        return read_labelled(line, builder);
    return format == TRACE_FORMAT_ADDRESSES ? read_list(line, builder, fault)
                                            : read_ramulator(line, builder);
}
