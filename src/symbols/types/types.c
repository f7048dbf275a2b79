#include "symbols/types/types.h"

#include "base/hash.h"
#include "symbols/image.h"
#include "symbols/types/flow.h"
#include "symbols/types/tree_nodes.h"

struct types {
    struct image *image;
    struct type_reader reader;
    struct transfer transfer;
    struct map followed; // functions, by entry
    typed_access_list accesses;
    struct map by_address; // an index into those, plus one
    VECTOR(const char *) names;
};

__attribute__((noreturn)) static void run_out_of_memory(void) {
    memory_exhausted();
}

struct types *types_open(struct image *image, bool system) {
    Elf *elf = image_dwarf_file(image, system);
    Dwarf *dwarf = elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
    if (!dwarf)
        return NULL;
    dwarf_new_oom_handler(dwarf, run_out_of_memory);
    struct types *types = memory_new(1, sizeof *types);
    GElf_Ehdr header;
    types->image = image;
    bool fixed = gelf_getehdr(image->elf, &header) && header.e_type == ET_EXEC;
    types->transfer = (struct transfer){&types->reader, image, fixed};
    entries_open(&types->reader.entries, dwarf);
    return types;
}

void types_close(struct types *types) {
    if (!types)
        return;
    type_reader_close(&types->reader);
    dwarf_end(types->reader.entries.dwarf);
    map_free(&types->followed);
    map_free(&types->by_address);
    vector_free(&types->accesses);
    vector_free(&types->names);
    free(types);
}

const struct data_type *types_find(struct types *types, const char *name) {
    Dwarf_Die entry;
    if (!entries_find_type(&types->reader.entries, name, &entry))
        return NULL;
    const struct data_type *type = type_read(&types->reader, entry);
    return type->kind == TYPE_STRUCT ? type : NULL;
}

const char *const *types_names(struct types *types, size_t *count) {
    struct entries *entries = &types->reader.entries;
    entries_read_all(entries);
    types->names.count = 0;
    for (size_t i = 0; i < entries->named.count; i++)
        if (map_get(&entries->by_name, hash_text(entries->named.items[i].name)) == i + 1)
            vector_push(&types->names, entries->named.items[i].name);
    *count = types->names.count;
    return types->names.items;
}

static bool locate(struct register_value place, struct field_path *path) {
    return place.base == VALUE_TYPED &&
           data_type_locate(place.type, place.offset, place.stride, path) && path->count;
}

static const struct typed_access *access_at(struct types *types, uint64_t address) {
    Dwarf_Die function;
    if (!entries_find_function(&types->reader.entries, address, &function))
        return NULL;
    if (!map_get(&types->followed, (uintptr_t)function.addr)) {
        map_set(&types->followed, (uintptr_t)function.addr, 1);
        size_t next = types->accesses.count;
        struct function_code code = {types->image,
                                     .locals = locals_read(&types->reader, &function)};
        Dwarf_Addr base, start, end;
        for (ptrdiff_t at = 0; (at = dwarf_ranges(&function, at, &base, &start, &end)) > 0;)
            vector_push(&code.parts, (struct extent){start, end});
        flow_find_accesses(&types->transfer, &code, &types->accesses);
        for (; next < types->accesses.count; next++)
            map_set(&types->by_address, types->accesses.items[next].address, next + 1);
    }
    size_t number = map_get(&types->by_address, address);
    return number ? &types->accesses.items[number - 1] : NULL;
}

bool types_of_access(struct types *types, uint64_t address, struct field_path *path,
                     uint32_t *size) {
    const struct typed_access *access = access_at(types, address);
    if (access)
        *size = access->size;
    return access && locate(access->place, path);
}

bool types_of_access_within(struct types *types, uint64_t address, const struct data_type *block,
                            struct field_path *path) {
    const struct typed_access *access = access_at(types, address);
    if (!access || access->place.stride)
        return false;
    vector_each (base, &block->bases)
        if (base->type == access->place.type && !base->offset)
            return locate(value_pointing_to(block, access->place.offset), path);
    return false;
}

bool types_is_tree_function(const char *name) {
    return tree_nodes_are_handled_by(name);
}

bool types_of_tree_access(struct types *types, struct image *library, uint64_t address,
                          struct field_path *path) {
    struct function function = image_function_at(library, address);
    struct function_code code = {library, .locals = tree_nodes_taken_by(&types->reader, &function)};
    free(function.name);
    vector_push(&code.parts, image_function_extent(library, address));
    typed_access_list accesses = {0};
    flow_find_accesses(&(struct transfer){&types->reader, .image = NULL}, &code, &accesses);
    bool found = false;
    vector_each (access, &accesses)
        found |= access->address == address && locate(access->place, path);
    vector_free(&accesses);
    return found;
}

bool types_access_pushes(struct types *types, uint64_t address) {
    const struct typed_access *access = access_at(types, address);
    return access && access->pushes;
}

bool types_of_variable(struct types *types, uint64_t address, struct field_path *path) {
    return locate(transfer_global(&types->reader, address), path);
}
