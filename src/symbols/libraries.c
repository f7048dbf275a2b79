#include "symbols/libraries.h"

#include "base/launch.h"
#include "symbols/image.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

// NULL for a static program. The caller frees it.
static char *loader_of(const struct image *program) {
    size_t size;
    const char *bytes = elf_rawfile(program->elf, &size);
    GElf_Phdr segment;
    for (int i = 0; bytes && gelf_getphdr(program->elf, i, &segment); i++)
        if (segment.p_type == PT_INTERP && segment.p_offset < size &&
            memchr(bytes + segment.p_offset, '\0', size - segment.p_offset))
            return string_copy(bytes + segment.p_offset);
    return NULL;
}

// Each line is "NAME => PATH (ADDRESS)" or "PATH (ADDRESS)".
static void read_paths(FILE *listing, path_list *paths) {
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, listing) > 0;) {
        const char *arrow = strstr(line, " => "), *address = strrchr(line, '(');
        const char *path = arrow ? arrow + strlen(" => ") : line + strspn(line, "\t ");
        if (address && address > path)
            vector_push(paths, string_format("%.*s", (int)(address - 1 - path), path));
    }
    free(line);
}

static void ask(char *loader, char *program, path_list *paths) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return;
    const int stdio[] = {STDIN_FILENO, ends[1], ends[1]};
    struct launch launch = {.argv = (char *[]){loader, "--list", program, NULL}, .stdio = stdio};
    struct child child;
    struct error unanswered;
    bool started = child_start(&child, &launch, &unanswered);
    close(ends[1]);
    FILE *listing = fdopen(ends[0], "r");
    if (!listing)
        memory_exhausted();
    if (started) {
        child_release(&child);
        read_paths(listing, paths);
        child_kill(&child);
        child_close(&child);
    }
    fclose(listing);
}

bool libraries_list(const struct image *program, path_list *paths) {
    char *loader = loader_of(program);
    if (!loader)
        return true;
    char *path = realpath(program->path, NULL); // $ORIGIN is where links lead
    if (path)
        ask(loader, path, paths);
    free(path);
    free(loader);
    return paths->count > 0;
}
