// Where functions start and end according to .eh_frame, which stripping leaves in place.
#include "symbols/image.h"

#include "base/map.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

// The encoding of addresses is the last item of the augmentation data. Compilers use this one for
// all code below 2 GB in size.
static bool has_usual_encoding(const Dwarf_CIE *cie) {
    return strchr(cie->augmentation, 'R') && cie->augmentation_data_size > 0 &&
           cie->augmentation_data[cie->augmentation_data_size - 1] ==
               (DW_EH_PE_pcrel | DW_EH_PE_sdata4);
}

static void add_frame(struct image *image, const Dwarf_FDE *fde, uint64_t field_address) {
    int32_t fields[2];
    if (fde->end - fde->start < (ptrdiff_t)sizeof fields)
        return;
    memcpy(fields, fde->start, sizeof fields);
    uint64_t start = field_address + (uint64_t)(int64_t)fields[0];
    if (fields[1] > 0)
        vector_push(&image->frames, (struct extent){start, start + (uint32_t)fields[1]});
}

static int by_start(const void *left, const void *right) {
    const struct extent *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

void image_load_frames(struct image *image) {
    if (image->frames_loaded)
        return;
    image->frames_loaded = true;
    Elf_Scn *section = image_find_section(image->elf, ".eh_frame");
    Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
    GElf_Shdr header;
    if (!data || !gelf_getshdr(section, &header))
        return;
    const unsigned char *identity = (const unsigned char *)elf_getident(image->elf, NULL);
    struct map usable = {0};
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off at = 0, next; dwarf_next_cfi(identity, data, true, at, &next, &entry) == 0;
         at = next) {
        if (dwarf_cfi_cie_p(&entry))
            map_set(&usable, at, has_usual_encoding(&entry.cie));
        else if (map_get(&usable, entry.fde.CIE_pointer))
            add_frame(image, &entry.fde,
                      header.sh_addr + (uint64_t)(entry.fde.start - (uint8_t *)data->d_buf));
    }
    map_free(&usable);
    vector_sort(&image->frames, by_start);
}
