#include "base/peek.h"

#include "base/memory.h"

#include <string.h>

enum {
    HEAD_BYTES = 1 << 20
};

static ssize_t read_again(void *cookie, char *buffer, size_t size) {
    struct peeked *peeked = cookie;
    size_t left = peeked->head_size - peeked->replayed;
    if (!left) {
        size_t got = fread(buffer, 1, size, peeked->source);
        return ferror(peeked->source) ? -1 : (ssize_t)got;
    }
    size = size < left ? size : left;
    memcpy(buffer, peeked->head + peeked->replayed, size);
    peeked->replayed += size;
    return (ssize_t)size;
}

bool peek_open(struct peeked *peeked, const char *path, struct error *error) {
    *peeked = (struct peeked){.source = strcmp(path, "-") == 0 ? stdin : fopen(path, "re")};
    if (!peeked->source)
        return error_set_errno(error, "cannot read '%s'", path);
    peeked->file = peeked->source;
    peeked->head = memory_new(HEAD_BYTES + 1, 1);
    peeked->head_size = fread(peeked->head, 1, HEAD_BYTES, peeked->source);
    if (ferror(peeked->source)) {
        error_format_errno(error, "cannot read '%s'", path);
        peek_close(peeked);
        return false;
    }
    if (fseek(peeked->source, -(long)peeked->head_size, SEEK_CUR) != 0 &&
        !(peeked->file = fopencookie(peeked, "r", (cookie_io_functions_t){.read = read_again})))
        memory_exhausted();
    return true;
}

void peek_close(struct peeked *peeked) {
    if (peeked->file != peeked->source)
        fclose(peeked->file);
    if (peeked->source != stdin)
        fclose(peeked->source);
    free(peeked->head);
}
