// Two patterns that tell replacement policies apart. WAY is the cache's size over its ways, so that
// each WAY bytes of the array put one line in every set. The array has COUNT times that.
//
//   loop   goes round and round the array
//   hot    does too, but between two lines it returns to a hot line in the same set
//
// The order is scattered, and the same in each round, so that a prefetcher cannot hide the policy.
#include "workload.h"

static inline size_t advance(size_t at, size_t step, size_t end) {
    return at + step - (at + step >= end ? end : 0);
}

KERNEL size_t loop(const unsigned char *array, size_t bytes, size_t step, size_t visits) {
    size_t zero = 0; // a loaded 0 in each address keeps the loads from overlapping
    for (size_t at = 0; visits--; at = advance(at, step, bytes))
        zero = array[at + zero];
    return zero;
}

KERNEL size_t hot(const unsigned char *array, size_t bytes, size_t step, size_t way,
                  size_t visits) {
    size_t zero = 0, step_in_way = step % way;
    for (size_t at = 0, in_way = 0; visits--; at = advance(at, step, bytes)) {
        zero = array[bytes + in_way + zero];
        zero = array[at + zero];
        in_way = advance(in_way, step_in_way, way);
    }
    return zero;
}

int main(int argc, char **argv) {
    int looping = chosen(argc, argv, "loop");
    if (argc < 5 || argc > 6 || !(looping || chosen(argc, argv, "hot")))
        usage("replacement loop|hot COUNT WAY LINE [ROUNDS]");
    size_t way = number(argc, argv, 3, 1, 1 << 20, 0), line = number(argc, argv, 4, 1, way, 0);
    size_t bytes = number(argc, argv, 2, 1, MOST / way, 0) * way;
    size_t step = scattering_step(bytes / line) * line;
    size_t visits = bytes / line * rounds_from(argc, argv, 5);
    unsigned char *array = allocate_cold(bytes + way);
    size_t zero = looping ? loop(array, bytes, step, visits) : hot(array, bytes, step, way, visits);
    free(array);
    return zero != 0;
}
