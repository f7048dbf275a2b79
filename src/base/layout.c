#include "base/layout.h"

#include "base/memory.h"

#include <string.h>
#include <unistd.h>

#define PADDING "CACHECHECK_PADDING"
#define PARITY "CACHECHECK_PARITY"

enum {
    GRAIN = 64 << 10
};

static size_t count_of(char *const *strings) {
    size_t count = 0;
    while (strings[count])
        count++;
    return count;
}

static size_t room_for(char *const *strings) {
    size_t room = 0;
    for (; *strings; strings++)
        room += strlen(*strings) + 1 + sizeof *strings;
    return room;
}

// The kernel also stores the path by which the program was found.
static size_t found_path_length(const char *name) {
    const char *folder = strchr(name, '/') ? NULL : getenv("PATH");
    while (folder) {
        int length = (int)strcspn(folder, ":");
        char *path = string_format("%.*s%s%s", length, folder, length ? "/" : "", name);
        size_t found = access(path, X_OK) == 0 ? strlen(path) : 0;
        free(path);
        if (found)
            return found;
        folder = folder[length] ? folder + length + 1 : NULL;
    }
    return strlen(name);
}

void layout_fix(char *const *argv) {
    unsetenv(PADDING);
    unsetenv(PARITY);
    // The strings and the pointers are each rounded to 16 bytes, so the pointers must pair up.
    if ((count_of(argv) + count_of(environ)) % 2)
        setenv(PARITY, "", 1);
    setenv(PADDING, "", 1);
    size_t used = room_for(argv) + room_for(environ) + found_path_length(argv[0]);
    size_t missing = (GRAIN - used % GRAIN) % GRAIN;
    char *padding = memset(memory_new(missing + 1, 1), 'x', missing);
    setenv(PADDING, padding, 1);
    free(padding);
}
