// The counting rules for operands that depend on masks and other values. These need no particular
// CPU. Each operand is at 0x1000; the encodings are those that the GNU assembler gives.
#include "support/test.h"
#include "trace/x86_64/accesses.h"

#include <inttypes.h>
#include <stdio.h>

#define BYTES(text) (const uint8_t *)(text), sizeof(text) - 1

// As in "L1004+8 S1000+4": kind, address and size.
static void assert_accesses(const uint8_t *bytes, size_t length, struct runtime_values values,
                            const char *expected) {
    struct instruction instruction;
    assert_true(instruction_decode(&instruction, 0x400000, bytes, length));
    assert_int_equal(instruction.length, length);
    values.addresses[0] = 0x1000;
    struct executed_instruction execution;
    execution_describe(&execution, &instruction, &values);
    static const char kinds[] = "LSF";
    char text[512] = " ", *end = text;
    for (uint32_t i = 0; i < execution.step.access_count; i++) {
        const struct access *access = &execution.accesses[i];
        end +=
            sprintf(end, " %c%" PRIx64 "+%u", kinds[access->kind], access->address, access->size);
    }
    assert_string_equal(text + 1, expected);
}

static struct runtime_values value(uint64_t number) {
    return (struct runtime_values){.value = number};
}

TEST(a_masked_operand_spans_its_active_bytes) {
    // vmovdqu8 (%rax), %zmm0{%k1}
    assert_accesses(BYTES("\x62\xf1\x7f\x49\x6f\x00"), value(0x8000000000000100), "L1008+56");
    // vmovdqu8 (%rax), %ymm16{%k1}{z}
    assert_accesses(BYTES("\x62\xe1\x7f\xa9\x6f\x00"), value(0xffffffff00000006), "L1001+2");
    // vmovdqu32 %zmm0, (%rax){%k1}
    assert_accesses(BYTES("\x62\xf1\x7e\x49\x7f\x00"), value(0x0110), "S1010+20");
    // vmovdqu32 %xmm0, (%rax){%k1}
    assert_accesses(BYTES("\x62\xf1\x7e\x09\x7f\x00"), value(0xf0), "");
    // vpcmpeqb (%rax), %ymm17, %k1{%k2}
    assert_accesses(BYTES("\x62\xf1\x75\x22\x74\x08"), value(0x80000000), "L101f+1");
    // vpmovzxbd (%rax), %zmm0{%k1}
    assert_accesses(BYTES("\x62\xf2\x7d\x49\x31\x00"), value(0x0c00), "L100a+2");
    // vpmovqw %zmm0, (%rax){%k1}
    assert_accesses(BYTES("\x62\xf2\x7e\x49\x34\x00"), value(0x82), "S1002+14");
    // vcvtpd2ps (%rax), %ymm0{%k1}
    assert_accesses(BYTES("\x62\xf1\xfd\x49\x5a\x00"), value(0x80), "L1038+8");
    // vcvtps2pd (%rax), %xmm0{%k1}
    assert_accesses(BYTES("\x62\xf1\x7c\x09\x5a\x00"), value(0x0e), "L1004+4");
    // vaddsd (%rax), %xmm0, %xmm0{%k1}
    assert_accesses(BYTES("\x62\xf1\xff\x09\x58\x00"), value(2), "");
    // vaddsd (%rax), %xmm0, %xmm0{%k1}
    assert_accesses(BYTES("\x62\xf1\xff\x09\x58\x00"), value(1), "L1000+8");
    // vpdpbusd (%rax), %zmm0, %zmm1{%k1}
    assert_accesses(BYTES("\x62\xf2\x7d\x49\x50\x08"), value(0x8000), "L103c+4");
    // vextracti32x4 $1, %zmm0, (%rax){%k1}
    assert_accesses(BYTES("\x62\xf3\x7d\x49\x39\x00\x01"), value(0x14), "S1008+4");
}

TEST(a_broadcast_reads_the_elements_that_active_lanes_need) {
    // vpaddd (%rax){1to16}, %zmm0, %zmm0{%k1}
    assert_accesses(BYTES("\x62\xf1\x7d\x59\xfe\x00"), value(0x8000), "L1000+4");
    // vaddpd (%rax){1to2}, %xmm0, %xmm0{%k1}
    assert_accesses(BYTES("\x62\xf1\xfd\x19\x58\x00"), value(0xfc), "");
    // vpbroadcastb (%rax), %zmm0{%k1}
    assert_accesses(BYTES("\x62\xf2\x7d\x49\x78\x00"), value(1ull << 63), "L1000+1");
    // vbroadcasti32x4 (%rax), %zmm0{%k1}
    assert_accesses(BYTES("\x62\xf2\x7d\x49\x5a\x00"), value(0x4200), "L1004+8");
}

TEST(a_permute_reads_everything_if_any_lane_is_active) {
    // vpermd (%rax), %zmm0, %zmm0{%k1}
    assert_accesses(BYTES("\x62\xf2\x7d\x49\x36\x00"), value(0x8000), "L1000+64");
    // vpermd (%rax), %zmm0, %zmm0{%k1}
    assert_accesses(BYTES("\x62\xf2\x7d\x49\x36\x00"), value(0), "");
    // vpslld (%rax), %zmm0, %zmm0{%k1}
    assert_accesses(BYTES("\x62\xf1\x7d\x49\xf2\x00"), value(0x8000), "L1000+16");
}

TEST(compress_and_expand_are_packed) {
    // vpcompressd %zmm0, (%rax){%k1}
    assert_accesses(BYTES("\x62\xf2\x7d\x49\x8b\x00"), value(0x8a01), "S1000+16");
    // vpexpandq (%rax), %zmm0{%k1}
    assert_accesses(BYTES("\x62\xf2\xfd\x49\x89\x00"), value(0xff81), "L1000+16");
    // vpcompressb %zmm0, (%rax){%k1}
    assert_accesses(BYTES("\x62\xf2\x7d\x49\x63\x00"), value(7ull << 60), "S1000+3");
}

TEST(a_vector_mask_counts_by_top_bits) {
    struct runtime_values values = {.mask = {[0] = 0x80, [7] = 0x80, [19] = 0xff}};
    // vmaskmovps (%rax), %ymm1, %ymm0
    assert_accesses(BYTES("\xc4\xe2\x75\x2c\x00"), values, "L1004+16");
    // vpmaskmovq %ymm0, %ymm1, (%rax)
    assert_accesses(BYTES("\xc4\xe2\xf5\x8e\x00"), values, "S1000+8");
    // maskmovdqu %xmm1, %xmm0
    assert_accesses(BYTES("\x66\x0f\xf7\xc1"), values, "S1000+8");
}

TEST(a_gather_has_signed_indices_of_its_own_width) {
    struct runtime_values values = {.value = 0xfd, .mask = {[3] = 0x80, [7] = 0x80}};
    memcpy(values.indices, (int32_t[]){-2, -1, 5, 0, 7, 0, 1, 0}, 32);
    // vgatherdpd (%rax,%xmm1,8), %ymm0{%k1}
    assert_accesses(BYTES("\x62\xf2\xfd\x29\x92\x04\xc8"), values, "Lff0+8 L1028+8 L1000+8");
    // vpscatterqd %xmm0, (%rax,%ymm1,4){%k1}
    assert_accesses(BYTES("\x62\xf2\x7d\x29\xa1\x04\x88"), values, "Sff8+4 S101c+4 S1004+4");
    // vpgatherdd %xmm2, (%rax,%xmm1,4), %xmm0
    assert_accesses(BYTES("\xc4\xe2\x69\x90\x04\x88"), values, "Lff8+4 Lffc+4");
}

TEST(a_bit_number_moves_the_operand) {
    // btq %rcx, (%rax)
    assert_accesses(BYTES("\x48\x0f\xa3\x08"), value(130), "L1010+8");
    // btsl %ecx, (%rax)
    assert_accesses(BYTES("\x0f\xab\x08"), value(0xffffffff), "Lffc+4 Sffc+4");
    // btl $35, (%rax)
    assert_accesses(BYTES("\x0f\xba\x20\x23"), value(130), "L1000+4");
    // xlat
    assert_accesses(BYTES("\xd7"), value(0x1ff), "L10ff+1");
}

TEST(hints_are_not_accesses) {
    // clflush (%rax)
    assert_accesses(BYTES("\x0f\xae\x38"), value(0), "F1000+1");
    // clwb (%rax)
    assert_accesses(BYTES("\x66\x0f\xae\x30"), value(0), "");
    // prefetchw (%rax)
    assert_accesses(BYTES("\x0f\x0d\x08"), value(0), "");
    // movntdq %xmm0, (%rax)
    assert_accesses(BYTES("\x66\x0f\xe7\x00"), value(0), "S1000+16");
    // cmovne (%rax), %ecx
    assert_accesses(BYTES("\x0f\x45\x08"), value(0), "L1000+4");
    // fxsave (%rax)
    assert_accesses(BYTES("\x0f\xae\x00"), value(0), "S1000+512");
    // xsavec (%rax)
    assert_accesses(BYTES("\x0f\xc7\x20"), value(3), "S1000+576");
}
