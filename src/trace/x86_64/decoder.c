#include "trace/x86_64/decoder.h"

#include <string.h>

enum {
    LONGEST_FORM = 7,
    SLOTS = 1 << DECODER_SLOT_BITS,
    MOST_FORMS = SLOTS / 2,
};

static uint64_t word_at(const uint8_t *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

// Only mov has a constant of more than 4 bytes, and nothing depends on that one.
static int64_t signed_at(const uint8_t *bytes, unsigned size) {
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    unsigned unused = (32 - 8 * size) % 32;
    return (int32_t)(word << unused) >> unused & -(size > 0);
}

// No form begins with another, so at most one length gives a key that is known.
static uint64_t key_of(const uint8_t *bytes, unsigned length) {
    return word_at(bytes) << (64 - 8 * length) | length;
}

static unsigned form_length(const struct instruction *instruction) {
    return (unsigned)(instruction->length - instruction->displacement_size -
                      instruction->immediate_size);
}

// Gives `to` what `form` has, plus or minus what depends on the address and the constants.
static inline void add_constants(struct instruction *to, const struct instruction *form,
                                 uint64_t address, const uint8_t *bytes, uint64_t sign) {
    const uint8_t *constants = bytes + form_length(form);
    uint64_t displacement = (uint64_t)signed_at(constants, form->displacement_size);
    uint64_t either = displacement + (uint64_t)signed_at(constants + form->displacement_size,
                                                         form->immediate_size);
    uint64_t place = displacement + (address & -(uint64_t)form->relative);
    *to = *form;
    to->address = form->address + sign * address;
    for (unsigned i = 0; i < COUNT_OF(to->operands); i++)
        to->operands[i].displacement = form->operands[i].displacement +
                                       (sign * place & -(uint64_t)form->operands[i].displaced);
    to->target = form->target + (sign * (address + either) & -(uint64_t)form->has_target);
    to->increment = form->increment + (int64_t)(sign * either * (uint64_t)form->increment_sign);
}

// The slot of the form with this key, or the empty one where it would go.
static inline struct form_slot *find_slot(struct decoder *decoder, const uint8_t *bytes,
                                          unsigned length, uint16_t *tag) {
    uint64_t key = key_of(bytes, length), hash = (key ^ key >> 32) * 0x9e3779b97f4a7c15;
    *tag = (uint16_t)(hash >> 32);
    for (uint64_t i = hash >> (64 - DECODER_SLOT_BITS);; i++) {
        struct form_slot *slot = &decoder->slots[i % SLOTS];
        if (!slot->number)
            return slot;
        const struct instruction *form = &decoder->forms.items[slot->number - 1];
        if (slot->tag == *tag && key_of(form->bytes, length) == key && form_length(form) == length)
            return slot;
    }
}

static uint8_t *shortest_of(struct decoder *decoder, const uint8_t *bytes) {
    return &decoder->shortest[bytes[0] >> 4 == 4 ? 256 + bytes[1] : bytes[0]];
}

static void learn(struct decoder *decoder, const struct instruction *instruction,
                  const uint8_t *bytes) {
    unsigned length = form_length(instruction);
    if (length > LONGEST_FORM || decoder->forms.count == MOST_FORMS)
        return;
    uint8_t *shortest = shortest_of(decoder, bytes);
    if (!*shortest || length < *shortest)
        *shortest = (uint8_t)length;
    uint16_t tag;
    struct form_slot *slot = find_slot(decoder, bytes, length, &tag);
    add_constants(vector_push(&decoder->forms, *instruction), instruction, instruction->address,
                  bytes, UINT64_MAX);
    *slot = (struct form_slot){tag, (uint16_t)decoder->forms.count};
}

bool decoder_decode(struct decoder *decoder, struct instruction *instruction, uint64_t address,
                    const uint8_t *bytes, size_t available) {
    uint8_t padded[INSTRUCTION_MAX_LENGTH];
    if (available < INSTRUCTION_MAX_LENGTH) {
        memset(padded, 0, sizeof padded);
        bytes = memcpy(padded, bytes, available);
    }
    for (unsigned length = *shortest_of(decoder, bytes); length && length <= LONGEST_FORM;
         length++) {
        unsigned found = find_slot(decoder, bytes, length, &(uint16_t){0})->number;
        if (found) {
            const struct instruction *form = &decoder->forms.items[found - 1];
            add_constants(instruction, form, address, bytes, 1);
            memcpy(instruction->bytes, bytes, sizeof instruction->bytes);
            return form->length <= available;
        }
    }
    if (!instruction_decode(instruction, address, bytes, available))
        return false;
    learn(decoder, instruction, bytes);
    return true;
}

void decoder_free(struct decoder *decoder) {
    vector_free(&decoder->forms);
}
