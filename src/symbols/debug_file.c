// Finds a separate debug file where GDB would. libdwfl's own search is not used because it may ask
// a debuginfod server, which takes seconds and tells a stranger what is being run.
#include "symbols/image.h"

#include <elfutils/libdwelf.h>
#include <string.h>

#define SYSTEM_FOLDER "/usr/lib/debug"

// Frees `path`. A file left over from another build would name the wrong code.
static Elf *try_candidate(const struct image *image, char *path) {
    Elf *elf = strcmp(path, image->path) == 0 ? NULL : image_map_file(path);
    free(path);
    if (!elf)
        return NULL;
    char *build_id = image_read_build_id(elf);
    bool same_build = strcmp(build_id, image->build_id) == 0;
    free(build_id);
    if (same_build)
        return elf;
    elf_end(elf);
    return NULL;
}

static Elf *find_by_build_id(const struct image *image) {
    const char *id = image->build_id;
    if (!*id)
        return NULL;
    return try_candidate(image,
                         string_format(SYSTEM_FOLDER "/.build-id/%.2s/%s.debug", id, id + 2));
}

static Elf *find_by_link(const struct image *image) {
    static const struct {
        const char *before, *after;
    } places[] = {{"", ""}, {"", ".debug/"}, {SYSTEM_FOLDER, ""}};
    GElf_Word checksum;
    const char *link = dwelf_elf_gnu_debuglink(image->elf, &checksum);
    int folder = (int)(basename(image->path) - image->path);
    Elf *elf = NULL;
    for (size_t i = 0; link && !elf && i < COUNT_OF(places); i++)
        elf = try_candidate(image, string_format("%s%.*s%s%s", places[i].before, folder,
                                                 image->path, places[i].after, link));
    return elf;
}

Elf *image_debug_file(struct image *image) {
    if (!image->debug_sought) {
        image->debug_sought = true;
        image->debug = find_by_build_id(image);
        image->debug_is_system = image->debug;
        if (!image->debug)
            image->debug = find_by_link(image);
    }
    return image->debug;
}

Elf *image_dwarf_file(struct image *image, bool system) {
    if (image_find_section(image->elf, ".debug_info") ||
        image_find_section(image->elf, ".zdebug_info"))
        return image->elf;
    Elf *elf = image_debug_file(image);
    return image->debug_is_system && !system ? NULL : elf;
}
