// Adds up the first FIELDS of the 8 fields of each record. The records are kept as an array of
// structs, or as a struct of arrays, with one array for each field. GAP unused bytes after each
// of those keep them from starting in the same cache set.
#include "workload.h"

enum {
    FIELDS = 8,
    RECORDS = 1 << 18,
    GAP = 256,
};

struct record {
    long field[FIELDS];
};

KERNEL long sum_structs(const struct record *records, size_t count, size_t fields) {
    long sum = 0;
    for (size_t i = 0; i < count; i++)
        for (size_t field = 0; field < fields; field++)
            sum += records[i].field[field];
    return sum;
}

KERNEL long sum_arrays(size_t pitch, const long arrays[FIELDS][pitch], size_t count,
                       size_t fields) {
    long sum = 0;
    for (size_t i = 0; i < count; i++)
        for (size_t field = 0; field < fields; field++)
            sum += arrays[field][i];
    return sum;
}

int main(int argc, char **argv) {
    int structs = chosen(argc, argv, "structs");
    if (argc < 3 || argc > 6 || !(structs || chosen(argc, argv, "arrays")))
        usage("struct_layout structs|arrays FIELDS [RECORDS GAP] [ROUNDS]");
    size_t fields = number(argc, argv, 2, 1, FIELDS, 0);
    int sized = argc > 4;
    size_t count = sized ? number(argc, argv, 3, 1, MOST / sizeof(struct record), 0) : RECORDS;
    size_t pitch = count + (sized ? number(argc, argv, 4, 0, 1 << 20, 0) : GAP) / sizeof(long);
    void *memory = allocate_cold(sizeof(long[FIELDS][pitch])); // the larger of the two
    long sum = 0;
    for (size_t rounds = rounds_from(argc, argv, sized ? 5 : 3); rounds--; next_round())
        sum +=
            structs ? sum_structs(memory, count, fields) : sum_arrays(pitch, memory, count, fields);
    free(memory);
    return sum != 0;
}
