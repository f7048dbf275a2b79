// Reads a text trace a buffer of whole lines at a time.
#include "trace/file/text.h"

#include "trace/file/block_builder.h"
#include "trace/file/text_line.h"
#include "trace/file/text_refusal.h"
#include "trace/file/text_unsized.h"

#include <string.h>

enum {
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
    struct block_builder builder;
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

INLINE void add_reference(struct block_builder *builder, const struct reference *reference) {
    uint64_t address = reference->address;
    uint32_t size = (uint32_t)reference->size;
    if (reference->label == LABEL_FETCH) {
        block_builder_fetch(builder, address, size);
    } else if (reference->label <= LABEL_WRITE) {
        block_builder_access(builder, address, size,
                             reference->label == LABEL_READ ? ACCESS_LOAD : ACCESS_STORE);
    } else if (reference->label == LABEL_MODIFY) {
        block_builder_access(builder, address, size, ACCESS_LOAD);
        block_builder_access(builder, address, size, ACCESS_STORE);
    } else if (reference->label == LABEL_CLEAN) {
        block_builder_access(builder, address, size ?: 1, size ? ACCESS_CLEAN : ACCESS_CLEAN_ALL);
    } else {
        block_builder_access(builder, address, size ?: 1,
                             size ? ACCESS_DISCARD : ACCESS_DISCARD_ALL);
    }
}

static bool refuse_line(const struct player *player, enum trace_format format, const uint8_t *line,
                        const char *fault, struct error *error) {
    text_refuse_line(format, line, fault, error);
    return error_prefix(error, "%s:%llu", player->name, (unsigned long long)player->line);
}

INLINE bool play_lines_as(struct player *player, enum trace_format format, const uint8_t *line,
                          const uint8_t *end, struct error *error) {
    for (; line < end; player->line++) {
        struct known_fetch *known = NULL;
        if (syntaxes[format].labels[*line] == LABEL_FETCH) {
            known = known_place(player, line);
            if (known->line_length && memcmp(known->text, line, sizeof known->text) == 0) {
                block_builder_fetch(&player->builder, known->address, known->size);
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
        add_reference(&player->builder, &reference);
        rest = next_line(rest);
        if (known && reference.label == LABEL_FETCH)
            keep_fetch(known, line, (size_t)(rest - line), &reference);
        line = rest;
    }
    return true;
}

static bool play_unsized_lines(struct player *player, enum trace_format format, const uint8_t *line,
                               const uint8_t *end, struct error *error) {
    for (; line < end; line = next_line(line), player->line++) {
        line = line_content(line);
        const char *fault = NULL;
        if (!is_skipped(line) && !unsized_read_line(line, format, &player->builder, &fault))
            return refuse_line(player, format, line, fault, error);
    }
    return true;
}

// Each format with sizes gets a loop of its own, with no test of the format in it.
static bool play_lines(struct player *player, enum trace_format format, const uint8_t *line,
                       const uint8_t *end, struct error *error) {
    if (!trace_format_has_sizes(format))
        return play_unsized_lines(player, format, line, end, error);
    if (format == TRACE_FORMAT_LACKEY)
        return play_lines_as(player, TRACE_FORMAT_LACKEY, line, end, error);
    if (format == TRACE_FORMAT_DIN)
        return play_lines_as(player, TRACE_FORMAT_DIN, line, end, error);
    return play_lines_as(player, TRACE_FORMAT_XDIN, line, end, error);
}

// A list of addresses may be one line of any length. Ends the part that the buffer holds at its
// last comma or space, and gives the start of the rest; or `line` if that cannot be done.
static uint8_t *break_list(uint8_t *line, uint8_t *end) {
    uint8_t *rest = line;
    for (uint8_t *at = line; at + 1 < end; at++) {
        if (*at == '#' || *at == '/')
            return line;
        if (strchr(",; \t", *at) && digits[at[1]])
            rest = at + 1;
    }
    if (rest == line || is_skipped(line_content(line)))
        return line;
    rest[-1] = '\n';
    return rest;
}

static bool play_buffers(struct player *player, struct byte_reader *input, enum trace_format format,
                         struct error *error) {
    for (;;) {
        uint8_t *end = whole_lines_end(input);
        if (!play_lines(player, format, input->next, end, error))
            return false;
        if (input->ended)
            return true;
        if (format == TRACE_FORMAT_ADDRESSES && input->end - end > MAX_LINE) {
            uint8_t *start = end;
            end = break_list(start, input->end);
            if (!play_lines(player, format, start, end, error))
                return false;
            player->line -= end != start;
        }
        input->next = end;
        if (input->end - end > MAX_LINE)
            return text_refuse_length(input, player->line, error);
        if (!byte_reader_fill(input, error))
            return error_prefix(error, "after %s:%llu", input->name,
                                (unsigned long long)player->line - 1);
    }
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
    struct player player = {.name = input->name, .line = 1, .builder.sink = sink};
    sink->event(sink, &(struct stream_event){.kind = STREAM_MODULE, .path = "[trace]"});
    sink->event(sink, &(struct stream_event){.kind = STREAM_THREAD_START});
    bool played = play_buffers(&player, input, format, error);
    block_builder_flush(&player.builder);
    block_builder_free(&player.builder);
    sink->event(sink, &(struct stream_event){.kind = STREAM_THREAD_END});
    return played && (player.builder.any || text_refuse_empty(input, error));
}
