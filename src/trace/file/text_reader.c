// Reads a text trace a buffer of whole lines at a time.
#include "trace/file/text.h"

#include "trace/file/block_builder.h"
#include "trace/file/text_line.h"
#include "trace/file/text_refusal.h"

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
    const struct text_reading *reading;
    unsigned word;
    uint64_t line;
    struct block_builder builder;
    struct map threads;     // the system's number for each, to ours plus one
    uint64_t system_thread; // of the last reference, plus one
    struct known_fetch known[1 << KNOWN_BITS];
};

INLINE struct known_fetch *known_place(struct player *player, const uint8_t *line) {
    uint64_t words[2];
    memcpy(words, line, sizeof words);
    return &player->known[(words[0] + words[1] * 31) * 0x9e3779b97f4a7c15 >> (64 - KNOWN_BITS)];
}

static void keep_fetch(struct known_fetch *known, const uint8_t *line, size_t length,
                       uint64_t address, uint64_t size) {
    if (length >= sizeof known->text)
        return;
    memcpy(known->text, line, sizeof known->text);
    known->address = address;
    known->size = (uint32_t)size;
    known->line_length = (uint32_t)length;
}

// A core's accesses go one at a time, as the next is seldom the same core's.
INLINE void add_access(struct block_builder *builder, const struct reference *reference,
                       uint64_t size, enum access_kind kind) {
    struct access access = {reference->address, (uint32_t)size, kind};
    if (reference_has(reference, FIELD_INSTRUCTION))
        block_builder_access_by(builder, reference->instruction, access);
    else if (reference_has(reference, FIELD_CORE))
        block_builder_access_by(builder, builder->last_fetch, access);
    else
        block_builder_access(builder, access.address, access.size, kind);
}

INLINE void obey_label(struct block_builder *builder, const struct reference *reference) {
    uint64_t size = reference->size;
    if (reference->label == LABEL_FETCH) {
        block_builder_fetch(builder, reference->address, (uint32_t)size);
    } else if (reference->label <= LABEL_WRITE) {
        add_access(builder, reference, size,
                   reference->label == LABEL_READ ? ACCESS_LOAD : ACCESS_STORE);
    } else if (reference->label == LABEL_MODIFY) {
        add_access(builder, reference, size, ACCESS_LOAD);
        add_access(builder, reference, size, ACCESS_STORE);
    } else {
        enum access_kind kind = reference->label == LABEL_FLUSH ? ACCESS_FLUSH
                                : reference->label == LABEL_CLEAN
                                    ? (size ? ACCESS_CLEAN : ACCESS_CLEAN_ALL)
                                : size ? ACCESS_DISCARD
                                       : ACCESS_DISCARD_ALL;
        add_access(builder, reference, size ?: 1, kind);
    }
}

// Numbers the system's threads in order of appearance. False if there are too many.
static bool switch_thread(struct player *player, uint64_t system_thread) {
    uint64_t number = map_get(&player->threads, system_thread);
    if (!number) {
        if (player->threads.count == STREAM_MAX_THREADS)
            return false;
        map_set(&player->threads, system_thread, number = player->threads.count + 1);
    }
    block_builder_switch(&player->builder, (uint32_t)number - 1);
    player->system_thread = system_thread + 1;
    return true;
}

// Gives the reference's fault, or NULL.
INLINE const char *add_reference(struct player *player, const struct reference *reference) {
    struct block_builder *builder = &player->builder;
    if (reference->fault)
        return reference->fault;
    if (reference_has(reference, FIELD_CORE) && reference->number != builder->thread)
        block_builder_switch(builder, (uint32_t)reference->number);
    if (reference_has(reference, FIELD_THREAD) && reference->number + 1 != player->system_thread &&
        !switch_thread(player, reference->number))
        return "the thread is over the limit of 4096";
    obey_label(builder, reference);
    if (reference_has(reference, FIELD_WRITE_BACK))
        block_builder_access(builder, reference->written_back, 1, ACCESS_STORE);
    return NULL;
}

static bool refuse_line(const struct player *player, const uint8_t *line, const char *fault,
                        struct error *error) {
    text_refuse_line(player->reading->format, line, fault, error);
    return error_prefix(error, "%s:%llu", player->name, (unsigned long long)player->line);
}

INLINE bool play_lines_as(struct player *player, const struct text_layout *layout,
                          const uint8_t *line, const uint8_t *end, struct error *error) {
    bool keeps_fetches =
        layout->fields[0] == FIELD_LABEL && !layout->delimiter && !layout_has(layout, FIELD_CORE);
    while (line < end) {
        struct known_fetch *known = NULL;
        if (keeps_fetches && layout->labels[*line] == LABEL_FETCH) {
            known = known_place(player, line);
            if (known->line_length && memcmp(known->text, line, sizeof known->text) == 0) {
                block_builder_fetch(&player->builder, known->address, known->size);
                line += known->line_length;
                player->line++;
                continue;
            }
        }
        struct reference reference;
        const uint8_t *rest = line;
        do {
            rest = read_reference(rest, layout, player->word, &reference);
            const char *fault = USUALLY(rest) ? add_reference(player, &reference) : NULL;
            if (fault)
                return refuse_line(player, line, fault, error);
        } while (layout->is_list && rest && !is_line_end(*rest));
        if (USUALLY(rest)) {
            rest = next_line(rest);
            if (known && reference.label == LABEL_FETCH)
                keep_fetch(known, line, (size_t)(rest - line), reference.address, reference.size);
            line = rest;
        } else if (line_is_skipped(line, &player->reading->layout)) {
            line = next_line(line);
        } else if (skip_byte_order_mark(line) != line) {
            line = skip_byte_order_mark(line);
            continue;
        } else {
            return refuse_line(player, line, NULL, error);
        }
        player->line++;
    }
    return true;
}

// The formats that tools write at length each get a loop of their own, with no test of the layout.
static bool play_lines(struct player *player, const uint8_t *line, const uint8_t *end,
                       struct error *error) {
#define OWN_LOOP(format)                                                                           \
    case format:                                                                                   \
        return play_lines_as(player, &text_layouts[format], line, end, error)
    switch (player->reading->has_header ? TRACE_FORMAT_TABLE : player->reading->format) {
        OWN_LOOP(TRACE_FORMAT_LACKEY);
        OWN_LOOP(TRACE_FORMAT_DIN);
        OWN_LOOP(TRACE_FORMAT_XDIN);
        OWN_LOOP(TRACE_FORMAT_SIZED);
        OWN_LOOP(TRACE_FORMAT_UNSIZED);
        OWN_LOOP(TRACE_FORMAT_CORES);
        OWN_LOOP(TRACE_FORMAT_PINATRACE);
        OWN_LOOP(TRACE_FORMAT_ADDRESS_FIRST);
        OWN_LOOP(TRACE_FORMAT_ADDRESSES);
        OWN_LOOP(TRACE_FORMAT_RAMULATOR);
        OWN_LOOP(TRACE_FORMAT_DRCACHESIM);
    default:
        return play_lines_as(player, &player->reading->layout, line, end, error);
    }
#undef OWN_LOOP
}

// A list of addresses may be one line of any length. Ends the part that the buffer holds at its
// last comma or space, and gives the start of the rest; or `line` if that cannot be done.
static uint8_t *break_list(uint8_t *line, uint8_t *end) {
    uint8_t *rest = line;
    for (uint8_t *at = line; at + 1 < end; at++) {
        if (*at == '#' || *at == '/')
            return line;
        if (strchr(",; \t", *at) && is_of(at[1], CLASS_HEX))
            rest = at + 1;
    }
    if (rest == line || line_is_skipped(skip_byte_order_mark(line), &(struct text_layout){0}))
        return line;
    rest[-1] = '\n';
    return rest;
}

static bool play_buffers(struct player *player, struct byte_reader *input, struct error *error) {
    for (;;) {
        uint8_t *end = whole_lines_end(input);
        if (!play_lines(player, input->next, end, error))
            return false;
        if (input->ended)
            return true;
        if (player->reading->layout.is_list && input->end - end > MAX_LINE) {
            uint8_t *start = end;
            end = break_list(start, input->end);
            if (!play_lines(player, start, end, error))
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
        return error_set(
            error,
            "%s:1: it is neither text nor a native trace, nor ChampSim's; record a program with "
            "'cachecheck trace', or unpack an archive first",
            input->name);
    return true;
}

bool text_play(struct byte_reader *input, const struct text_reading *reading, unsigned word,
               struct stream_sink *sink, struct error *error) {
    struct player player = {
        .name = input->name, .reading = reading, .word = word, .line = reading->first_line};
    block_builder_open(&player.builder, sink, reading->cores);
    bool played = play_buffers(&player, input, error);
    block_builder_close(&player.builder);
    map_free(&player.threads);
    return played && (player.builder.any || text_refuse_empty(input, error));
}
