// Adds up two fields of 64-byte records, then of records that hold only those two.
#include "../pair.h"

enum {
    ORDERS = 500000,
    PASSES = 110
};

struct amount {
    uint32_t price, quantity;
};

struct order {
    struct amount amount;
    char customer[56];
};

KERNEL uint64_t total_of_orders(const struct order *orders) {
    uint64_t sum = 0;
    for (int i = 0; i < ORDERS; i++)
        sum += (uint64_t)orders[i].amount.price * orders[i].amount.quantity;
    return sum;
}

KERNEL uint64_t total_of_amounts(const struct amount *amounts) {
    uint64_t sum = 0;
    for (int i = 0; i < ORDERS; i++)
        sum += (uint64_t)amounts[i].price * amounts[i].quantity;
    return sum;
}

static uint64_t run(bool after) {
    struct order *orders = allocate(ORDERS * sizeof *orders);
    struct amount *amounts = allocate(ORDERS * sizeof *amounts);
    for (uint32_t i = 0; i < ORDERS; i++)
        *(after ? &amounts[i] : &orders[i].amount) = (struct amount){i % 1000, i % 7};
    uint64_t sum = 0;
    for (int pass = 0; pass < PASSES; pass++)
        sum += after ? total_of_amounts(amounts) : total_of_orders(orders);
    return sum;
}
