// Filling in a form's constants against decoding each instruction in full.
#include "trace/x86_64/decoder.h"

#include "support/test.h"

#include <string.h>

// Returns its length, or 0.
static unsigned assert_same(struct decoder *decoder, uint64_t address, const uint8_t *bytes,
                            size_t available) {
    struct instruction expected, actual;
    bool valid = instruction_decode(&expected, address, bytes, available);
    assert_int_equal(decoder_decode(decoder, &actual, address, bytes, available), valid);
    if (!valid)
        return 0;
#define ASSERT_SAME(field) assert_int_equal(actual.field, expected.field)
    ASSERT_SAME(address);
    ASSERT_SAME(length);
    ASSERT_SAME(target);
    ASSERT_SAME(increment);
    ASSERT_SAME(incremented);
    ASSERT_SAME(flow);
    ASSERT_SAME(shape);
    ASSERT_SAME(level);
    ASSERT_SAME(used);
    ASSERT_SAME(written);
    ASSERT_SAME(operand_count);
    for (unsigned i = 0; i < expected.operand_count; i++) {
        ASSERT_SAME(operands[i].displacement);
        ASSERT_SAME(operands[i].size);
        ASSERT_SAME(operands[i].reads);
        ASSERT_SAME(operands[i].writes);
    }
    assert_memory_equal(&actual.lanes, &expected.lanes, sizeof expected.lanes);
    assert_memory_equal(actual.bytes, bytes, expected.length);
    return expected.length;
}

TEST(this_programs_own_code_decodes_the_same) {
    extern const uint8_t etext[];
    struct decoder decoder = {0};
    size_t count = 0;
    for (const uint8_t *at = (const uint8_t *)assert_same; at < etext; at++)
        count += assert_same(&decoder, (uintptr_t)at, at, (size_t)(etext - at)) > 0;
    assert_true(decoder.forms.count > 100 && decoder.forms.count < count / 2);
    decoder_free(&decoder);
}

// Each random instruction is followed by others that differ in more and more of its last bytes.
TEST(random_instructions_decode_the_same) {
    static const uint8_t starts[] = {0x48, 0x4c, 0x0f, 0x66, 0x67, 0x64, 0xc4, 0xc5, 0x62, 0x8f};
    uint64_t seed = 1;
    for (int round = 0; round < 10; round++) {
        struct decoder decoder = {0};
        for (int trial = 0; trial < 10000; trial++) {
            uint8_t bytes[32];
            for (size_t i = 0; i < sizeof bytes; i++)
                bytes[i] = (uint8_t)test_random(&seed);
            for (uint64_t i = test_random(&seed) % 3; i-- > 0;)
                bytes[i] = starts[test_random(&seed) % COUNT_OF(starts)];
            for (unsigned i = assert_same(&decoder, test_random(&seed), bytes, sizeof bytes);
                 i-- > 1;) {
                bytes[i] = (uint8_t)test_random(&seed);
                assert_same(&decoder, test_random(&seed), bytes,
                            1 + test_random(&seed) % sizeof bytes);
            }
        }
        decoder_free(&decoder);
    }
}
