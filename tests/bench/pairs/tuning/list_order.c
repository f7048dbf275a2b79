// Walks a list whose nodes are scattered, then one whose nodes lie in the order of the walk.
#include "../pair.h"

enum {
    BITS = 19,
    NODES = 1 << BITS,
    PASSES = 5
};

struct node {
    struct node *next;
    uint64_t values[7];
};

KERNEL uint64_t walk(const struct node *node) {
    uint64_t hash = 0;
    for (; node; node = node->next)
        for (int i = 0; i < 7; i++)
            hash = hash * 31 + node->values[i];
    return hash;
}

static uint64_t run(bool after) {
    struct node *nodes = allocate(NODES * sizeof *nodes), *head = NULL;
    for (uint32_t i = NODES; i-- > 0;) {
        struct node *node = &nodes[after ? i : shuffled(i, BITS)];
        node->next = head;
        node->values[0] = i;
        head = node;
    }
    uint64_t sum = 0;
    for (int pass = 0; pass < PASSES; pass++)
        sum += walk(head);
    return sum;
}
