// Keeps a million small heap blocks alive, and walks them ten times.
#include <stdio.h>
#include <stdlib.h>

struct node {
    struct node *next;
    long value;
};

int main(void) {
    struct node *list = NULL;
    for (long i = 0; i < 1000000; i++) {
        struct node *node = malloc(sizeof *node);
        if (!node)
            abort();
        *node = (struct node){list, i};
        list = node;
    }
    long sum = 0;
    for (int round = 0; round < 10; round++)
        for (const struct node *node = list; node; node = node->next)
            sum += node->value;
    printf("%ld\n", sum);
    while (list) {
        struct node *next = list->next;
        free(list);
        list = next;
    }
    return 0;
}
