#include "profile/naming/statements.h"

#include "base/text.h"

#include <string.h>

enum {
    STATEMENT_ROOM = 70
};

uint32_t statement_at(source_list *sources, struct profile *profile, uint32_t file, uint32_t line) {
    struct source *source = vector_reach(sources, file);
    if (!source->text)
        source_read(source, profile_file_path(profile, file));
    if (line == 0 || line > source->lines.count)
        return 0;
    const char *start = source->lines.items[line - 1];
    char *text = text_printable(start + strspn(start, " \t"));
    size_t length = text_prefix(text, STATEMENT_ROOM);
    if (strlen(text + length) > 2)
        memcpy(text + length, "..", 3);
    uint32_t name = profile_intern(profile, text);
    free(text);
    return name;
}

void source_list_free(source_list *sources) {
    vector_each (source, sources)
        source_free(source);
    vector_free(sources);
}
