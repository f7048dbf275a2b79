#include "time_model/operation.h"

#include "support/test.h"

#include <Zydis/Zydis.h>

#define decode(...)                                                                                \
    operation_decode((const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

static bool feeds(struct operation first, struct operation second) {
    for (size_t i = 0; i < COUNT_OF(first.targets); i++)
        if (memchr(second.sources, first.targets[i], sizeof second.sources) ||
            memchr(second.address, first.targets[i], sizeof second.address))
            return true;
    return false;
}

TEST(the_quick_test_for_a_branch_agrees_with_the_decoder) {
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    unsigned branches = 0;
    for (uint64_t seed = 1, i = 0; i < 200000; i++) {
        uint64_t words[] = {test_random(&seed), test_random(&seed)};
        ZydisDecodedInstruction whole;
        if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, words, 15, &whole)) ||
            whole.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR ||
            whole.mnemonic == ZYDIS_MNEMONIC_JKZD || whole.mnemonic == ZYDIS_MNEMONIC_JKNZD ||
            whole.meta.isa_ext == ZYDIS_ISA_EXT_RTM)
            continue;
        bool expected = whole.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE;
        branches += expected;
        if (operation_is_branch((const uint8_t *)words, whole.length) != expected)
            fail_because("it is wrong about %s", ZydisMnemonicGetString(whole.mnemonic));
    }
    assert_true(branches > 10000);
}

TEST(dependences_go_through_registers_and_flags) {
    struct operation add = decode(0x48, 0x01, 0xd8);    // add rax, rbx
    assert_true(feeds(add, decode(0x74, 0x00)));        // jz
    assert_true(feeds(add, decode(0x8b, 0x08)));        // mov ecx, [rax]
    assert_true(feeds(add, decode(0x88, 0xc8)));        // mov al, cl
    assert_true(feeds(add, decode(0x8d, 0x48, 0x01)));  // lea ecx, [rax + 1]
    assert_false(feeds(add, decode(0x89, 0xc8)));       // mov eax, ecx
    assert_false(feeds(add, decode(0x31, 0xc0)));       // xor eax, eax
    assert_false(feeds(add, decode(0x0f, 0x1f, 0x00))); // nop [rax]
    assert_false(feeds(decode(0x50), decode(0x59)));    // push rax; pop rcx
    assert_true(
        feeds(decode(0x89, 0xc8), decode(0x0f, 0x44, 0xc2))); // mov eax, ecx; cmovz eax, edx
}

TEST(operations_have_their_kinds) {
    assert_int_equal(decode(0x48, 0xf7, 0xf1).kind, OPERATION_DIVIDE);             // div rcx
    assert_int_equal(decode(0x0f, 0xaf, 0xc1).kind, OPERATION_MULTIPLY);           // imul eax, ecx
    assert_int_equal(decode(0xf2, 0x0f, 0x59, 0xc1).kind, OPERATION_FLOAT);        // mulsd
    assert_int_equal(decode(0xc4, 0xe2, 0xf5, 0xb8, 0xc2).kind, OPERATION_FLOAT);  // vfmadd231pd
    assert_int_equal(decode(0xf2, 0x0f, 0x51, 0xc1).kind, OPERATION_FLOAT_DIVIDE); // sqrtsd
    assert_int_equal(decode(0x66, 0x0f, 0xfe, 0xc1).kind, OPERATION_SIMPLE);       // paddd
    assert_int_equal(decode(0x0f, 0x28, 0xc1).kind, OPERATION_MOVE);               // movaps
    assert_int_equal(decode(0xf0, 0xff, 0x00).kind, OPERATION_ATOMIC);             // lock inc
    assert_int_equal(decode(0x87, 0x08).kind, OPERATION_ATOMIC);      // xchg [rax], ecx
    assert_int_equal(decode(0x0f, 0x05).kind, OPERATION_SERIALISING); // syscall
}
