// Each function takes one class of the manual's "Loads and Stores", and is false for an encoding
// that it does not know. A pair or a structure is one operand, and so one access.
#include "trace/aarch64/accesses.h"

#include "base/memory.h"
#include "trace/aarch64/sve.h"

#include <inttypes.h>

struct decoding {
    uint32_t word;
    const struct runtime_values *values;
    uint64_t base;
    struct accesses *accesses;
};

static bool transfer(const struct decoding *d, bool loads, uint64_t offset, uint32_t size) {
    accesses_add(d->accesses, loads ? ACCESS_LOAD : ACCESS_STORE, d->base + offset, size);
    return true;
}

static bool modify(const struct decoding *d, uint32_t size) {
    return transfer(d, true, 0, size) && transfer(d, false, 0, size);
}

// Exclusives, ldar, stlr, cas and casp.
static bool ordered(const struct decoding *d) {
    uint32_t word = d->word;
    bool is_pair = bit(word, 21) && !bit(word, 23);
    uint32_t size = is_pair ? 8u << bit(word, 30) : 1u << field(word, 31, 30);
    if (bit(word, 21) && !is_exclusive(word))
        return modify(d, size);
    return transfer(d, bit(word, 22), 0, size);
}

// NEON's ld1 to ld4 and st1 to st4, of whole registers.
static bool structures(const struct decoding *d) {
    static const uint8_t registers[16] = {4, 0, 4, 0, 3, 0, 3, 1, 2, 0, 2};
    uint32_t size = registers[field(d->word, 15, 12)] * (8u << bit(d->word, 30));
    return size && transfer(d, bit(d->word, 22), 0, size);
}

// The same, of one lane or replicated.
static bool one_structure(const struct decoding *d) {
    uint32_t word = d->word;
    unsigned count = 2u * bit(word, 13) + bit(word, 21) + 1, scale = field(word, 15, 14);
    if (scale == 3)
        scale = field(word, 11, 10);
    else if (scale == 2)
        scale += bit(word, 10);
    return transfer(d, bit(word, 22), 0, count << scale);
}

static bool literal(const struct decoding *d) {
    unsigned opc = field(d->word, 31, 30);
    if (opc == 3)
        return !bit(d->word, 26); // prfm
    accesses_add(d->accesses, ACCESS_LOAD,
                 d->values->registers.pc + signed_field(d->word, 23, 5) * 4,
                 4u << (bit(d->word, 26) ? opc : opc & 1));
    return true;
}

static bool pair(const struct decoding *d) {
    uint32_t word = d->word;
    unsigned opc = field(word, 31, 30), scale = 2 + (bit(word, 26) ? opc : opc >> 1);
    bool loads = bit(word, 22), is_post_indexed = field(word, 24, 23) == 1;
    uint64_t steps = is_post_indexed ? 0 : signed_field(word, 21, 15);
    if (opc == 1 && !loads && !bit(word, 26)) // stgp
        return transfer(d, false, steps * 16, 16);
    return opc != 3 && transfer(d, loads, steps << scale, 2u << scale);
}

// The offset of the forms with nine bits: unscaled, unprivileged, and indexed before or after.
static uint64_t short_offset(uint32_t word) {
    return field(word, 11, 10) == 1 ? 0 : signed_field(word, 20, 12);
}

// ldapur and stlur.
static bool ordered_unscaled(const struct decoding *d) {
    uint32_t word = d->word;
    return transfer(d, field(word, 23, 22) != 0, short_offset(word), 1u << field(word, 31, 30));
}

// Memory tags are no data, but stzg and stz2g also clear theirs.
static bool tags(const struct decoding *d) {
    uint32_t word = d->word;
    return !field(word, 11, 10) || !bit(word, 22) ||
           transfer(d, false, short_offset(word) * 16, 16u << bit(word, 23));
}

// LSE's ldadd to swp, and ldapr.
static bool atomic(const struct decoding *d) {
    unsigned operation = field(d->word, 15, 12);
    uint32_t size = 1u << field(d->word, 31, 30);
    return operation <= 8 ? modify(d, size) : operation == 12 && transfer(d, true, 0, size);
}

// Where a signature lies depends on the kernel, so the CPU is asked. xpaclri is a nop on old ones.
static uint64_t without_signature(uint64_t pointer) {
    __asm__("mov x30, %0\n\thint #7\n\tmov %0, x30" : "+r"(pointer) : : "x30");
    return pointer;
}

// ldraa and ldrab.
static bool authenticated(const struct decoding *d) {
    uint64_t steps = sign_extend(field(d->word, 22, 22) << 9 | field(d->word, 20, 12), 10);
    accesses_add(d->accesses, ACCESS_LOAD, without_signature(d->base) + steps * 8, 8);
    return true;
}

static uint64_t register_offset(const struct decoding *d, unsigned scale) {
    uint64_t index = data_register(d->values, field(d->word, 20, 16));
    if (!bit(d->word, 13))
        index = bit(d->word, 15) ? sign_extend(index, 32) : (uint32_t)index;
    return bit(d->word, 12) ? index << scale : index;
}

static bool single(const struct decoding *d) {
    uint32_t word = d->word;
    bool is_vector = bit(word, 26);
    unsigned opc = field(word, 23, 22), scale = is_vector && opc >= 2 ? 4 : field(word, 31, 30);
    if (!is_vector && scale == 3 && opc == 2) // prfm
        return true;
    uint64_t offset = bit(word, 24)   ? field(word, 21, 10) << scale
                      : bit(word, 21) ? register_offset(d, scale)
                                      : short_offset(word);
    return transfer(d, is_vector ? opc & 1 : opc != 0, offset, 1u << scale);
}

// dc zva and dc gzva.
static bool zero_block(const struct decoding *d) {
    uint32_t size = d->values->zero_block;
    accesses_add(d->accesses, ACCESS_STORE,
                 data_register(d->values, field(d->word, 4, 0)) & -(uint64_t)size, size);
    return true;
}

// dc civac, and its forms for tags. The instructions that only clean a line are not modelled.
static bool flush(const struct decoding *d) {
    accesses_add(d->accesses, ACCESS_FLUSH, data_register(d->values, field(d->word, 4, 0)), 1);
    return true;
}

static bool scalable(const struct decoding *d) {
    return sve_accesses(d->word, d->values, d->accesses);
}

static const char newer[] = "an extension that is newer than the decoder";

// The first match counts. What matches nothing makes no access.
static const struct encoding_group {
    uint32_t mask, value;
    bool (*decode)(const struct decoding *d); // NULL if it is always refused
    const char *extension;                    // for a refusal
} groups[] = {
    {0x3f000000, 0x08000000, ordered, newer},
    {0xbf000000, 0x0c000000, structures, newer},
    {0xbf000000, 0x0d000000, one_structure, newer},
    {0x3b000000, 0x18000000, literal, newer},
    {0x3f200c00, 0x19000000, ordered_unscaled, newer},
    {0x3b200c00, 0x19000400, NULL, "MOPS, the memory copy and set instructions"},
    {0x3b200c00, 0x19000800, NULL, "RCPC3"},
    {0xff200000, 0xd9200000, tags, newer},
    {0xff200c00, 0x19200000, NULL, "LSE128"},
    {0x3a000000, 0x28000000, pair, newer},
    {0x3f200c00, 0x38200000, atomic, "LS64 or a later set of atomics"},
    {0xff200400, 0xf8200400, authenticated, newer},
    {0x3b000000, 0x39000000, single, newer},
    {0x3b200000, 0x38000000, single, newer},
    {0x3b200c00, 0x38200800, single, newer},
    {0x0a000000, 0x08000000, NULL, newer},
    {0xffffffe0, 0xd50b7420, zero_block, newer},
    {0xffffffe0, 0xd50b7480, zero_block, newer},
    {0xffffff20, 0xd50b7e20, flush, newer},
    {0x9e000000, 0x84000000, scalable, "SVE2.1"},
    {0xfe800000, 0xa0000000, NULL, "SVE2.1 or SME2"},
    {0xfe000000, 0xe0000000, NULL, "SME"},
    {0xfffffbff, 0xd503437f, NULL, "SME's streaming mode"},
};

bool accesses_of(uint32_t word, const struct runtime_values *values, struct accesses *accesses,
                 struct error *error) {
    struct decoding decoding = {word, values, base_register(values, field(word, 9, 5)), accesses};
    accesses->count = 0;
    for (const struct encoding_group *group = groups; group < groups + COUNT_OF(groups); group++) {
        if ((word & group->mask) != group->value)
            continue;
        return (group->decode && group->decode(&decoding)) ||
               error_set(error,
                         "the instruction %08" PRIx32 " at 0x%llx cannot be traced exactly: it "
                         "belongs to %s; build the program for an older CPU, for example with "
                         "-march=armv8.5-a+sve",
                         word, values->registers.pc, group->extension);
    }
    return true;
}
