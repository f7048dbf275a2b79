// Reads the symbol tables into sorted lists of functions and variables.
#include "symbols/image.h"

#include <string.h>

struct symbol_candidate {
    struct symbol symbol;
    uint64_t section_end;
    bool local;
};

struct candidates {
    bool code;
    VECTOR(struct symbol_candidate) found;
};

static bool is_wanted(const GElf_Sym *entry, const GElf_Shdr *home, const char *name, bool code) {
    int type = GELF_ST_TYPE(entry->st_info);
    bool marker = name[0] == '$' || strncmp(name, ".L", 2) == 0;
    if (!*name || marker || !(home->sh_flags & SHF_ALLOC))
        return false;
    if (!code)
        return type == STT_OBJECT && entry->st_size > 0;
    return type == STT_FUNC || type == STT_GNU_IFUNC ||
           (type == STT_NOTYPE && home->sh_flags & SHF_EXECINSTR);
}

static void read_table(struct candidates *candidates, Elf *elf, Elf_Scn *section, size_t names) {
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym entry;
    for (int i = 0; data && gelf_getsym(data, i, &entry); i++) {
        const char *name = elf_strptr(elf, names, entry.st_name);
        GElf_Shdr home;
        if (!name || entry.st_shndx == SHN_UNDEF || entry.st_shndx >= SHN_LORESERVE ||
            !gelf_getshdr(elf_getscn(elf, entry.st_shndx), &home) ||
            !is_wanted(&entry, &home, name, candidates->code))
            continue;
        struct symbol symbol = {name, entry.st_value, entry.st_size,
                                GELF_ST_TYPE(entry.st_info) == STT_GNU_IFUNC};
        vector_push(&candidates->found,
                    (struct symbol_candidate){symbol, home.sh_addr + home.sh_size,
                                              GELF_ST_BIND(entry.st_info) == STB_LOCAL});
    }
}

static void read_tables(struct candidates *candidates, Elf *elf) {
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) &&
            (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM))
            read_table(candidates, elf, section, header.sh_link);
    }
}

// Lower is plainer: malloc comes before __libc_malloc, and free before cfree@GLIBC_2.2.5.
static size_t obscurity(const struct symbol_candidate *candidate) {
    const char *name = candidate->symbol.name;
    size_t flaws = 4u * (candidate->symbol.size == 0) + 2u * candidate->local + !!strchr(name, '@');
    return flaws << 32 | strspn(name, "_") << 24 | strlen(name);
}

static int by_address(const void *left, const void *right) {
    const struct symbol_candidate *a = left, *b = right;
    if (a->symbol.address != b->symbol.address)
        return a->symbol.address < b->symbol.address ? -1 : 1;
    size_t first = obscurity(a), second = obscurity(b);
    if (first != second)
        return first < second ? -1 : 1;
    return strcmp(a->symbol.name, b->symbol.name);
}

static uint64_t label_size(const struct symbol_candidate *label,
                           const struct symbol_candidate *end) {
    const struct symbol_candidate *next = label;
    while (next < end && next->symbol.address == label->symbol.address)
        next++;
    uint64_t limit = label->section_end;
    if (next < end && next->symbol.address < limit)
        limit = next->symbol.address;
    return limit > label->symbol.address ? limit - label->symbol.address : 0;
}

static bool repeats_last(const struct symbol_table *table, const struct symbol *symbol) {
    const struct symbol *last =
        table->symbols.count ? &table->symbols.items[table->symbols.count - 1] : NULL;
    return last && last->address == symbol->address && strcmp(last->name, symbol->name) == 0;
}

static struct symbol_list load(struct image *image, struct symbol_table *table, bool code) {
    if (table->loaded)
        return (struct symbol_list){table->symbols.items, table->symbols.count};
    struct candidates candidates = {.code = code};
    read_tables(&candidates, image->elf);
    read_tables(&candidates, image_debug_file(image));
    vector_sort(&candidates.found, by_address);
    uint64_t covered = 0; // a label inside a function that has a size is only a label
    vector_each (candidate, &candidates.found) {
        struct symbol symbol = candidate->symbol;
        if (symbol.size == 0 && symbol.address >= covered)
            symbol.size = label_size(candidate, candidates.found.items + candidates.found.count);
        else if (symbol.address + symbol.size > covered)
            covered = symbol.address + symbol.size;
        if (symbol.size && !repeats_last(table, &symbol))
            vector_push(&table->symbols, symbol);
    }
    vector_free(&candidates.found);
    table->loaded = true;
    return (struct symbol_list){table->symbols.items, table->symbols.count};
}

struct symbol_list image_functions(struct image *image) {
    return load(image, &image->functions, true);
}

struct symbol_list image_variables(struct image *image) {
    return load(image, &image->variables, false);
}
