// What the encoder writes is read back by Zydis's decoder.
#include "base/x86_64/encoder.h"

#include "base/memory.h"
#include "support/test.h"

#include <pthread.h>
#include <string.h>

enum {
    ORIGIN = 0x400000
};

static uint8_t buffer[256];
static struct x86_encoder code;

static struct x86_encoder *start(size_t size) {
    memset(buffer, 0xcc, sizeof buffer);
    code = x86_encoder_at(buffer, size);
    code.origin = ORIGIN;
    return &code;
}

static const char *disassembly(void) {
    static char text[1024];
    char *end = text;
    ZydisFormatter formatter;
    ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_INTEL);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_FORCE_SIZE, true);
    ZydisDisassembledInstruction one;
    for (uint8_t *at = buffer; at < code.next; at += one.info.length) {
        uint64_t address = ORIGIN + (uint64_t)(at - buffer);
        assert_true(ZYAN_SUCCESS(ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, address, at,
                                                       (size_t)(code.next - at), &one)));
        ZydisFormatterFormatInstruction(&formatter, &one.info, one.operands,
                                        one.info.operand_count_visible, one.text, sizeof one.text,
                                        address, NULL);
        end = stpcpy(stpcpy(end, at > buffer ? "; " : ""), one.text);
    }
    return text;
}

#define CHECK(text, ...)                                                                           \
    do {                                                                                           \
        X86(start(sizeof buffer), __VA_ARGS__);                                                    \
        assert_string_equal(disassembly(), text);                                                  \
    } while (0)

TEST(each_kind_of_instruction_reads_back) {
    CHECK("mov sil, bl", MOV, reg8(RSI), reg8(RBX));
    CHECK("mov word ptr [r13], r9w", MOV, mem(2, R13, 0), reg16(R9));
    CHECK("mov eax, 0xFFFFFFFF", MOV, reg32(RAX), imm(UINT32_MAX));
    CHECK("mov r15, 0x123456789A", MOV, reg64(R15), imm(0x123456789a));
    CHECK("mov byte ptr [rsp+0x01], 0xC8", MOV, mem(1, RSP, 1), imm(200));
    CHECK("mov qword ptr [0x0000000000400100], 0x07", MOV, mem_rip(8, ORIGIN + 0x100), imm(7));
    CHECK("movzx ecx, ch", MOVZX, reg32(RCX), reg_named(ZYDIS_REGISTER_CH));
    CHECK("lea ecx, [r10*4]", LEA, reg32(RCX), mem_indexed(8, NO_GPR, R10, 4, 0));
    CHECK("imul eax, dword ptr [rbx-0x80], 0x80", IMUL, reg32(RAX), mem(4, RBX, -128), imm(128));
    CHECK("shl rdx, 0x01", SHL, reg64(RDX), imm(1));
    CHECK("shr rdx, cl", SHR, reg64(RDX), reg8(RCX));
    CHECK("shlx rax, r8, r9", SHLX, reg64(RAX), reg64(R8), reg64(R9));
    CHECK("rorx rax, qword ptr [rbx+0x08], 0x06", RORX, reg64(RAX), mem(8, RBX, 8), imm(6));
    CHECK("inc byte ptr [rax]", INC, mem(1, RAX, 0));
    CHECK("push 0x12345", PUSH, imm(0x12345));
    CHECK("pop r12", POP, reg64(R12));
    CHECK("call rax", CALL, reg64(RAX));
    CHECK("jmp qword ptr [r15+rax*8]", JMP, mem_indexed(8, R15, RAX, 8, 0));
    CHECK("ret", RET);
    CHECK("prefetcht0 byte ptr [rbx+0x200]", PREFETCHT0, mem(1, RBX, 512));
    CHECK("vmovdqu32 zmmword ptr [r11+0x40], zmm17", VMOVDQU32, mem(64, R11, 64),
          reg_named(ZYDIS_REGISTER_K0), reg_named(ZYDIS_REGISTER_ZMM17));
}

TEST(jumps_reach_their_targets) {
    uint64_t far = x86_jump(start(sizeof buffer), x86_jcc(5), X86_LATER);   // 6 bytes
    uint64_t near = x86_jump_short(&code, ZYDIS_MNEMONIC_JRCXZ, X86_LATER); // 2
    x86_jump(&code, ZYDIS_MNEMONIC_CALL, 0x1000);                           // 5
    x86_patch_short(&code, near, x86_here(&code));
    x86_jump_short(&code, ZYDIS_MNEMONIC_JMP, ORIGIN); // 2
    x86_align(&code, 16);
    x86_patch(&code, far, x86_here(&code));
    assert_string_equal(disassembly(), "jnz 0x0000000000400010; jrcxz 0x000000000040000D; "
                                       "call 0x0000000000001000; jmp 0x0000000000400000; nop");
    assert_true(x86_reaches(&code, ORIGIN + (uint64_t)INT32_MAX));
    assert_false(x86_reaches(&code, ORIGIN + (uint64_t)INT32_MAX + 1));
}

TEST(nothing_is_written_past_the_end) {
    for (size_t size = 0; size < 64; size++) {
        uint64_t jump = x86_jump(start(size), ZYDIS_MNEMONIC_JMP, X86_LATER); // 5 bytes
        x86_load_constant(&code, RAX, 1ull << 40);                            // 10
        x86_nops(&code, 11);
        x86_bytes(&code, "\x90\x90\x90", 3);
        X86(&code, RET);
        x86_patch(&code, jump, x86_here(&code));
        assert_int_equal(code.full, size < 30);
        for (size_t i = size; i < sizeof buffer; i++)
            assert_int_equal(buffer[i], 0xcc);
    }
}

static ZydisRegister named(enum gpr reg) {
    return reg == NO_GPR ? ZYDIS_REGISTER_NONE : ZYDIS_REGISTER_RAX + reg;
}

static int64_t random_constant(unsigned *seed) {
    return (int32_t)((uint32_t)rand_r(seed) << 1 ^ (uint32_t)rand_r(seed)) >> rand_r(seed) % 32;
}

// An operation on random memory, with a random immediate.
static bool reads_back(unsigned *seed) {
    static const ZydisMnemonic mnemonics[] = {
        ZYDIS_MNEMONIC_MOV, ZYDIS_MNEMONIC_ADD, ZYDIS_MNEMONIC_SUB, ZYDIS_MNEMONIC_AND,
        ZYDIS_MNEMONIC_OR,  ZYDIS_MNEMONIC_XOR, ZYDIS_MNEMONIC_CMP, ZYDIS_MNEMONIC_TEST};
    ZydisMnemonic mnemonic = mnemonics[rand_r(seed) % COUNT_OF(mnemonics)];
    unsigned size = 1u << rand_r(seed) % 4, scale = 1u << rand_r(seed) % 4;
    enum gpr base = rand_r(seed) % 17, index = rand_r(seed) % 16;
    index = index == RSP || rand_r(seed) % 2 ? NO_GPR : index;
    int64_t displacement = random_constant(seed), value = random_constant(seed);
    uint8_t bytes[32];
    struct x86_encoder own = x86_encoder_at(bytes, sizeof bytes);
    X86_EMIT(&own, mnemonic, mem_indexed(size, base, index, scale, displacement), imm(value));

    ZydisDecoder decoder;
    ZydisDecodedInstruction read;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes, sizeof bytes, &read, operands)) &&
           read.length == own.next - bytes && read.mnemonic == mnemonic &&
           operands[0].size == 8 * size && operands[0].mem.base == named(base) &&
           operands[0].mem.index == named(index) &&
           (index == NO_GPR || operands[0].mem.scale == scale) &&
           operands[0].mem.disp.value == displacement &&
           (operands[1].imm.value.u ^ (uint64_t)value) << (64 - 8 * size) == 0;
}

static void *count_wrong(void *argument) {
    unsigned seed = (unsigned)(uintptr_t)argument;
    uintptr_t wrong = 0;
    for (int i = 0; i < 20000; i++)
        wrong += !reads_back(&seed);
    return (void *)wrong;
}

// There are more forms here than the encoder remembers.
TEST(random_instructions_from_several_threads_read_back) {
    pthread_t threads[3];
    for (uintptr_t i = 0; i < COUNT_OF(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, count_wrong, (void *)(i + 1)), 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        void *wrong;
        pthread_join(threads[i], &wrong);
        assert_null(wrong);
    }
}
