#include <stdio.h>

int main(void) {
    fputs("cachecheck: no commands are built yet\n", stderr);
    return 125;
}
