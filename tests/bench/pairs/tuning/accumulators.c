// A dot product that fits L1, with one accumulator and then with four.
#include "../pair.h"

enum {
    LENGTH = 1000,
    PASSES = 90000
};

KERNEL double with_one(const double *a, const double *b) {
    double sum = 0;
    for (int i = 0; i < LENGTH; i++)
        sum += a[i] * b[i];
    return sum;
}

KERNEL double with_four(const double *a, const double *b) {
    double first = 0, second = 0, third = 0, fourth = 0;
    for (int i = 0; i < LENGTH; i += 4) {
        first += a[i] * b[i];
        second += a[i + 1] * b[i + 1];
        third += a[i + 2] * b[i + 2];
        fourth += a[i + 3] * b[i + 3];
    }
    return first + second + third + fourth;
}

static uint64_t run(bool after) {
    static double a[LENGTH], b[LENGTH];
    for (int i = 0; i < LENGTH; i++) {
        a[i] = i % 13;
        b[i] = i % 7;
    }
    double sum = 0;
    for (int pass = 0; pass < PASSES; pass++)
        sum += after ? with_four(a, b) : with_one(a, b);
    return (uint64_t)sum;
}
