#include "profile/naming/source.h"

#include "base/hash.h"
#include "base/text.h"

#include <sys/stat.h>

enum {
    MAX_SOURCE_SIZE = 256 << 20
};

static char *read_file(const char *path, size_t *size) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size > MAX_SOURCE_SIZE)
        return NULL;
    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;
    char *text = memory_new((size_t)status.st_size + 1, 1);
    *size = fread(text, 1, (size_t)status.st_size, file);
    fclose(file);
    return text;
}

static void split_lines(struct source *source, char *at, const char *end) {
    while (at < end) {
        vector_push(&source->lines, at);
        at += strcspn(at, "\r\n");
        bool pair = at[0] == '\r' && at[1] == '\n';
        *at = '\0';
        at += 1 + pair;
    }
}

bool source_read(struct source *source, const char *path) {
    size_t size = 0;
    *source = (struct source){.text = read_file(path, &size)};
    if (!source->text) { // a result file spells out a path's bytes that are not UTF-8
        char *raw = text_raw(path);
        source->text = read_file(raw, &size);
        free(raw);
    }
    if (!source->text)
        return false;
    source->checksum = hash_bytes(source->text, size);
    size_t mark = strncmp(source->text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    split_lines(source, source->text + mark, source->text + size);
    return true;
}

void source_free(struct source *source) {
    free(source->text);
    vector_free(&source->lines);
}
