// The parser sees only whole lines, and so a newline ends every one of its loops.
#include "trace/file/text.h"

#include "trace/file/assembler.h"

#include <string.h>

enum {
    MAX_LINE = 1 << 16,
    MAX_SIZE = 1 << 20,
    MAX_FETCH = 255,
    QUOTED_BYTES = 60,
};

// What a line's label asks for.
enum label {
    LABEL_UNKNOWN,
    LABEL_READ,
    LABEL_WRITE,
    LABEL_MODIFY,
    LABEL_FETCH,
    LABEL_CLEAN,
    LABEL_DISCARD,
};

#define EITHER_CASE(letter, value) [letter] = (value), [(letter) - 'a' + 'A'] = (value)

static const struct syntax {
    const char *shape;
    uint8_t labels[256];
} syntaxes[] = {
    [TRACE_FORMAT_LACKEY] = {"I, L, S or M, a hex address, a comma and a decimal size",
                             {EITHER_CASE('l', LABEL_READ), EITHER_CASE('s', LABEL_WRITE),
                              EITHER_CASE('m', LABEL_MODIFY), EITHER_CASE('i', LABEL_FETCH)}},
    [TRACE_FORMAT_DIN] = {"a label from 0 to 5 and a hex address",
                          {['0'] = LABEL_READ,
                           ['1'] = LABEL_WRITE,
                           ['2'] = LABEL_FETCH,
                           ['3'] = LABEL_READ,
                           ['4'] = LABEL_CLEAN,
                           ['5'] = LABEL_DISCARD}},
    [TRACE_FORMAT_XDIN] = {"r, w, i, m, c or v, a hex address and a hex size",
                           {EITHER_CASE('r', LABEL_READ), EITHER_CASE('w', LABEL_WRITE),
                            EITHER_CASE('i', LABEL_FETCH), EITHER_CASE('m', LABEL_READ),
                            EITHER_CASE('c', LABEL_CLEAN), EITHER_CASE('v', LABEL_DISCARD)}},
};

// A digit's value plus one.
static const uint8_t digits[256] = {
    ['0'] = 1,
    ['1'] = 2,
    ['2'] = 3,
    ['3'] = 4,
    ['4'] = 5,
    ['5'] = 6,
    ['6'] = 7,
    ['7'] = 8,
    ['8'] = 9,
    ['9'] = 10,
    EITHER_CASE('a', 11),
    EITHER_CASE('b', 12),
    EITHER_CASE('c', 13),
    EITHER_CASE('d', 14),
    EITHER_CASE('e', 15),
    EITHER_CASE('f', 16),
};

struct reference {
    enum label label;
    uint64_t address, size;
};

struct player {
    const char *name;
    uint64_t line;
    struct assembler assembler;
};

#define INLINE static inline __attribute__((always_inline))

INLINE bool is_blank(uint8_t c) {
    return c == ' ' || c == '\t';
}

INLINE bool is_line_end(uint8_t c) {
    return c == '\n' || c == '\r';
}

INLINE const uint8_t *skip_blanks(const uint8_t *at) {
    while (is_blank(*at))
        at++;
    return at;
}

INLINE const uint8_t *line_end(const uint8_t *at) {
    while (!is_line_end(*at))
        at++;
    return at;
}

INLINE const uint8_t *next_line(const uint8_t *at) {
    if (*at == '\n')
        return at + 1;
    at = line_end(at);
    return at + 1 + (at[0] == '\r' && at[1] == '\n');
}

static bool is_comment(const uint8_t *at) {
    return at[0] == '#' || at[0] == ';' || (at[0] == '/' && at[1] == '/');
}

// Files that were joined together can have a byte-order mark on any line.
static const uint8_t *line_content(const uint8_t *at) {
    return skip_blanks(memcmp(at, "\xef\xbb\xbf", 3) == 0 ? at + 3 : at);
}

// Valgrind's own lines start with ==PID==, --PID-- or **PID**, and lackey's superblocks with SB.
static bool is_valgrind_line(const uint8_t *at) {
    return ((at[0] == '=' || at[0] == '-' || at[0] == '*') && at[1] == at[0]) ||
           memcmp(at, "SB ", 3) == 0;
}

static bool is_skipped(const uint8_t *at) {
    return is_line_end(*at) || is_comment(at) || is_valgrind_line(at);
}

// Each of the next functions returns the place after what it has read, or NULL.

INLINE const uint8_t *read_hex(const uint8_t *at, uint64_t *value) {
    if (at[0] == '0' && (at[1] | 0x20) == 'x')
        at += 2;
    const uint8_t *start = at;
    uint64_t sum = 0;
    for (uint64_t digit; (digit = digits[*at]); at++)
        sum = sum * 16 + digit - 1;
    *value = sum;
    for (; at - start > 16; start++)
        if (*start != '0')
            return NULL;
    return at == start ? NULL : at;
}

INLINE const uint8_t *read_decimal(const uint8_t *at, uint64_t *value) {
    if (at[0] == '0' && (at[1] | 0x20) == 'x')
        return read_hex(at, value);
    const uint8_t *start = at;
    uint64_t sum = 0;
    for (; *at >= '0' && *at <= '9'; at++)
        sum = sum > MAX_SIZE ? sum : sum * 10 + *at - '0';
    *value = sum;
    return at == start ? NULL : at;
}

// Blanks, a comma, or both.
INLINE const uint8_t *read_separator(const uint8_t *at) {
    const uint8_t *after = skip_blanks(at);
    if (*after == ',')
        after = skip_blanks(after + 1);
    return after == at ? NULL : after;
}

INLINE const uint8_t *read_reference(const uint8_t *at, enum trace_format format,
                                     struct reference *reference) {
    at = skip_blanks(at);
    if (format == TRACE_FORMAT_DIN && at[0] == '0' && at[1] > ' ') {
        uint64_t label;
        if (!(at = read_hex(at, &label)) || label > 9)
            return NULL;
        reference->label = syntaxes[format].labels['0' + label];
    } else {
        reference->label = syntaxes[format].labels[*at++];
    }
    if (!reference->label || !(at = read_separator(at)) ||
        !(at = read_hex(at, &reference->address)))
        return NULL;
    if (format == TRACE_FORMAT_DIN) {
        reference->address &= ~UINT64_C(3);
        reference->size = 4;
    } else if (!(at = read_separator(at)) ||
               !(at = format == TRACE_FORMAT_XDIN ? read_hex(at, &reference->size)
                                                  : read_decimal(at, &reference->size))) {
        return NULL;
    }
    if (*at == '\n')
        return at;
    if (format != TRACE_FORMAT_LACKEY && read_separator(at)) // Dinero ignores the rest
        return at;
    at = skip_blanks(at);
    return is_line_end(*at) || is_comment(at) ? at : NULL;
}

// What is wrong with a well-formed reference, or NULL.
INLINE const char *fault_of(const struct reference *reference) {
    if (reference->size == 0)
        return reference->label >= LABEL_CLEAN ? NULL : "the size is 0";
    if (reference->size > MAX_FETCH && reference->label == LABEL_FETCH)
        return "an instruction is over the limit of 255 bytes";
    if (reference->size > MAX_SIZE)
        return "the size is over the limit of 1M";
    if (reference->address + (reference->size - 1) < reference->address)
        return "it reaches past the end of the address space";
    return NULL;
}

INLINE void add_reference(struct assembler *assembler, const struct reference *reference) {
    uint64_t address = reference->address;
    uint32_t size = (uint32_t)reference->size;
    if (reference->label == LABEL_FETCH) {
        assembler_fetch(assembler, address, size);
    } else if (reference->label <= LABEL_WRITE) {
        assembler_access(assembler, address, size,
                         reference->label == LABEL_READ ? ACCESS_LOAD : ACCESS_STORE);
    } else if (reference->label == LABEL_MODIFY) {
        assembler_access(assembler, address, size, ACCESS_LOAD);
        assembler_access(assembler, address, size, ACCESS_STORE);
    } else if (reference->label == LABEL_CLEAN) {
        assembler_access(assembler, address, size ?: 1, size ? ACCESS_CLEAN : ACCESS_CLEAN_ALL);
    } else {
        assembler_access(assembler, address, size ?: 1, size ? ACCESS_DISCARD : ACCESS_DISCARD_ALL);
    }
}

// The start of a line, with whatever is not plain text replaced.
static void quote(const uint8_t *at, const uint8_t *end, char text[static QUOTED_BYTES + 1]) {
    size_t length = 0;
    for (; length < QUOTED_BYTES && at < end && !is_line_end(*at); at++)
        text[length++] = (char)(*at == '\t' ? ' ' : *at >= ' ' && *at <= '~' ? *at : '?');
    text[length] = '\0';
}

static bool refuse_line(const struct player *player, enum trace_format format, const uint8_t *line,
                        const char *fault, struct error *error) {
    char text[QUOTED_BYTES + 1];
    quote(line, line_end(line), text);
    if (fault)
        error_format(error, "in \"%s\", %s", text, fault);
    else
        error_format(error, "\"%s\" is malformed or cut short: a line of %s has %s", text,
                     trace_format_name(format), syntaxes[format].shape);
    return error_prefix(error, "%s:%llu", player->name, (unsigned long long)player->line);
}

INLINE bool play_lines_as(struct player *player, enum trace_format format, const uint8_t *line,
                          const uint8_t *end, struct error *error) {
    for (; line < end; player->line++) {
        struct reference reference;
        const uint8_t *rest = read_reference(line, format, &reference);
        if (__builtin_expect(!rest, 0)) {
            const uint8_t *content = line_content(line);
            if (is_skipped(content)) {
                line = next_line(content);
                continue;
            }
            if (content == skip_blanks(line))
                return refuse_line(player, format, line, NULL, error);
            line = content; // the same line again, after its byte-order mark
            player->line--;
            continue;
        }
        const char *fault = fault_of(&reference);
        if (fault)
            return refuse_line(player, format, line, fault, error);
        add_reference(&player->assembler, &reference);
        line = next_line(rest);
    }
    return true;
}

// Each format gets a loop of its own, with no test of the format in it.
static bool play_lines(struct player *player, enum trace_format format, const uint8_t *line,
                       const uint8_t *end, struct error *error) {
    if (format == TRACE_FORMAT_LACKEY)
        return play_lines_as(player, TRACE_FORMAT_LACKEY, line, end, error);
    if (format == TRACE_FORMAT_DIN)
        return play_lines_as(player, TRACE_FORMAT_DIN, line, end, error);
    return play_lines_as(player, TRACE_FORMAT_XDIN, line, end, error);
}

// The end of the last whole line in the buffer. The file's last line needs no newline of its own.
static uint8_t *whole_lines_end(const struct byte_reader *input) {
    uint8_t *end = input->end;
    if (input->ended) {
        *end = '\n';
        return end;
    }
    if (end[-1] == '\r') // its '\n' may be yet to come
        end--;
    while (end > input->next && !is_line_end(end[-1]))
        end--;
    return end;
}

static bool play_buffers(struct player *player, struct byte_reader *input, enum trace_format format,
                         struct error *error) {
    for (;;) {
        uint8_t *end = whole_lines_end(input);
        if (!play_lines(player, format, input->next, end, error))
            return false;
        if (input->ended)
            return true;
        input->next = end;
        if (input->end - end > MAX_LINE)
            return error_set(error, "%s:%llu: the line is over the limit of %d bytes", input->name,
                             (unsigned long long)player->line, MAX_LINE);
        if (!byte_reader_fill(input, error))
            return error_prefix(error, "after %s:%llu", input->name,
                                (unsigned long long)player->line - 1);
    }
}

static bool refuse_empty(const struct byte_reader *input, struct error *error) {
    return error_set(error, "%s holds no references (lackey needs --trace-mem=yes)", input->name);
}

bool text_play(struct byte_reader *input, enum trace_format format, struct stream_sink *sink,
               struct error *error) {
    struct player player = {.name = input->name, .line = 1, .assembler.sink = sink};
    sink->event(sink, &(struct stream_event){.kind = STREAM_MODULE, .path = "[trace]"});
    sink->event(sink, &(struct stream_event){.kind = STREAM_THREAD_START});
    bool played = play_buffers(&player, input, format, error);
    assembler_flush(&player.assembler);
    assembler_free(&player.assembler);
    sink->event(sink, &(struct stream_event){.kind = STREAM_THREAD_END});
    return played && (player.assembler.any || refuse_empty(input, error));
}

// Lackey and xdin share the labels I and M. While a trace has shown no other, it is lackey's if it
// has lackey's comma.
bool text_detect(const struct byte_reader *input, enum trace_format *format, struct error *error) {
    const uint8_t *end = whole_lines_end(input);
    if (memcmp(input->next, "\xff\xfe", 2) == 0 || memcmp(input->next, "\xfe\xff", 2) == 0)
        return error_set(error, "%s:1: the text is UTF-16; save it as UTF-8", input->name);
    *format = TRACE_FORMAT_UNKNOWN;
    unsigned number = 1;
    for (const uint8_t *line = input->next; line < end; line = next_line(line), number++) {
        line = line_content(line);
        if (is_skipped(line))
            continue;
        bool lackey = syntaxes[TRACE_FORMAT_LACKEY].labels[*line];
        bool xdin = syntaxes[TRACE_FORMAT_XDIN].labels[*line];
        bool din = *line >= '0' && *line <= '9';
        if (lackey && xdin) {
            if (!*format)
                *format = memchr(line, ',', (size_t)(line_end(line) - line)) ? TRACE_FORMAT_LACKEY
                                                                             : TRACE_FORMAT_XDIN;
            continue;
        }
        if ((lackey || xdin) && read_separator(line + 1))
            *format = lackey ? TRACE_FORMAT_LACKEY : TRACE_FORMAT_XDIN;
        else if (din && !*format)
            *format = TRACE_FORMAT_DIN;
        if (*format)
            return true;
        char text[QUOTED_BYTES + 1];
        quote(line, end, text);
        return error_set(error,
                         "%s:%u: \"%s\" is not a line of a lackey, din or xdin trace; start a "
                         "comment with #",
                         input->name, number, text);
    }
    if (*format)
        return true;
    if (input->ended)
        return refuse_empty(input, error);
    return error_set(error, "%s:%u: no reference so far shows the format; give --trace-format",
                     input->name, number);
}
