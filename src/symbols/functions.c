// The function at an address: a symbol, else an entry of the unwinding tables, else the gap
// between its neighbours.
#include "symbols/image.h"
#include "symbols/search.h"

#include <inttypes.h>
#include <string.h>

// Narrows `room`, which holds `address`, so that `other` is either all around it or outside it.
// Says whether it is around.
static bool narrow(struct extent *room, uint64_t address, struct extent other) {
    bool around = other.start <= address && address < other.end;
    uint64_t below = around ? other.start : other.end, above = around ? other.end : other.start;
    if (below <= address && below > room->start)
        room->start = below;
    if (above > address && above < room->end)
        room->end = above;
    return around;
}

static struct extent extent_of(const struct symbol *symbol) {
    return (struct extent){symbol->address, symbol->address + symbol->size};
}

static const char *narrow_by_symbols(struct image *image, struct extent *room, uint64_t address) {
    struct symbol_list list = image_functions(image);
    if (!list.count)
        return NULL;
    size_t index = count_up_to(&list.items->address, list.count, sizeof *list.items, address);
    if (index < list.count)
        narrow(room, address, extent_of(&list.items[index]));
    if (index == 0)
        return NULL;
    const struct symbol *symbol = &list.items[index - 1];
    while (symbol > list.items && symbol[-1].address == symbol->address)
        symbol--;
    return narrow(room, address, extent_of(symbol)) ? symbol->name : NULL;
}

static void narrow_by_frames(struct image *image, struct extent *room, uint64_t address) {
    image_load_frames(image);
    const struct extent *frames = image->frames.items;
    if (!frames)
        return;
    size_t index = count_up_to(&frames->start, image->frames.count, sizeof *frames, address);
    if (index > 0)
        narrow(room, address, frames[index - 1]);
    if (index < image->frames.count)
        narrow(room, address, frames[index]);
}

// Gives the section's name.
static const char *narrow_by_sections(struct image *image, struct extent *room, uint64_t address) {
    size_t names;
    if (elf_getshdrstrndx(image->elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR &&
            narrow(room, address, (struct extent){header.sh_addr, header.sh_addr + header.sh_size}))
            return elf_strptr(image->elf, names, header.sh_name);
    }
    return NULL;
}

struct function_lookup {
    struct extent room;
    const char *symbol; // or NULL
    const char *plt;    // the section's name, if it is a table of stubs; or NULL
};

static struct function_lookup find(struct image *image, uint64_t address) {
    struct function_lookup found = {.room = {0, UINT64_MAX}};
    if ((found.symbol = narrow_by_symbols(image, &found.room, address)))
        return found;
    const char *section = narrow_by_sections(image, &found.room, address);
    if (section && strncmp(section, ".plt", 4) == 0)
        found.plt = section;
    else
        narrow_by_frames(image, &found.room, address);
    return found;
}

struct extent image_function_extent(struct image *image, uint64_t address) {
    return find(image, address).room;
}

struct function image_function_at(struct image *image, uint64_t address) {
    struct function_lookup found = find(image, address);
    const char *file = basename(image->path);
    char *name = found.symbol ? symbol_demangle(found.symbol)
                 : found.plt  ? string_format("%s%s", file, found.plt)
                              : string_format("%s+0x%" PRIx64, file, found.room.start);
    return (struct function){name, found.room.start, found.room.end};
}
