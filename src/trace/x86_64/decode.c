// Turns Zydis's view of an instruction into ours, and corrects it where it differs from the
// counting rules.
#include "trace/x86_64/instruction.h"

#include <Zydis/Zydis.h>
#include <string.h>

struct decoded {
    ZydisDecodedInstruction whole;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    const ZydisDecodedOperand *memory; // the last memory operand that is accessed, or NULL
};

static uint8_t gpr_of(ZydisRegister reg) {
    if (reg < ZYDIS_REGISTER_AL || reg > ZYDIS_REGISTER_R15)
        return NO_GPR;
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
    return (uint8_t)(whole - ZYDIS_REGISTER_RAX);
}

static uint8_t number_of(ZydisRegister reg) {
    return (uint8_t)ZydisRegisterGetId(reg);
}

static bool is_relative(const ZydisDecodedOperand *operand) {
    return operand->mem.base == ZYDIS_REGISTER_RIP || operand->mem.base == ZYDIS_REGISTER_EIP;
}

static bool is_stack(const ZydisDecodedOperand *operand) {
    return operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN &&
           (gpr_of(operand->mem.base) == RSP || gpr_of(operand->mem.base) == RBP);
}

// These name memory without loading or storing.
static bool only_names_memory(const ZydisDecodedInstruction *whole) {
    switch (whole->meta.category) {
    case ZYDIS_CATEGORY_NOP:
    case ZYDIS_CATEGORY_WIDENOP:
    case ZYDIS_CATEGORY_PREFETCH:
    case ZYDIS_CATEGORY_PREFETCHWT1:
    case ZYDIS_CATEGORY_CLDEMOTE:
    case ZYDIS_CATEGORY_CLWB:
    case ZYDIS_CATEGORY_MPX:
    case ZYDIS_CATEGORY_WAITPKG:
        return true;
    default:
        return false;
    }
}

static struct operand operand_of(const struct instruction *instruction,
                                 const ZydisDecodedInstruction *whole,
                                 const ZydisDecodedOperand *source) {
    struct operand operand = {
        .displacement = (uint64_t)source->mem.disp.value,
        .size = source->size / 8,
        .base = gpr_of(source->mem.base),
        .index = gpr_of(source->mem.index),
        .scale = source->mem.scale ? source->mem.scale : 1,
        .segment = source->mem.segment == ZYDIS_REGISTER_FS   ? SEGMENT_FS
                   : source->mem.segment == ZYDIS_REGISTER_GS ? SEGMENT_GS
                                                              : SEGMENT_NONE,
        .narrow = whole->address_width == 32 && !is_stack(source),
        .displaced = source->mem.disp.has_displacement,
        .reads = source->actions & ZYDIS_OPERAND_ACTION_MASK_READ,
        .writes = source->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE,
    };
    if (is_relative(source))
        operand.displacement += instruction_end(instruction);
    if (is_stack(source))
        operand.displacement = operand.writes ? -(uint64_t)operand.size : 0;
    else if (whole->mnemonic == ZYDIS_MNEMONIC_POP && operand.base == RSP)
        operand.displacement += operand.size;
    if (whole->mnemonic == ZYDIS_MNEMONIC_CLFLUSH || whole->mnemonic == ZYDIS_MNEMONIC_CLFLUSHOPT) {
        operand.reads = operand.writes = false;
        operand.flushes = true;
        operand.size = 1;
    }
    return operand;
}

static void note_relative(struct instruction *instruction, const ZydisDecodedInstruction *whole) {
    instruction->relative = true;
    instruction->relative_modrm = whole->raw.modrm.offset;
    uint8_t offset = 0;
    if (whole->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX)
        offset = whole->raw.evex.offset + 1;
    else if (whole->encoding == ZYDIS_INSTRUCTION_ENCODING_XOP)
        offset = whole->raw.xop.offset + 1;
    else if (whole->encoding == ZYDIS_INSTRUCTION_ENCODING_VEX && whole->raw.vex.size == 3)
        offset = whole->raw.vex.offset + 1;
    instruction->extension_inverted = offset != 0;
    instruction->has_extension = offset != 0 || (whole->attributes & ZYDIS_ATTRIB_HAS_REX);
    instruction->extension_offset = offset ? offset : whole->raw.rex.offset;
}

static void add_memory(struct instruction *instruction, struct decoded *decoded,
                       const ZydisDecodedOperand *source) {
    uint16_t registers = gpr_bit(gpr_of(source->mem.base)) | gpr_bit(gpr_of(source->mem.index));
    instruction->used |= registers;
    instruction->read |= registers;
    instruction->atomic |= decoded->whole.mnemonic == ZYDIS_MNEMONIC_XCHG;
    if (is_relative(source))
        note_relative(instruction, &decoded->whole);
    if (decoded->whole.meta.category == ZYDIS_CATEGORY_PREFETCH) {
        struct operand *operand = &instruction->operands[0];
        *operand = operand_of(instruction, &decoded->whole, source);
        operand->reads = operand->writes = false;
        operand->prefetches = !operand->segment;
        operand->size = 1;
    }
    if (source->mem.type == ZYDIS_MEMOP_TYPE_AGEN || source->mem.type == ZYDIS_MEMOP_TYPE_MIB ||
        only_names_memory(&decoded->whole))
        return;
    if (instruction->operand_count == 2) {
        instruction->flow = FLOW_UNSUPPORTED;
        return;
    }
    decoded->memory = source;
    struct operand *operands = instruction->operands;
    operands[instruction->operand_count++] = operand_of(instruction, &decoded->whole, source);
    if (instruction->operand_count == 2 && !operands[0].reads) {
        struct operand store = operands[0];
        operands[0] = operands[1];
        operands[1] = store;
    }
}

static void add_register(struct instruction *instruction, const ZydisDecodedOperand *source) {
    ZydisRegister reg = source->reg.value;
    instruction->used |= gpr_bit(gpr_of(reg));
    if (source->actions & ZYDIS_OPERAND_ACTION_MASK_READ)
        instruction->read |= gpr_bit(gpr_of(reg));
    if (!(source->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
        return;
    instruction->written |= gpr_bit(gpr_of(reg));
    if (reg >= ZYDIS_REGISTER_ES && reg <= ZYDIS_REGISTER_GS && instruction->flow == FLOW_NEXT)
        instruction->flow = FLOW_RARE;
    // After a load of ss, a single step runs two instructions.
    if (reg == ZYDIS_REGISTER_SS && source->visibility == ZYDIS_OPERAND_VISIBILITY_EXPLICIT)
        instruction->flow = FLOW_UNSUPPORTED;
}

static void set_target(struct instruction *instruction, int64_t distance) {
    instruction->has_target = true;
    instruction->target = instruction_end(instruction) + (uint64_t)distance;
}

static enum flow flow_of_branch(struct instruction *instruction, const struct decoded *decoded) {
    const ZydisDecodedInstruction *whole = &decoded->whole;
    const ZydisDecodedOperand *first = &decoded->operands[0];
    bool direct = first->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && first->imm.is_relative;
    if (direct)
        set_target(instruction, first->imm.value.s);
    else if (first->type == ZYDIS_OPERAND_TYPE_REGISTER)
        instruction->value_register = gpr_of(first->reg.value);
    // Intel and AMD disagree on what an operand-size prefix does to a branch.
    bool resized = memchr(instruction->bytes, 0x66, whole->raw.prefix_count) && !whole->raw.rex.W;
    if (resized || whole->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR)
        return FLOW_RARE;
    switch (whole->meta.category) {
    case ZYDIS_CATEGORY_RET:
        return FLOW_RETURN;
    case ZYDIS_CATEGORY_CALL:
        return direct ? FLOW_CALL : FLOW_CALL_INDIRECT;
    case ZYDIS_CATEGORY_UNCOND_BR:
        return direct ? FLOW_JUMP : FLOW_JUMP_INDIRECT;
    default:
        instruction->condition = whole->opcode & 15;
        return whole->opcode >= 0xe0 ? FLOW_LOOP : FLOW_BRANCH;
    }
}

static enum flow flow_of(struct instruction *instruction, const struct decoded *decoded) {
    const ZydisDecodedInstruction *whole = &decoded->whole;
    switch (whole->mnemonic) {
    case ZYDIS_MNEMONIC_SYSCALL:
        return instruction->length == 2 ? FLOW_SYSCALL : FLOW_UNSUPPORTED;
    case ZYDIS_MNEMONIC_INT:
        return decoded->operands[0].imm.value.u == 0x80 ? FLOW_LEGACY_SYSCALL
               : decoded->operands[0].imm.value.u == 3  ? FLOW_TRAP
                                                        : FLOW_RARE;
    case ZYDIS_MNEMONIC_INT1:
    case ZYDIS_MNEMONIC_INT3:
        return FLOW_TRAP;
    case ZYDIS_MNEMONIC_XBEGIN:
        set_target(instruction, decoded->operands[0].imm.value.s);
        return FLOW_TRANSACTION;
    case ZYDIS_MNEMONIC_IRET:
    case ZYDIS_MNEMONIC_IRETD:
    case ZYDIS_MNEMONIC_IRETQ:
        instruction->loads_flags = true;
        return FLOW_RARE;
    case ZYDIS_MNEMONIC_WRFSBASE:
    case ZYDIS_MNEMONIC_WRGSBASE:
        return FLOW_RARE;
    case ZYDIS_MNEMONIC_SYSENTER:
    case ZYDIS_MNEMONIC_TILELOADD:
    case ZYDIS_MNEMONIC_TILELOADDT1:
    case ZYDIS_MNEMONIC_TILESTORED:
        return FLOW_UNSUPPORTED;
    default:
        if (whole->meta.branch_type != ZYDIS_BRANCH_TYPE_NONE &&
            whole->mnemonic != ZYDIS_MNEMONIC_XEND && whole->mnemonic != ZYDIS_MNEMONIC_XABORT)
            return flow_of_branch(instruction, decoded);
        return FLOW_NEXT;
    }
}

static void shape_gather(struct instruction *instruction, const struct decoded *decoded) {
    const ZydisDecodedInstruction *whole = &decoded->whole;
    ZydisRegister index = decoded->memory->mem.index;
    bool evex = whole->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX;
    uint8_t element_size = (evex ? whole->raw.evex.W : whole->raw.vex.W) ? 8 : 4;
    uint8_t index_size = whole->opcode & 1 ? 8 : 4;
    int widest = element_size > index_size ? element_size : index_size;
    instruction->shape = SHAPE_GATHERED;
    instruction->lanes = (struct vector_lanes){
        .count = (uint8_t)(whole->avx.vector_length / 8 / widest),
        .element_size = element_size,
        .mask_kind = evex ? MASK_OPMASK : MASK_VECTOR,
        .mask_register = number_of(evex ? whole->avx.mask.reg : decoded->operands[2].reg.value),
        .index_register = number_of(index),
        .index_size = index_size,
    };
}

static void shape_vector_masked(struct instruction *instruction, const struct decoded *decoded,
                                uint8_t element_size, enum mask_kind kind) {
    uint8_t count = (uint8_t)(instruction->operands[0].size / element_size);
    instruction->shape = SHAPE_MASKED;
    instruction->lanes =
        (struct vector_lanes){count, count, element_size, (uint8_t)kind,
                              .mask_register = number_of(decoded->operands[1].reg.value)};
}

// Permutes, shuffles and their like read all of their operand, since any lane may need any byte.
static bool reads_whatever_the_mask(const ZydisDecodedInstruction *whole) {
    switch (whole->meta.exception_class) {
    case ZYDIS_EXCEPTION_CLASS_E1NF:
    case ZYDIS_EXCEPTION_CLASS_E2NF:
    case ZYDIS_EXCEPTION_CLASS_E3NF:
    case ZYDIS_EXCEPTION_CLASS_E4NF:
    case ZYDIS_EXCEPTION_CLASS_E5NF:
    case ZYDIS_EXCEPTION_CLASS_E6NF:
    case ZYDIS_EXCEPTION_CLASS_E9NF:
    case ZYDIS_EXCEPTION_CLASS_E10NF:
    case ZYDIS_EXCEPTION_CLASS_E11NF:
        return true;
    default:
        return false;
    }
}

static unsigned broadcast_lanes(ZydisBroadcastMode mode) {
    static const uint8_t lanes[ZYDIS_BROADCAST_MODE_MAX_VALUE + 1] = {
        [ZYDIS_BROADCAST_MODE_1_TO_2] = 2,   [ZYDIS_BROADCAST_MODE_1_TO_4] = 4,
        [ZYDIS_BROADCAST_MODE_1_TO_8] = 8,   [ZYDIS_BROADCAST_MODE_1_TO_16] = 16,
        [ZYDIS_BROADCAST_MODE_1_TO_32] = 32, [ZYDIS_BROADCAST_MODE_1_TO_64] = 64,
        [ZYDIS_BROADCAST_MODE_2_TO_4] = 4,   [ZYDIS_BROADCAST_MODE_2_TO_8] = 8,
        [ZYDIS_BROADCAST_MODE_2_TO_16] = 16, [ZYDIS_BROADCAST_MODE_4_TO_8] = 8,
        [ZYDIS_BROADCAST_MODE_4_TO_16] = 16, [ZYDIS_BROADCAST_MODE_8_TO_16] = 16,
    };
    return lanes[mode];
}

static void shape_opmasked(struct instruction *instruction, const struct decoded *decoded) {
    const ZydisDecodedInstruction *whole = &decoded->whole;
    const ZydisDecodedOperand *destination = &decoded->operands[0];
    struct operand *operand = &instruction->operands[0];
    operand->reads = !operand->writes; // merging into memory does not read it
    unsigned elements = decoded->memory->element_count ? decoded->memory->element_count : 1;
    unsigned count = broadcast_lanes(whole->avx.broadcast.mode);
    if (!count) {
        bool to_vector = destination->type == ZYDIS_OPERAND_TYPE_REGISTER &&
                         ZydisRegisterGetClass(destination->reg.value) != ZYDIS_REGCLASS_MASK;
        // A lane may be made of several elements, as in a dot product.
        if (to_vector && destination->element_count && destination->element_count < elements)
            elements = destination->element_count;
        count = elements;
        if (operand->reads && reads_whatever_the_mask(whole)) {
            count = to_vector && elements > 1 ? destination->element_count : elements;
            elements = 1;
        }
    }
    bool packed = whole->opcode_map == ZYDIS_OPCODE_MAP_0F38 &&
                  ((whole->opcode & 0xfc) == 0x88 || (whole->opcode & 0xfe) == 0x62);
    instruction->shape = packed ? SHAPE_PACKED : SHAPE_MASKED;
    instruction->lanes = (struct vector_lanes){(uint8_t)count, (uint8_t)elements,
                                               (uint8_t)(operand->size / elements), MASK_OPMASK,
                                               .mask_register = number_of(whole->avx.mask.reg)};
}

static void shape_xsave(struct instruction *instruction, enum shape shape) {
    instruction->shape = (uint8_t)shape;
    instruction->value_register = RAX;
    instruction->operands[0].reads = shape == SHAPE_XRSTOR;
    instruction->operands[0].writes = shape != SHAPE_XRSTOR;
}

static void shape_enter(struct instruction *instruction, const struct decoded *decoded) {
    uint16_t size = decoded->whole.operand_width / 8;
    struct operand frame = {-(uint64_t)size, size, RBP, NO_GPR, .scale = 1, .reads = true};
    struct operand stack = {-(uint64_t)size, size, RSP, NO_GPR, .scale = 1, .writes = true};
    instruction->level = decoded->operands[1].imm.value.u & 31;
    instruction->shape = instruction->level ? SHAPE_ENTER : SHAPE_PLAIN;
    instruction->operands[0] = stack;
    instruction->operands[1] = frame;
    instruction->operand_count = instruction->level ? 2 : 1;
}

static void shape_by_mnemonic(struct instruction *instruction, const struct decoded *decoded) {
    switch (decoded->whole.mnemonic) {
    case ZYDIS_MNEMONIC_BT:
    case ZYDIS_MNEMONIC_BTC:
    case ZYDIS_MNEMONIC_BTR:
    case ZYDIS_MNEMONIC_BTS:
        if (decoded->operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER) {
            instruction->shape = SHAPE_BIT;
            instruction->value_register = gpr_of(decoded->operands[1].reg.value);
        }
        break;
    case ZYDIS_MNEMONIC_XLAT:
        instruction->shape = SHAPE_TABLE;
        instruction->value_register = RAX;
        instruction->operands[0].index = NO_GPR;
        break;
    case ZYDIS_MNEMONIC_ENTER:
        shape_enter(instruction, decoded);
        break;
    case ZYDIS_MNEMONIC_VMASKMOVPS:
    case ZYDIS_MNEMONIC_VPMASKMOVD:
        shape_vector_masked(instruction, decoded, 4, MASK_VECTOR);
        break;
    case ZYDIS_MNEMONIC_VMASKMOVPD:
    case ZYDIS_MNEMONIC_VPMASKMOVQ:
        shape_vector_masked(instruction, decoded, 8, MASK_VECTOR);
        break;
    case ZYDIS_MNEMONIC_MASKMOVDQU:
    case ZYDIS_MNEMONIC_VMASKMOVDQU:
        shape_vector_masked(instruction, decoded, 1, MASK_VECTOR);
        break;
    case ZYDIS_MNEMONIC_MASKMOVQ:
        shape_vector_masked(instruction, decoded, 1, MASK_MMX);
        break;
    case ZYDIS_MNEMONIC_XSAVE:
    case ZYDIS_MNEMONIC_XSAVE64:
    case ZYDIS_MNEMONIC_XSAVEOPT:
    case ZYDIS_MNEMONIC_XSAVEOPT64:
        shape_xsave(instruction, SHAPE_XSAVE);
        break;
    case ZYDIS_MNEMONIC_XSAVEC:
    case ZYDIS_MNEMONIC_XSAVEC64:
        shape_xsave(instruction, SHAPE_XSAVE_COMPACT);
        break;
    case ZYDIS_MNEMONIC_XRSTOR:
    case ZYDIS_MNEMONIC_XRSTOR64:
        shape_xsave(instruction, SHAPE_XRSTOR);
        break;
    default:
        break;
    }
}

static void find_shape(struct instruction *instruction, const struct decoded *decoded) {
    const ZydisDecodedInstruction *whole = &decoded->whole;
    if (whole->mnemonic == ZYDIS_MNEMONIC_CLZERO) {
        instruction->shape = SHAPE_LINE;
        instruction->operands[0] = (struct operand){0, 64, RAX, NO_GPR, .scale = 1, .writes = true};
        instruction->operand_count = 1;
        instruction->used |= gpr_bit(RAX);
    } else if (!decoded->memory) {
        return;
    } else if (whole->meta.category == ZYDIS_CATEGORY_STRINGOP) {
        instruction->written |= gpr_bit(RSI) | gpr_bit(RDI) | gpr_bit(RCX);
        instruction->used |= instruction->written;
        const uint8_t *prefixes = instruction->bytes;
        if (memchr(prefixes, 0xf3, whole->raw.prefix_count) ||
            memchr(prefixes, 0xf2, whole->raw.prefix_count)) {
            instruction->shape = SHAPE_REPEATED;
            instruction->value_register = RCX;
        }
    } else if (decoded->memory->mem.type == ZYDIS_MEMOP_TYPE_VSIB) {
        shape_gather(instruction, decoded);
    } else if (whole->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX && whole->raw.evex.aaa) {
        shape_opmasked(instruction, decoded);
    } else {
        shape_by_mnemonic(instruction, decoded);
    }
}

static void set_increment(struct instruction *instruction, uint8_t reg, int64_t amount) {
    instruction->incremented = reg;
    instruction->increment = amount;
}

static void increment_by_constant(struct instruction *instruction, uint8_t reg, int8_t sign,
                                  int64_t constant) {
    set_increment(instruction, reg, sign * constant);
    instruction->increment_sign = sign;
}

static void find_stack_increment(struct instruction *instruction, const struct decoded *decoded) {
    const ZydisDecodedOperand *first = &decoded->operands[0];
    int size = decoded->whole.operand_width / 8;
    if (decoded->whole.meta.category == ZYDIS_CATEGORY_PUSH)
        set_increment(instruction, RSP, -size);
    else if (instruction->flow == FLOW_CALL || instruction->flow == FLOW_CALL_INDIRECT)
        set_increment(instruction, RSP, -8);
    else if (instruction->flow == FLOW_RETURN)
        set_increment(
            instruction, RSP,
            8 + (first->type == ZYDIS_OPERAND_TYPE_IMMEDIATE ? (uint16_t)first->imm.value.u : 0));
    else if (decoded->whole.meta.category == ZYDIS_CATEGORY_POP &&
             !(first->visibility != ZYDIS_OPERAND_VISIBILITY_HIDDEN &&
               first->type == ZYDIS_OPERAND_TYPE_REGISTER && gpr_of(first->reg.value) == RSP))
        set_increment(instruction, RSP, size);
}

// Recognises the arithmetic that leaves a register's new value known.
static void find_arithmetic(struct instruction *instruction, const struct decoded *decoded) {
    const ZydisDecodedOperand *first = &decoded->operands[0], *second = &decoded->operands[1];
    if (decoded->whole.operand_width != 64 || !decoded->whole.operand_count_visible ||
        first->type != ZYDIS_OPERAND_TYPE_REGISTER)
        return;
    uint8_t reg = gpr_of(first->reg.value);
    ZydisMnemonic mnemonic = decoded->whole.mnemonic;
    if (mnemonic == ZYDIS_MNEMONIC_INC || mnemonic == ZYDIS_MNEMONIC_DEC) {
        set_increment(instruction, reg, mnemonic == ZYDIS_MNEMONIC_INC ? 1 : -1);
    } else if (mnemonic == ZYDIS_MNEMONIC_ADD || mnemonic == ZYDIS_MNEMONIC_SUB) {
        if (second->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
            increment_by_constant(instruction, reg, mnemonic == ZYDIS_MNEMONIC_ADD ? 1 : -1,
                                  second->imm.value.s);
    } else if (mnemonic == ZYDIS_MNEMONIC_LEA && second->mem.index == ZYDIS_REGISTER_NONE) {
        if (second->mem.base == first->reg.value)
            increment_by_constant(instruction, reg, 1, second->mem.disp.value);
        if (second->mem.base == ZYDIS_REGISTER_RIP) {
            instruction->is_constant = true;
            instruction->value_register = reg;
            set_target(instruction, second->mem.disp.value);
        }
    }
}

static void find_constants(struct instruction *instruction, const ZydisDecodedInstruction *whole) {
    // EVEX scales a displacement, 3DNow! ends with its opcode, and enter has two immediates.
    bool is_simple = (whole->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY ||
                      whole->encoding == ZYDIS_INSTRUCTION_ENCODING_VEX) &&
                     !whole->raw.imm[1].size &&
                     (!whole->raw.disp.size || whole->attributes & ZYDIS_ATTRIB_HAS_MODRM);
    if (is_simple && instruction->flow < FLOW_RETURN) {
        instruction->displacement_size = whole->raw.disp.size / 8;
        instruction->immediate_size = whole->raw.imm[0].size / 8;
    }
}

static bool replaces_flags(ZydisMnemonic mnemonic) {
    switch (mnemonic) {
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
    case ZYDIS_MNEMONIC_CMP:
    case ZYDIS_MNEMONIC_NEG:
    case ZYDIS_MNEMONIC_AND:
    case ZYDIS_MNEMONIC_OR:
    case ZYDIS_MNEMONIC_XOR:
    case ZYDIS_MNEMONIC_TEST:
        return true;
    default:
        return false;
    }
}

static bool run_zydis(struct decoded *decoded, const uint8_t *bytes, size_t available) {
    static _Thread_local ZydisDecoder decoder;
    static _Thread_local bool ready;
    if (!ready)
        ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ready = true;
    ZydisDecoderContext context;
    decoded->memory = NULL;
    decoded->operands[0].type = ZYDIS_OPERAND_TYPE_UNUSED;
    return ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, &context, bytes, available,
                                                      &decoded->whole)) &&
           ZYAN_SUCCESS(ZydisDecoderDecodeOperands(&decoder, &context, &decoded->whole,
                                                   decoded->operands,
                                                   decoded->whole.operand_count));
}

bool instruction_decode(struct instruction *instruction, uint64_t address, const uint8_t *bytes,
                        size_t available) {
    struct decoded decoded;
    if (!run_zydis(&decoded, bytes, available))
        return false;
    ZydisMnemonic mnemonic = decoded.whole.mnemonic;
    *instruction = (struct instruction){
        .address = address,
        .length = decoded.whole.length,
        .value_register = NO_GPR,
        .incremented = NO_GPR,
        .pushes_flags = mnemonic == ZYDIS_MNEMONIC_PUSHF || mnemonic == ZYDIS_MNEMONIC_PUSHFQ,
        .loads_flags = mnemonic == ZYDIS_MNEMONIC_POPF || mnemonic == ZYDIS_MNEMONIC_POPFQ,
        .tests_flags = decoded.whole.cpu_flags && decoded.whole.cpu_flags->tested,
        .replaces_flags = replaces_flags(mnemonic),
        .sets_flags = decoded.whole.cpu_flags && decoded.whole.cpu_flags->modified,
        .atomic = decoded.whole.attributes & ZYDIS_ATTRIB_HAS_LOCK,
        .fetches_and_adds = mnemonic == ZYDIS_MNEMONIC_XADD,
        .pauses = mnemonic == ZYDIS_MNEMONIC_PAUSE,
    };
    memcpy(instruction->bytes, bytes, instruction->length);
    instruction->flow = (uint8_t)flow_of(instruction, &decoded);
    for (unsigned i = 0; i < decoded.whole.operand_count; i++) {
        if (decoded.operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY)
            add_memory(instruction, &decoded, &decoded.operands[i]);
        else if (decoded.operands[i].type == ZYDIS_OPERAND_TYPE_REGISTER)
            add_register(instruction, &decoded.operands[i]);
    }
    if (mnemonic == ZYDIS_MNEMONIC_XOR && instruction->read == instruction->written &&
        decoded.operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER && !decoded.memory)
        instruction->read = 0; // it only clears the register
    find_shape(instruction, &decoded);
    find_stack_increment(instruction, &decoded);
    find_arithmetic(instruction, &decoded);
    find_constants(instruction, &decoded.whole);
    return true;
}
