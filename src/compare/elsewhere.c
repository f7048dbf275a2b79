#include "compare/elsewhere.h"

#include "base/memory.h"
#include "base/text.h"

#include <string.h>

// Generic names, since the other machine's CPU is not known.
static const char start[] =
    "  perf stat -r 5 -o perf.txt -e instructions:u,L1-dcache-loads:u \\\n"
    "    -e L1-dcache-load-misses:u,cache-misses:u,dTLB-load-misses:u -- \\\n"
    "   ";

enum {
    LAST_LINE_OF_START = 3
};

struct wrapped_line {
    FILE *out;
    size_t used, columns;
};

// Adds text that must stay in one piece. A word may be continued on the next line, unindented.
static void add_piece(struct wrapped_line *line, const char *piece) {
    size_t width = text_width(piece);
    if (line->used + width + strlen(" \\") > line->columns) {
        fputs("\\\n", line->out);
        line->used = 0;
    }
    fputs(piece, line->out);
    line->used += width;
}

// A backslash keeps any printable byte literal, and $'..' spells the others.
static void add_word(struct wrapped_line *line, const char *word) {
    if (line->used > LAST_LINE_OF_START && line->used + strlen(word) + 3 > line->columns) {
        fputs(" \\\n   ", line->out);
        line->used = LAST_LINE_OF_START;
    }
    add_piece(line, *word ? " " : " ''");
    for (; *word; word++) {
        char piece[16];
        unsigned char byte = (unsigned char)*word;
        if (byte < ' ' || byte > '~')
            snprintf(piece, sizeof piece, "$'\\x%02x'", byte);
        else
            snprintf(piece, sizeof piece, "%s%c",
                     strchr(" !\"#$&'()*;<>?[\\]^`{|}~", byte) ? "\\" : "", byte);
        add_piece(line, piece);
    }
}

char *elsewhere_command(char *const *argv, size_t columns) {
    char *text;
    size_t size;
    struct wrapped_line line = {open_memstream(&text, &size), LAST_LINE_OF_START, columns};
    if (!line.out)
        memory_exhausted();
    fputs(start, line.out);
    for (; *argv; argv++)
        add_word(&line, *argv);
    fclose(line.out);
    return text;
}
