// build: cc -O2 -g -fno-tree-vectorize
// Loops whose cause is known, chosen by name. The sizes suit the generic machine.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

struct order {
    long serial, price;
    char note[192];
    long amount;
};

static volatile struct order orders[20000];
static volatile long grid[1001][1001], table[4160];
static volatile int narrow[20000][8];
static volatile _Alignas(4096) struct {
    long key;
    char rest[4088];
} pages[32];
static volatile _Alignas(4096) int a[1024], b[1024], c[1024], d[1024], e[1024], f[1024], g[1024],
    h[1024], k[1024], m[1024];
static volatile long sum;

static uint32_t next_random(void) {
    static uint64_t state;
    state = state * 6364136223846793005 + 1;
    return (uint32_t)(state >> 33);
}

static void records(void) {
    for (int round = 0; round < 5; round++)
        for (int i = 0; i < 20000; i++)
            if (orders[i].amount + next_random() % 3 == 0)
                sum += orders[i].price;
}

static void backwards(void) {
    for (int i = 20000; i--;)
        sum += orders[i].serial;
}

static void rounds(void) {
    for (int round = 0; round < 10; round++)
        backwards();
}

static void page_records(void) {
    for (int round = 0; round < 2000; round++)
        for (int i = 0; i < 32; i++)
            sum += pages[i].key;
}

static void narrow_columns(void) {
    for (int column = 0; column < 8; column++)
        for (int row = 0; row < 20000; row++)
            sum += narrow[row][column];
}

static __attribute__((noinline)) float *new_matrix(void) {
    return malloc(sizeof(float[128][2048]));
}

// The allocator puts the second block an odd number of pages from the first.
static void two_blocks(void) {
    volatile float *left = new_matrix(), *right = new_matrix();
    for (int row = 0; row < 128; row++)
        for (int column = 0; column < 512; column++)
            left[row * 2048 + column] = right[row * 2048 + column] = 1;
    for (int column = 0; column < 512; column++)
        for (int row = 0; row < 128; row++)
            sum += (long)(left[row * 2048 + column] + right[row * 2048 + column]);
    free((void *)left);
    free((void *)right);
}

static void aligned_arrays(void) {
    for (int round = 0; round < 20; round++)
        for (int i = 0; i < 1024; i++) {
            int total = a[i] + b[i] + c[i];
            total += d[i] + e[i] + f[i];
            total += g[i] + h[i] + k[i];
            m[i] = total;
        }
}

// 32.5K, in a cache of 32K.
static void just_too_large(void) {
    for (int i = 0; i < 1000000; i++)
        sum += table[next_random() % 4160];
}

static void small_then_large(void) {
    page_records();
    for (int column = 0; column < 400; column++)
        for (int row = 0; row < 1001; row++)
            sum += grid[row][column];
}

static void unaligned_stream(void) {
    for (size_t at = 4; at + 8 < sizeof grid / 4; at += 8) {
        long word;
        memcpy(&word, (const char *)grid + at, sizeof word);
        sum += word;
    }
}

// Each step is 7,919 buckets, so a pass over the table has only 12 or 13.
static void hashed_keys(void) {
    static volatile long buckets[100003];
    for (unsigned key = 0; key < 300000; key++)
        buckets[key * 7919 % 100003]++;
}

// Its passes are as short, but they do go down columns.
static void short_columns(void) {
    static volatile long planes[13][1000][9];
    for (int x = 0; x < 8; x++)
        for (int y = 0; y < 1000; y++)
            for (int z = 0; z < 13; z++)
                sum += planes[z][y][x];
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } walks[] = {
        {"records", records},
        {"backwards", backwards},
        {"rounds", rounds},
        {"page_records", page_records},
        {"narrow_columns", narrow_columns},
        {"two_blocks", two_blocks},
        {"aligned_arrays", aligned_arrays},
        {"just_too_large", just_too_large},
        {"small_then_large", small_then_large},
        {"unaligned_stream", unaligned_stream},
        {"hashed_keys", hashed_keys},
        {"short_columns", short_columns},
    };
    for (size_t i = 0; argc > 1 && i < sizeof walks / sizeof *walks; i++)
        if (strcmp(argv[1], walks[i].name) == 0) {
            walks[i].run();
            return 0;
        }
    return 1;
}
