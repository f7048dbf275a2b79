// build: gcc -O2
// expect: exit=0
// All 32 ZMM and 8 mask registers survive branches, a system call and a handler that
// clears them; masked accesses do not touch inactive lanes. Exits 77 without AVX-512.
#include <immintrin.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#define CHECK(c)                                                                                   \
    do {                                                                                           \
        if (!(c)) {                                                                                \
            printf("FAIL line %d: %s\n", __LINE__, #c);                                            \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

void round_trip(long pid, long sig, const void *in, void *out), clear_all(void);
#define EACH_Z                                                                                     \
    ".irp "                                                                                        \
    "n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
#define EACH_K ".irp n,0,1,2,3,4,5,6,7\n"
__asm__(".text\nround_trip: mov %rcx, %r8\n" EACH_Z
        " vmovdqu64 64*\\n(%rdx), %zmm\\n\n.endr\n" EACH_K " kmovq 2048+8*\\n(%rdx), %k\\n\n.endr\n"
        " lea 1f(%rip), %rax\n jmp *%rax\n1: mov $62, %eax\n syscall\n" // kill(pid, sig)
        EACH_Z " vmovdqu64 %zmm\\n, 64*\\n(%r8)\n.endr\n" EACH_K
        " kmovq %k\\n, 2048+8*\\n(%r8)\n.endr\n vzeroupper\n ret\n"
        "clear_all:\n" EACH_Z " vpxord %zmm\\n, %zmm\\n, %zmm\\n\n.endr\n" EACH_K
        " kxorq %k\\n, %k\\n, %k\\n\n.endr\n ret\n");

static volatile int handled;
static void handler(int sig) {
    clear_all();
    handled++;
}

static __attribute__((target("avx512f"), noipa)) int masked(int *last4) {
    __m512i index = _mm512_setr_epi32(3, 2, 1, 0, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    __m512i loaded = _mm512_maskz_loadu_epi32(0xf, last4);
    __m512i gathered = _mm512_mask_i32gather_epi32(_mm512_setzero_si512(), 0xf, index, last4, 4);
    _mm512_mask_i32scatter_epi32(last4, 0xf, index, loaded, 4);
    return _mm512_reduce_add_epi32(_mm512_mullo_epi32(loaded, gathered));
}

int main(void) {
    if (!__builtin_cpu_supports("avx512f") || !__builtin_cpu_supports("avx512bw"))
        return 77;
    static unsigned char in[2112], out[2112];
    for (int i = 0; i < 2112; i++)
        in[i] = i * 7 + i / 256 + 1;
    signal(SIGUSR1, handler);
    round_trip(getpid(), SIGUSR1, in, out);
    CHECK(handled == 1 && !memcmp(in, out, sizeof in));
    puts("ZMM and mask registers intact");

    char *page = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(page + 4096, 4096, PROT_NONE);
    int *last4 = (int *)(page + 4096) - 4;
    for (int i = 0; i < 4; i++)
        last4[i] = i + 1;
    CHECK(masked(last4) == 20 && last4[0] == 4 && last4[3] == 1);
    puts("inactive lanes do not fault");
}
