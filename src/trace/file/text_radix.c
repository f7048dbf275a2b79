#include "trace/file/text_radix.h"

#include "base/map.h"

enum {
    ADDRESSES_TO_SHOW_HEX = 64, // so many different ones would have a digit from a to f
    LONG_DIGITS = 6,
};

enum trace_format radix_twin(enum trace_format format) {
    static const enum trace_format pairs[][2] = {
        {TRACE_FORMAT_DIN, TRACE_FORMAT_DIN_DECIMAL},
        {TRACE_FORMAT_SIZED, TRACE_FORMAT_SIZED_DECIMAL},
        {TRACE_FORMAT_UNSIZED, TRACE_FORMAT_UNSIZED_DECIMAL},
        {TRACE_FORMAT_CORES, TRACE_FORMAT_CORES_DECIMAL},
        {TRACE_FORMAT_NUMBERED, TRACE_FORMAT_NUMBERED_DECIMAL},
        {TRACE_FORMAT_ADDRESS_FIRST, TRACE_FORMAT_ADDRESS_FIRST_DECIMAL},
        {TRACE_FORMAT_ADDRESSES_HEX, TRACE_FORMAT_ADDRESSES},
        {TRACE_FORMAT_TABLE, TRACE_FORMAT_TABLE_DECIMAL},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (format == pairs[i][0] || format == pairs[i][1])
            return pairs[i][format == pairs[i][0]];
    return TRACE_FORMAT_UNKNOWN;
}

// How the addresses of two digits or more that have no 0x are spelled.
struct spellings {
    const struct numbered_line *first;
    size_t of_any_kind, count, different, after_0x, after_0b, with_letter;
    size_t shortest, longest;
    bool padded, has_nine, not_binary;
    bool unaligned_in_hex, unaligned_in_decimal; // to four bytes
};

static void note_digits(struct spellings *all, const uint8_t *text, size_t length) {
    uint64_t value;
    if (has_binary_prefix(text) && read_digits(text + 2, 2, &value) == text + length) {
        all->after_0b++;
        return;
    }
    all->with_letter += read_digits(text, 10, &value) != text + length;
    all->padded |= length > 1 && *text == '0';
    all->has_nine |= memchr(text + 1, '9', length - 1) != NULL;
    all->not_binary |= read_digits(text, 2, &value) != text + length;
    all->unaligned_in_hex |= !strchr("048cC", text[length - 1]);
    all->unaligned_in_decimal |= length > 1 && (text[length - 2] * 10 + text[length - 1]) % 4;
    all->shortest = length < all->shortest ? length : all->shortest;
    all->longest = length > all->longest ? length : all->longest;
}

static struct spellings gather_spellings(const struct text_sample *sample,
                                         enum trace_format format) {
    struct spellings all = {.shortest = SIZE_MAX};
    struct map addresses = {0};
    sample_each (cursor, sample, format) {
        const uint8_t *text = cursor.reference.address_text;
        size_t length = (size_t)(cursor.reference.address_end - text);
        all.of_any_kind++;
        all.after_0x += has_hex_prefix(text);
        all.not_binary |= length == 1 && *text > '1';
        if (has_hex_prefix(text) || (length == 1 && is_of(*text, CLASS_DIGIT)))
            continue;
        all.first = all.first ?: cursor.line;
        all.count++;
        note_digits(&all, text, length);
        if (addresses.count < ADDRESSES_TO_SHOW_HEX)
            map_set(&addresses, cursor.reference.address, 1);
    }
    all.different = addresses.count;
    map_free(&addresses);
    return all;
}

// A list is decimal by convention, so one odd item, such as 1e3 or "bad", does not make it hex.
static enum radix_verdict judge_bare(const struct spellings *all) {
    if (all->with_letter)
        return !all->after_0x && (all->shortest >= 4 || all->shortest == all->longest ||
                                  (all->with_letter > 1 && 8 * all->with_letter > all->count))
                   ? RADIX_HEX
                   : RADIX_OPEN;
    bool looks_hex =
        all->shortest >= LONG_DIGITS && all->unaligned_in_decimal && !all->unaligned_in_hex;
    return all->padded || looks_hex ? RADIX_OPEN : RADIX_DECIMAL;
}

static enum radix_verdict judge(const struct spellings *all, unsigned named, bool is_bare) {
    if (!all->count)
        return RADIX_SAME;
    if (all->after_0b == all->count || (named == 10 && !all->with_letter))
        return RADIX_DECIMAL;
    if (named == 2 && !all->with_letter)
        return RADIX_BINARY;
    if (named != 16 && all->longest == 1 && all->count == all->of_any_kind)
        return RADIX_MAYBE_NAMES;
    if (named == 16 || (all->with_letter && !is_bare))
        return RADIX_HEX;
    bool one_width = all->shortest == all->longest;
    bool enough_bits = is_bare ? (all->longest >= 4 && all->count > 1) ||
                                     (all->longest == 3 && all->different > 2) || all->longest > 16
                               : one_width && all->longest >= 4 && all->different > 2;
    if (!all->not_binary && (enough_bits || (one_width && all->padded)))
        return RADIX_MAYBE_BINARY;
    if (is_bare)
        return judge_bare(all);
    if (all->different == ADDRESSES_TO_SHOW_HEX && all->has_nine)
        return RADIX_DECIMAL;
    return all->padded && one_width ? RADIX_HEX : RADIX_OPEN;
}

struct radix_evidence radix_judge(const struct text_sample *sample, enum trace_format format) {
    struct spellings all = gather_spellings(sample, format);
    struct text_layout layout = sample_layout(sample, format);
    return (struct radix_evidence){judge(&all, sample->radix, !layout_has(&layout, FIELD_LABEL)),
                                   all.first};
}
