// Adds up the first FIELDS of the 8 fields of each record. The records are kept as an array of
// structs, or as a struct of arrays, with one array for each field.
#include "workload.h"

enum {
    FIELDS = 8,
    RECORDS = 1 << 18,
    GAP = 32, // keeps the arrays from starting in the same cache set
};

struct record {
    long field[FIELDS];
};

struct arrays {
    long field[FIELDS][RECORDS + GAP];
};

KERNEL long sum_structs(const struct record *records, size_t fields) {
    long sum = 0;
    for (size_t i = 0; i < RECORDS; i++)
        for (size_t field = 0; field < fields; field++)
            sum += records[i].field[field];
    return sum;
}

KERNEL long sum_arrays(const struct arrays *arrays, size_t fields) {
    long sum = 0;
    for (size_t i = 0; i < RECORDS; i++)
        for (size_t field = 0; field < fields; field++)
            sum += arrays->field[field][i];
    return sum;
}

int main(int argc, char **argv) {
    int structs = chosen(argc, argv, "structs");
    if (argc < 3 || argc > 4 || !(structs || chosen(argc, argv, "arrays")))
        usage("struct_layout structs|arrays FIELDS [ROUNDS]");
    size_t fields = number(argc, argv, 2, 1, FIELDS, 0);
    void *memory = allocate_cold(sizeof(struct arrays)); // the larger of the two
    long sum = 0;
    for (size_t rounds = rounds_from(argc, argv, 3); rounds--; next_round())
        sum += structs ? sum_structs(memory, fields) : sum_arrays(memory, fields);
    free(memory);
    return sum != 0;
}
