#include "symbols/debug_sections.h"

#include "base/parallel.h"
#include "symbols/image.h"

#include <libdeflate.h>
#include <string.h>
#include <sys/mman.h>

// The largest first, so that the other CPUs share the rest.
static const char *const wanted[] = {
    ".debug_info",     ".debug_line",        ".debug_abbrev", ".debug_str",
    ".debug_ranges",   ".debug_rnglists",    ".debug_types",  ".debug_addr",
    ".debug_line_str", ".debug_str_offsets", ".debug_sup",    ".gnu_debugaltlink",
};

enum {
    HUGE_PAGE = 2 << 20,
    NAME_ROOM = 24,
    BEST_RATIO = 1032, // that DEFLATE can reach
};

// The start of the file. Section 0 is empty, section 1 is `names`, and the rest follow `names`.
struct headers {
    Elf64_Ehdr file;
    Elf64_Shdr sections[2 + COUNT_OF(wanted)];
    char names[1 + COUNT_OF(wanted)][NAME_ROOM];
};

struct section_copy {
    const void *from;
    size_t stored_size, size;
    bool compressed, failed;
    char *to;
};

static bool locate(Elf_Scn *section, struct section_copy *copy) {
    GElf_Shdr header;
    Elf_Data *data = elf_rawdata(section, NULL);
    if (!data || !data->d_buf || !gelf_getshdr(section, &header))
        return false;
    *copy = (struct section_copy){.from = data->d_buf, data->d_size, data->d_size};
    if (!(header.sh_flags & SHF_COMPRESSED))
        return true;
    Elf64_Chdr compression;
    if (data->d_size < sizeof compression)
        return false;
    memcpy(&compression, data->d_buf, sizeof compression);
    *copy = (struct section_copy){.from = (char *)data->d_buf + sizeof compression,
                                  .stored_size = data->d_size - sizeof compression,
                                  .size = compression.ch_size,
                                  .compressed = true};
    return compression.ch_type == ELFCOMPRESS_ZLIB && copy->size / BEST_RATIO <= copy->stored_size;
}

static void copy_section(void *copies, size_t index) {
    struct section_copy *copy = (struct section_copy *)copies + index;
    if (!copy->compressed) {
        memcpy(copy->to, copy->from, copy->size);
        return;
    }
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    if (!decompressor)
        memory_exhausted();
    copy->failed = libdeflate_zlib_decompress(decompressor, copy->from, copy->stored_size, copy->to,
                                              copy->size, NULL) != LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(decompressor);
}

static bool start_headers(struct headers *headers, Elf *file) {
    *headers = (struct headers){.sections[1] = {.sh_type = SHT_STRTAB,
                                                .sh_offset = offsetof(struct headers, names),
                                                .sh_size = sizeof headers->names}};
    if (!gelf_getehdr(file, &headers->file) || headers->file.e_ident[EI_CLASS] != ELFCLASS64 ||
        headers->file.e_ident[EI_DATA] != ELFDATA2LSB || BYTE_ORDER != LITTLE_ENDIAN)
        return false;
    headers->file.e_phoff = headers->file.e_phnum = 0;
    headers->file.e_shoff = offsetof(struct headers, sections);
    headers->file.e_shnum = 2;
    headers->file.e_shstrndx = 1;
    return true;
}

static void add_header(struct headers *headers, const char *name, size_t offset, size_t size) {
    unsigned index = headers->file.e_shnum++;
    memcpy(headers->names[index - 1], name, strlen(name) + 1);
    headers->sections[index] = (Elf64_Shdr){.sh_name = (index - 1) * NAME_ROOM,
                                            .sh_type = SHT_PROGBITS,
                                            .sh_offset = offset,
                                            .sh_size = size,
                                            .sh_addralign = 1};
}

// In small pages, the page faults would take a quarter of the time.
static void *allocate(size_t size) {
    size_t alignment = size < HUGE_PAGE ? sizeof(void *) : HUGE_PAGE;
    void *bytes;
    if (posix_memalign(&bytes, alignment, size) != 0)
        memory_exhausted();
    if (size >= HUGE_PAGE)
        madvise(bytes, size / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    return bytes;
}

bool debug_sections_decompress(struct debug_sections *sections, Elf *file) {
    struct headers headers;
    if (!start_headers(&headers, file))
        return false;
    struct section_copy copies[COUNT_OF(wanted)];
    size_t count = 0, size = sizeof headers;
    for (size_t i = 0; i < COUNT_OF(wanted); i++) {
        Elf_Scn *section = image_find_section(file, wanted[i]);
        if (!section && i > 0)
            continue;
        if (!section || !locate(section, &copies[count]) || !copies[0].compressed)
            return false;
        add_header(&headers, wanted[i], size, copies[count].size);
        size += copies[count++].size;
    }
    char *bytes = memcpy(allocate(size), &headers, sizeof headers);
    for (size_t i = 0; i < count; i++)
        copies[i].to = bytes + headers.sections[2 + i].sh_offset;
    parallel_for(count, copy_section, copies);
    bool failed = false;
    for (size_t i = 0; i < count; i++)
        failed |= copies[i].failed;
    *sections = (struct debug_sections){failed ? NULL : elf_memory(bytes, size), bytes};
    if (!sections->elf)
        debug_sections_free(sections);
    return sections->elf;
}

void debug_sections_free(struct debug_sections *sections) {
    elf_end(sections->elf);
    free(sections->bytes);
    *sections = (struct debug_sections){0};
}
