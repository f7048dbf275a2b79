// build: cc -O1 -g -static
// Short enough to step. The tests know the lines by number.
#include "fill.h"

int main(void) {
    fill(5);
    fill(7);
}
