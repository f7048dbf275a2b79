// build: gcc -O2
// expect: exit=0
// Code is rewritten so often that the translator has to throw all of its work away.
#include "programs/x86_64/check.h"

int main(void) {
    unsigned char *code = map_pages(1, PROT_READ | PROT_WRITE | PROT_EXEC);
    long total = 0;
    memcpy(code, (unsigned char[]){0xb8, 0, 0, 0, 0, 0xc3}, 6);
    for (int value = 0; value < 45000; value++) {
        *(volatile int *)(code + 1) = value;
        total += ((int (*)(void))code)();
    }
    printf("%ld\n", total);
}
