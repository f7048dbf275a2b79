// An array as rows and columns of cells. A cell is one element, or a tile of them in a large array.
#pragma once

#include "arrays/array.h"

enum {
    GRID_MAX_SIDE = 256, // in cells
};

enum shape_source {
    SHAPE_GIVEN,
    SHAPE_TYPE,   // from DWARF
    SHAPE_BLOCKS, // each heap block is a row, or an element
    SHAPE_GUESSED,
};

struct array_shape {
    uint64_t element, row; // in bytes, and in elements
    enum shape_source element_source, row_source;
};

// An access counts in the cell of its first byte, and once more where it enters another line.
struct grid_cell {
    uint64_t accesses, misses;
    bool touched; // perhaps only by the rest of a wide access
};

struct grid {
    const struct mapped_array *array;
    struct array_shape shape;
    uint64_t first_row, row_count;    // of the array; a long one has only the rows that were used
    uint64_t cell_width, cell_height; // in elements and rows
    size_t columns, rows;
    struct grid_cell *cells; // by row
    uint64_t rounding;       // if not 0, accesses were placed only to so many bytes
    // If only a small part at the start was used, and densely: its elements, and a row to suit
    // them.
    uint64_t leading_elements, leading_row;
};

// What is 0 in `given` is found out.
struct grid grid_make(const struct census *census, const struct mapped_array *array,
                      struct array_shape given);
// The same in at most `side` cells each way.
struct grid grid_shrink(const struct grid *grid, size_t side);
void grid_free(struct grid *grid);

static inline struct grid_cell *grid_cell_at(const struct grid *grid, size_t row, size_t column) {
    return &grid->cells[row * grid->columns + column];
}

static inline double grid_miss_rate(const struct grid_cell *cell) {
    return cell->accesses ? (double)cell->misses / (double)cell->accesses : 0;
}
