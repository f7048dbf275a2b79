#include "arrays/grid.h"

#include "symbols/lines.h"

#include <math.h>
#include <string.h>

enum {
    WIDEST_SCALAR = 8,  // a wider access is taken for several elements
    SHORTEST_ROW = 128, // bytes; a smaller heap block is an element
    SCALAR_VOTES = 64,  // memset and memcpy use single bytes or vectors, whatever the type
    SMALL_PART = 4,     // of an array is at most this fraction of it
    PAGE = 4096,
};

// Takes a histogram's bins to their places in an array, which are bytes from its start.
struct array_walk {
    const struct mapped_array *array;
    size_t part;
    void (*visit)(void *context, uint64_t place, const struct bin *bin);
    void *context;
};

static void find_place(void *context, uint64_t offset, const struct bin *bin) {
    struct array_walk *walk = context;
    const struct array_part *parts = walk->array->parts.items;
    while (walk->part + 1 < walk->array->parts.count && parts[walk->part + 1].offset <= offset)
        walk->part++;
    uint64_t within = offset - parts[walk->part].offset;
    if (within < parts->size)
        walk->visit(walk->context, walk->part * parts->size + within, bin);
}

static void walk_array(const struct histogram *histogram, const struct mapped_array *array,
                       void (*visit)(void *, uint64_t, const struct bin *), void *context) {
    histogram_visit(histogram, find_place, &(struct array_walk){array, 0, visit, context});
}

struct array_use {
    bool any;
    uint64_t first, last, touched;     // bytes
    uint64_t votes[WIDEST_SCALAR + 1]; // for each size of an element
};

static void note_use(void *context, uint64_t place, const struct bin *bin) {
    struct array_use *use = context;
    use->first = use->any ? use->first : place;
    use->any = true;
    use->touched += bin->widest;
    if (place + bin->widest - 1 > use->last)
        use->last = place + bin->widest - 1;
    uint64_t width = bin->narrowest < WIDEST_SCALAR ? bin->narrowest : WIDEST_SCALAR;
    bool is_scalar = bin->narrowest > 1 && bin->narrowest <= WIDEST_SCALAR;
    use->votes[width && place % width == 0 ? width : 1] += is_scalar ? SCALAR_VOTES : 1;
}

// A file may have several static variables of one name. Relocation keeps the place in a page.
static struct array_type type_of(const struct census *census, const struct mapped_array *array) {
    const struct sim_object *object = &census->named->objects.items[array->object];
    struct array_type type = {0};
    if (array->object < SIM_FIRST_OBJECT || object->kind != OBJECT_VARIABLE ||
        object->module >= census->named->modules.count ||
        !census->named->modules.items[object->module])
        return type;
    struct error ignored;
    struct image *image = image_open(census->named->modules.items[object->module], &ignored);
    struct lines *lines = image ? lines_open(image, true) : NULL;
    struct symbol_list variables = lines ? image_variables(image) : (struct symbol_list){0};
    for (size_t i = 0; i < variables.count && !type.element; i++) {
        const struct symbol *variable = &variables.items[i];
        if (strcmp(variable->name, object->name) == 0 &&
            variable->size == array->parts.items->size &&
            variable->address % PAGE == array->start % PAGE)
            type = lines_array_type(lines, variable->address);
    }
    lines_close(lines);
    if (image)
        image_close(image);
    return type;
}

// The commonest size of an access. A trace without sizes has only their alignment to go by.
static uint64_t guess_element(const struct histogram *histogram, const struct array_use *use) {
    uint64_t width = 1;
    for (uint64_t other = 2; other <= WIDEST_SCALAR; other++)
        if (use->votes[other] > use->votes[width])
            width = other;
    uint64_t alignment = UINT64_C(1) << histogram->shift;
    return width == 1 && !histogram->rounded && alignment <= WIDEST_SCALAR ? alignment : width;
}

// A square if the elements make one, or else the power of two that comes nearest to that.
static uint64_t guess_row(uint64_t elements, uint64_t elements_used) {
    uint64_t side = (uint64_t)sqrt((double)elements), row = 1;
    if (side && side * side == elements && elements_used > elements / 4)
        return side;
    while (row < elements_used / row)
        row *= 2;
    return row;
}

static struct array_shape complete_shape(const struct census *census,
                                         const struct mapped_array *array,
                                         const struct array_use *use, struct array_shape shape) {
    uint64_t part = array->parts.items->size;
    bool of_blocks = array->parts.count > 1;
    struct array_type type =
        shape.element && shape.row ? (struct array_type){0} : type_of(census, array);
    if (!shape.element) {
        shape.element_source = type.element                       ? SHAPE_TYPE
                               : of_blocks && part < SHORTEST_ROW ? SHAPE_BLOCKS
                                                                  : SHAPE_GUESSED;
        shape.element = shape.element_source == SHAPE_TYPE ? type.element
                        : shape.element_source == SHAPE_BLOCKS
                            ? part
                            : guess_element(&census->objects.items[array->object].histogram, use);
    }
    if (shape.row)
        return shape;
    uint64_t bytes = type.row                            ? type.row * type.element
                     : of_blocks && part >= SHORTEST_ROW ? part
                                                         : 0;
    shape.row_source = !bytes || bytes % shape.element ? SHAPE_GUESSED
                       : type.row                      ? SHAPE_TYPE
                                                       : SHAPE_BLOCKS;
    shape.row = shape.row_source != SHAPE_GUESSED
                    ? bytes / shape.element
                    : guess_row(part * array->parts.count / shape.element,
                                (use->last - use->first) / shape.element + 1);
    return shape;
}

// The least power of two that divides `length` into at most `side` cells.
static uint64_t cell_length(uint64_t length, size_t side) {
    uint64_t cell = 1;
    while ((length - 1) / cell >= side)
        cell *= 2;
    return cell;
}

static void allocate_cells(struct grid *grid) {
    grid->columns = (grid->shape.row - 1) / grid->cell_width + 1;
    grid->rows = (grid->row_count - 1) / grid->cell_height + 1;
    grid->cells = memory_new(grid->rows * grid->columns, sizeof *grid->cells);
}

static void add_bin(void *context, uint64_t place, const struct bin *bin) {
    struct grid *grid = context;
    uint64_t first = place / grid->shape.element;
    uint64_t count = (place % grid->shape.element + bin->widest - 1) / grid->shape.element + 1;
    for (uint64_t i = 0; i < count; i++) {
        uint64_t row = (first + i) / grid->shape.row - grid->first_row;
        if (row >= grid->row_count)
            return;
        struct grid_cell *cell = grid_cell_at(grid, row / grid->cell_height,
                                              (first + i) % grid->shape.row / grid->cell_width);
        cell->touched = true;
        cell->accesses += i ? 0 : bin->accesses;
        cell->misses += i ? 0 : bin->misses;
    }
}

struct grid grid_make(const struct census *census, const struct mapped_array *array,
                      struct array_shape given) {
    const struct histogram *histogram = &census->objects.items[array->object].histogram;
    struct array_use use = {0};
    walk_array(histogram, array, note_use, &use);
    struct grid grid = {.array = array, .shape = complete_shape(census, array, &use, given)};
    uint64_t element = grid.shape.element, row = grid.shape.row;
    uint64_t last = array->parts.items->size * array->parts.count - 1;
    grid.row_count = last / element / row + 1;
    if (use.last <= last / SMALL_PART && use.touched > use.last / 2) {
        grid.leading_elements = use.last / element + 1;
        grid.leading_row = guess_row(grid.leading_elements, grid.leading_elements);
    }
    if (grid.row_count > GRID_MAX_SIDE) {
        grid.first_row = use.first / element / row;
        grid.row_count = (use.last < last ? use.last : last) / element / row - grid.first_row + 1;
    }
    grid.cell_width = cell_length(row, GRID_MAX_SIDE);
    grid.cell_height = cell_length(grid.row_count, GRID_MAX_SIDE);
    uint64_t bin = UINT64_C(1) << histogram->shift;
    if (histogram->rounded && grid.cell_width < cell_length(bin, element))
        grid.cell_width = cell_length(bin, element); // a cell holds a whole bin
    if (histogram->rounded && (grid.cell_width * element % bin || row * element % bin))
        grid.rounding = bin;
    allocate_cells(&grid);
    walk_array(histogram, array, add_bin, &grid);
    return grid;
}

struct grid grid_shrink(const struct grid *grid, size_t side) {
    uint64_t across = cell_length(grid->columns, side), down = cell_length(grid->rows, side);
    struct grid small = *grid;
    small.cell_width *= across;
    small.cell_height *= down;
    allocate_cells(&small);
    for (size_t i = 0; i < grid->rows * grid->columns; i++) {
        struct grid_cell *cell =
            grid_cell_at(&small, i / grid->columns / down, i % grid->columns / across);
        cell->accesses += grid->cells[i].accesses;
        cell->misses += grid->cells[i].misses;
        cell->touched |= grid->cells[i].touched;
    }
    return small;
}

void grid_free(struct grid *grid) {
    free(grid->cells);
}
