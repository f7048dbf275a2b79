// Reads a text trace a buffer of whole lines at a time, and tells its format.
#include "trace/file/text.h"

#include "trace/file/assembler.h"
#include "trace/file/text_line.h"

#include <string.h>

enum {
    MAX_LINE = 1 << 16,
    QUOTED_BYTES = 60,
    BYTES_CHECKED = 16, // for a zero, which most binary formats have that early
};

// Most lines of a trace are the fetches of a few instructions, so those are kept as they were read.
// A line is known by so many bytes from its start, which may reach into the next one.
enum {
    KNOWN_BITS = 10,
    KNOWN_WORDS = 3,
};
_Static_assert(KNOWN_WORDS * sizeof(uint64_t) <= INPUT_SLACK, "the last line has bytes after it");

struct known_fetch {
    uint64_t text[KNOWN_WORDS];
    uint64_t address;
    uint32_t size, line_length; // 0 if it is empty
};

struct player {
    const char *name;
    uint64_t line;
    struct assembler assembler;
    struct known_fetch known[1 << KNOWN_BITS];
};

INLINE struct known_fetch *known_place(struct player *player, const uint8_t *line) {
    uint64_t words[2];
    memcpy(words, line, sizeof words);
    return &player->known[(words[0] + words[1] * 31) * 0x9e3779b97f4a7c15 >> (64 - KNOWN_BITS)];
}

static void keep_fetch(struct known_fetch *known, const uint8_t *line, size_t length,
                       const struct reference *fetch) {
    if (length >= sizeof known->text)
        return;
    memcpy(known->text, line, sizeof known->text);
    known->address = fetch->address;
    known->size = (uint32_t)fetch->size;
    known->line_length = (uint32_t)length;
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

static bool starts_with_label(const uint8_t *line, enum trace_format format) {
    return syntaxes[format].labels[line[0]] && (read_separator(line + 1) || is_line_end(line[1]));
}

static bool refuse_line(const struct player *player, enum trace_format format, const uint8_t *line,
                        const char *fault, struct error *error) {
    char text[QUOTED_BYTES + 1];
    quote(line, line_end(line), text);
    if (fault)
        error_format(error, "in \"%s\", %s", text, fault);
    else if (starts_with_label(skip_blanks(line), format))
        error_format(error, "\"%s\" is malformed or cut short: a line of %s has %s", text,
                     trace_format_name(format), syntaxes[format].shape);
    else
        error_format(error,
                     "\"%s\" is malformed: a line of %s has %s; start a comment with #, and keep "
                     "the program's own output out of the trace",
                     text, trace_format_name(format), syntaxes[format].shape);
    return error_prefix(error, "%s:%llu", player->name, (unsigned long long)player->line);
}

INLINE bool play_lines_as(struct player *player, enum trace_format format, const uint8_t *line,
                          const uint8_t *end, struct error *error) {
    for (; line < end; player->line++) {
        struct known_fetch *known = NULL;
        if (syntaxes[format].labels[*line] == LABEL_FETCH) {
            known = known_place(player, line);
            if (known->line_length && memcmp(known->text, line, sizeof known->text) == 0) {
                assembler_fetch(&player->assembler, known->address, known->size);
                line += known->line_length;
                continue;
            }
        }
        struct reference reference;
        const uint8_t *rest = read_usual_reference(line, format, &reference);
        if (__builtin_expect(!rest, 0) && !(rest = read_reference(line, format, &reference))) {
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
        rest = next_line(rest);
        if (known && reference.label == LABEL_FETCH)
            keep_fetch(known, line, (size_t)(rest - line), &reference);
        line = rest;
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

static bool refuse_length(const struct byte_reader *input, uint64_t line, struct error *error) {
    return error_set(error, "%s:%llu: the line is over the limit of %d bytes", input->name,
                     (unsigned long long)line, MAX_LINE);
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
            return refuse_length(input, player->line, error);
        if (!byte_reader_fill(input, error))
            return error_prefix(error, "after %s:%llu", input->name,
                                (unsigned long long)player->line - 1);
    }
}

static bool refuse_empty(const struct byte_reader *input, struct error *error) {
    return error_set(error, "%s holds no references (lackey needs --trace-mem=yes)", input->name);
}

bool text_check(const struct byte_reader *input, struct error *error) {
    size_t held = (size_t)(input->end - input->next);
    if (memcmp(input->next, "\xff\xfe", 2) == 0 || memcmp(input->next, "\xfe\xff", 2) == 0)
        return error_set(error, "%s:1: the text is UTF-16; save it as UTF-8", input->name);
    if (memchr(input->next, 0, held < BYTES_CHECKED ? held : BYTES_CHECKED))
        return error_set(error,
                         "%s:1: it is neither text nor a native trace; record a program with "
                         "'cachecheck trace', or unpack an archive first",
                         input->name);
    return true;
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
    *format = TRACE_FORMAT_UNKNOWN;
    unsigned number = 1;
    for (const uint8_t *line = input->next; line < end; line = next_line(line), number++) {
        line = line_content(line);
        if (is_skipped(line))
            continue;
        bool lackey = starts_with_label(line, TRACE_FORMAT_LACKEY);
        bool xdin = starts_with_label(line, TRACE_FORMAT_XDIN);
        bool din = *line >= '0' && *line <= '9';
        if (lackey && xdin) {
            if (!*format)
                *format = memchr(line, ',', (size_t)(line_end(line) - line)) ? TRACE_FORMAT_LACKEY
                                                                             : TRACE_FORMAT_XDIN;
            continue;
        }
        if (lackey || xdin)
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
    if (input->end - end > MAX_LINE)
        return refuse_length(input, number, error);
    return error_set(error, "%s:%u: no reference so far shows the format; give --trace-format",
                     input->name, number);
}
