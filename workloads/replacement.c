// Two patterns that tell replacement policies apart. WAY is the cache's size over its ways, so that
// each WAY bytes of the array put one line in every set. The array has COUNT times that.
//
//   loop   goes round and round the array
//   hot    does too, but between two lines it returns to a hot line in the same set
#include "workload.h"

KERNEL size_t loop(const unsigned char *array, size_t bytes, size_t line, size_t rounds) {
    size_t zero = 0; // a loaded 0 in each address keeps the loads from overlapping
    while (rounds--)
        for (size_t at = 0; at < bytes; at += line)
            zero = array[at + zero];
    return zero;
}

KERNEL size_t hot(const unsigned char *array, size_t bytes, size_t line, size_t way,
                  size_t rounds) {
    size_t zero = 0;
    while (rounds--)
        for (size_t start = 0; start < bytes; start += way)
            for (size_t at = 0; at < way; at += line) {
                zero = array[bytes + at + zero];
                zero = array[start + at + zero];
            }
    return zero;
}

int main(int argc, char **argv) {
    int looping = chosen(argc, argv, "loop");
    if (argc < 5 || argc > 6 || !(looping || chosen(argc, argv, "hot")))
        usage("replacement loop|hot COUNT WAY LINE [ROUNDS]");
    size_t way = number(argc, argv, 3, 1, 1 << 20, 0), line = number(argc, argv, 4, 1, way, 0);
    size_t bytes = number(argc, argv, 2, 1, MOST / way, 0) * way;
    size_t rounds = rounds_from(argc, argv, 5);
    unsigned char *array = allocate_cold(bytes + way);
    size_t zero = looping ? loop(array, bytes, line, rounds) : hot(array, bytes, line, way, rounds);
    free(array);
    return zero != 0;
}
