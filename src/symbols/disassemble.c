#include "symbols/disassemble.h"

#include "base/library.h"
#include "symbols/image.h"

#include <capstone/capstone.h>

#define SONAME_OF(major) SONAME_WITH(major)
#define SONAME_WITH(major) "libcapstone.so." #major
static struct library capstone = {.name = SONAME_OF(CS_API_MAJOR)};
#define CAPSTONE(function) LIBRARY_FUNCTION(&capstone, function)

static bool open_decoder(const struct image *image, csh *decoder) {
    GElf_Ehdr header;
    if (!gelf_getehdr(image->elf, &header))
        return false;
    if (header.e_machine == EM_X86_64)
        return CAPSTONE(cs_open)(CS_ARCH_X86, CS_MODE_64, decoder) == CS_ERR_OK;
    return header.e_machine == EM_AARCH64 &&
           CAPSTONE(cs_open)(CS_ARCH_ARM64, CS_MODE_ARM, decoder) == CS_ERR_OK;
}

char *image_disassemble(const struct image *image, uint64_t address) {
    size_t available;
    const uint8_t *bytes = image_bytes(image, address, &available);
    csh decoder;
    if (!bytes || !open_decoder(image, &decoder))
        return NULL;
    cs_insn *found;
    char *text = NULL;
    if (CAPSTONE(cs_disasm)(decoder, bytes, available, address, 1, &found) == 1) {
        text = string_format("%s%s%s", found->mnemonic, *found->op_str ? " " : "", found->op_str);
        CAPSTONE(cs_free)(found, 1);
    }
    CAPSTONE(cs_close)(&decoder);
    return text;
}
