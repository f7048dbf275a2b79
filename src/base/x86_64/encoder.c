#include "base/x86_64/encoder.h"

#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

enum {
    TABLE_BITS = 12,
    TABLE_SIZE = 1 << TABLE_BITS,
    MAX_PROBES = 8,
    SCRIBBLE = 24, // how many bytes filling in an encoding may write
};

// A displacement comes last but for an immediate. One that is absent starts where it would end.
struct encoding {
    uint8_t bytes[13];
    uint8_t displacement_offset, immediate_offset, length;
};

// Entries are only added, so looking one up needs no lock.
static struct known_form {
    _Alignas(32) _Atomic uint64_t head; // 0 if the entry is free
    uint64_t tail;
    struct encoding encoding;
} known_forms[TABLE_SIZE];
static pthread_mutex_t adding = PTHREAD_MUTEX_INITIALIZER;

static unsigned field(uint64_t form, enum x86_field first, enum x86_field next) {
    return (unsigned)(form >> first) & ((1u << (next - first)) - 1);
}

static ZydisRegister address_register(unsigned reg) {
    return reg == NO_GPR    ? ZYDIS_REGISTER_NONE
           : reg == X86_RIP ? ZYDIS_REGISTER_RIP
                            : ZYDIS_REGISTER_RAX + reg;
}

static void add_operand(ZydisEncoderRequest *request, uint64_t form) {
    // Each needs its whole width. They are odd, so AVX-512 cannot scale them.
    static const int64_t examples[] = {0, INT8_MAX, UINT8_MAX, INT16_MAX, INT32_MAX, INT64_MAX};
    enum x86_kind kind = field(form, X86_KIND, X86_WIDTH);
    enum x86_width width = field(form, X86_WIDTH, X86_LOG_SIZE);
    if (!kind)
        return;
    ZydisEncoderOperand *operand = &request->operands[request->operand_count++];
    if (kind == X86_REGISTER) {
        operand->type = ZYDIS_OPERAND_TYPE_REGISTER;
        operand->reg.value = field(form, X86_BASE, X86_FORM_BITS);
    } else if (kind == X86_MEMORY) {
        operand->type = ZYDIS_OPERAND_TYPE_MEMORY;
        operand->mem.base = address_register(field(form, X86_BASE, X86_INDEX));
        operand->mem.index = address_register(field(form, X86_INDEX, X86_SCALE));
        operand->mem.scale = (uint8_t)field(form, X86_SCALE, X86_FORM_BITS);
        operand->mem.displacement = examples[width];
        operand->mem.size = (uint16_t)(1 << field(form, X86_LOG_SIZE, X86_BASE));
    } else {
        operand->type = ZYDIS_OPERAND_TYPE_IMMEDIATE;
        operand->imm.s = examples[width];
    }
    if (kind == X86_TARGET)
        request->branch_width = width == X86_INT8 ? ZYDIS_BRANCH_WIDTH_8 : ZYDIS_BRANCH_WIDTH_32;
}

// Zydis's decoder says where its encoder has put the constants.
static struct encoding encode(uint64_t head, uint64_t tail) {
    ZydisEncoderRequest request = {.machine_mode = ZYDIS_MACHINE_MODE_LONG_64,
                                   .mnemonic = (ZydisMnemonic)(head >> 2 * X86_FORM_BITS)};
    add_operand(&request, head);
    add_operand(&request, head >> X86_FORM_BITS);
    add_operand(&request, tail);
    add_operand(&request, tail >> X86_FORM_BITS);
    bool has_immediate =
        request.operand_count &&
        request.operands[request.operand_count - 1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    if (request.mnemonic == ZYDIS_MNEMONIC_VBLENDVPD)
        request.operands[3] = (ZydisEncoderOperand){ZYDIS_OPERAND_TYPE_REGISTER,
                                                    .reg = {request.operands[0].reg.value, true}};
    struct encoding encoding = {0};
    ZyanUSize length = sizeof encoding.bytes;
    ZydisDecoder decoder;
    ZydisDecodedInstruction decoded = {0};
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    bool exists = ZYAN_SUCCESS(ZydisEncoderEncodeInstruction(&request, encoding.bytes, &length)) &&
                  ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, encoding.bytes, length,
                                                             &decoded));
    assert(exists);
    assert(has_immediate == (decoded.raw.imm[0].size > 0));
    encoding.length = (uint8_t)length;
    encoding.immediate_offset = has_immediate ? decoded.raw.imm[0].offset : encoding.length;
    encoding.displacement_offset = encoding.immediate_offset - decoded.raw.disp.size / 8;
    return encoding;
}

static struct known_form *probe(uint64_t head, uint64_t tail, unsigned attempt) {
    uint64_t hash = (head + tail * 0xff51afd7ed558ccd) * 0x9e3779b97f4a7c15;
    return &known_forms[((hash >> (64 - TABLE_BITS)) + attempt) % TABLE_SIZE];
}

static __attribute__((noinline)) struct encoding learn(uint64_t head, uint64_t tail) {
    struct encoding encoding = encode(head, tail);
    pthread_mutex_lock(&adding);
    for (unsigned attempt = 0; attempt < MAX_PROBES; attempt++) {
        struct known_form *entry = probe(head, tail, attempt);
        if (!entry->head) {
            entry->tail = tail;
            entry->encoding = encoding;
            entry->head = head;
            break;
        }
    }
    pthread_mutex_unlock(&adding);
    return encoding;
}

static bool is_relative(uint64_t form) {
    return field(form, X86_KIND, X86_WIDTH) == X86_MEMORY &&
           field(form, X86_BASE, X86_INDEX) == X86_RIP;
}

static bool has_room(struct x86_encoder *code, size_t length) {
    if (length > (size_t)(code->end - code->next)) {
        code->full = true;
        code->end = code->next;
    }
    return !code->full;
}

static inline void fill_in(uint8_t *to, const struct encoding *encoding, int64_t displacement,
                           int64_t immediate) {
    memcpy(to, encoding, sizeof *encoding);
    memcpy(to + encoding->displacement_offset, &displacement, sizeof displacement);
    memcpy(to + encoding->immediate_offset, &immediate, sizeof immediate);
}

void x86_emit_form(struct x86_encoder *code, uint64_t head, uint64_t tail, int64_t displacement,
                   int64_t immediate) {
    const struct encoding *encoding = NULL;
    struct encoding learnt;
    for (unsigned attempt = 0; attempt < MAX_PROBES && !encoding; attempt++) {
        const struct known_form *entry = probe(head, tail, attempt);
        if (atomic_load_explicit(&entry->head, memory_order_acquire) == head && entry->tail == tail)
            encoding = &entry->encoding;
    }
    if (!encoding) {
        learnt = learn(head, tail);
        encoding = &learnt;
    }
    if (is_relative(head) || is_relative(head >> X86_FORM_BITS) ||
        (tail && (is_relative(tail) || is_relative(tail >> X86_FORM_BITS))))
        displacement -= (int64_t)(x86_here(code) + encoding->length);
    assert(displacement == (int32_t)displacement);
    if (code->end - code->next >= SCRIBBLE) {
        uint8_t *to = code->next;
        code->next += encoding->length;
        fill_in(to, encoding, displacement, immediate);
    } else {
        uint8_t bytes[SCRIBBLE];
        fill_in(bytes, encoding, displacement, immediate);
        x86_bytes(code, bytes, encoding->length);
    }
}

static void patch(struct x86_encoder *code, uint64_t jump, uint64_t target, size_t size) {
    if (code->full)
        return;
    int64_t distance = (int64_t)(target - jump);
    assert(distance == (size == 1 ? (int8_t)distance : (int32_t)distance));
    assert(jump >= code->origin + size && jump <= x86_here(code));
    memcpy(code->start + (jump - code->origin) - size, &distance, size);
}

void x86_patch(struct x86_encoder *code, uint64_t jump, uint64_t target) {
    patch(code, jump, target, sizeof(int32_t));
}

void x86_patch_short(struct x86_encoder *code, uint64_t jump, uint64_t target) {
    patch(code, jump, target, sizeof(int8_t));
}

static uint64_t jump_to_next(struct x86_encoder *code, ZydisMnemonic mnemonic,
                             enum x86_width width) {
    X86_EMIT(code, mnemonic, {X86_TARGET | width << X86_WIDTH, 0});
    return x86_here(code);
}

uint64_t x86_jump(struct x86_encoder *code, ZydisMnemonic mnemonic, uint64_t target) {
    uint64_t jump = jump_to_next(code, mnemonic, X86_INT32);
    if (target != X86_LATER)
        x86_patch(code, jump, target);
    return jump;
}

uint64_t x86_jump_short(struct x86_encoder *code, ZydisMnemonic mnemonic, uint64_t target) {
    uint64_t jump = jump_to_next(code, mnemonic, X86_INT8);
    if (target != X86_LATER)
        x86_patch_short(code, jump, target);
    return jump;
}

bool x86_reaches(const struct x86_encoder *code, uint64_t address) {
    int64_t from_start = (int64_t)(address - code->origin);
    return from_start <= INT32_MAX && from_start >= INT32_MIN + (code->end - code->start);
}

ZydisMnemonic x86_jcc(unsigned condition) {
    static const ZydisMnemonic mnemonics[] = {
        ZYDIS_MNEMONIC_JO, ZYDIS_MNEMONIC_JNO, ZYDIS_MNEMONIC_JB,  ZYDIS_MNEMONIC_JNB,
        ZYDIS_MNEMONIC_JZ, ZYDIS_MNEMONIC_JNZ, ZYDIS_MNEMONIC_JBE, ZYDIS_MNEMONIC_JNBE,
        ZYDIS_MNEMONIC_JS, ZYDIS_MNEMONIC_JNS, ZYDIS_MNEMONIC_JP,  ZYDIS_MNEMONIC_JNP,
        ZYDIS_MNEMONIC_JL, ZYDIS_MNEMONIC_JNL, ZYDIS_MNEMONIC_JLE, ZYDIS_MNEMONIC_JNLE,
    };
    return mnemonics[condition % 16];
}

void x86_bytes(struct x86_encoder *code, const void *bytes, size_t length) {
    if (!has_room(code, length))
        return;
    memcpy(code->next, bytes, length);
    code->next += length;
}

void x86_nops(struct x86_encoder *code, size_t length) {
    if (!length || !has_room(code, length))
        return;
    ZydisEncoderNopFill(code->next, length);
    code->next += length;
}

void x86_align(struct x86_encoder *code, size_t alignment) {
    x86_nops(code, -x86_here(code) % alignment);
}
