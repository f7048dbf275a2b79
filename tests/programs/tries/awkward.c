// build: gcc -g -O1
// Types that --try must decline. It copies its input to its output, and fails without any.
#include <stdio.h>
#include <stdlib.h>

enum {
    COUNT = 2000
};

struct flags {
    unsigned low : 3, high : 5;
    long value;
} flags[COUNT];

struct __attribute__((packed)) wire {
    char kind;
    long value;
} wires[COUNT];

struct pair {
    long first, second;
};

struct body {
    struct pair position;
    long mass;
    struct pair speed;
} bodies[COUNT];

struct link {
    struct link *next;
    long value;
} * links;

struct unused {
    long first, second;
} unused;

int main(void) {
    int copied = 0;
    for (int byte; (byte = getchar()) != EOF; copied++)
        putchar(byte);
    for (int i = 0; copied && i < COUNT; i++) {
        flags[i].value = wires[i].value = bodies[i].speed.first = i;
        struct link *link = malloc(sizeof *link);
        link->next = links;
        links = link;
    }
    for (struct link *link = links; link; link = link->next)
        link->value = 1;
    return !copied;
}
