// Text has no threads, so their references stand in the order in which they arrive.
#include "trace/file/text.h"

#include "sim/stream/expander.h"

enum {
    BUFFER_SIZE = 1 << 16,
    LONGEST_LINE = 40,
};

struct text_writer {
    struct expander expander;
    struct byte_writer *output;
    enum trace_format format;
    size_t used;
    char buffer[BUFFER_SIZE];
};

// How a line starts in lackey, din and xdin. NULL if the format cannot say it.
typedef const char *const line_starts[3];

static line_starts fetch_starts = {"I  ", "2 ", "i "};
static line_starts modify_starts = {" M ", NULL, NULL};
static line_starts access_starts[] = {
    [ACCESS_LOAD] = {" L ", "0 ", "r "},       [ACCESS_STORE] = {" S ", "1 ", "w "},
    [ACCESS_FLUSH] = {NULL, "5 ", "v "},       [ACCESS_CLEAN] = {NULL, "4 ", "c "},
    [ACCESS_DISCARD] = {NULL, "5 ", "v "},     [ACCESS_CLEAN_ALL] = {NULL, NULL, "c "},
    [ACCESS_DISCARD_ALL] = {NULL, NULL, "v "},
};

// These lines are written by the hundred million, which is too many for printf.
static inline char *put_number(char *to, uint64_t value, unsigned base, unsigned least_digits) {
    unsigned length = 1;
    for (uint64_t rest = value / base; rest; rest /= base)
        length++;
    length = length < least_digits ? least_digits : length;
    for (unsigned i = length; i--; value /= base)
        to[i] = "0123456789abcdef"[value % base];
    return to + length;
}

static void flush(struct text_writer *writer) {
    byte_writer_write(writer->output, writer->buffer, writer->used);
    writer->used = 0;
}

static void put_line(struct text_writer *writer, line_starts starts, uint64_t address,
                     uint32_t size) {
    const char *start = starts[writer->format - TRACE_FORMAT_LACKEY];
    if (!start)
        return;
    if (writer->used > BUFFER_SIZE - LONGEST_LINE)
        flush(writer);
    char *to = writer->buffer + writer->used;
    while (*start)
        *to++ = *start++;
    to = put_number(to, address, 16, writer->format == TRACE_FORMAT_LACKEY ? 8 : 1);
    if (writer->format == TRACE_FORMAT_LACKEY) {
        *to++ = ',';
        to = put_number(to, size, 10, 1);
    } else if (writer->format == TRACE_FORMAT_XDIN) {
        *to++ = ' ';
        to = put_number(to, size, 16, 1);
    }
    *to++ = '\n';
    writer->used = (size_t)(to - writer->buffer);
}

static bool is_modify(const struct access *pair) {
    return pair[0].kind == ACCESS_LOAD && pair[1].kind == ACCESS_STORE &&
           pair[0].address == pair[1].address && pair[0].size == pair[1].size;
}

static void put_accesses(struct text_writer *writer, const struct stream_step *step,
                         uint64_t shift) {
    for (uint32_t i = 0; i < step->access_count; i++) {
        const struct access *access = &step->accesses[i];
        if (writer->format == TRACE_FORMAT_LACKEY && i + 1 < step->access_count &&
            is_modify(access)) {
            put_line(writer, modify_starts, access->address + shift, access->size);
            i++;
            continue;
        }
        bool whole = access->kind == ACCESS_CLEAN_ALL || access->kind == ACCESS_DISCARD_ALL;
        put_line(writer, access_starts[access->kind], access->address + shift,
                 whole ? 0 : access->size);
    }
}

static void on_step(struct stream_sink *sink, uint32_t thread, const struct stream_step *step) {
    struct text_writer *writer = (struct text_writer *)sink;
    if (writer->output->failed || !expander_counts(&writer->expander, thread))
        return;
    if (step->length)
        put_line(writer, fetch_starts, step->site.address, step->length);
    uint64_t repeats = step->repeated ? step->repeats : 1;
    for (uint64_t i = 0; i < repeats; i++)
        put_accesses(writer, step, i * (uint64_t)step->stride);
}

static void on_event(struct stream_sink *sink, const struct stream_event *event) {
    expander_follow_region((struct expander *)sink, event);
}

struct stream_sink *text_writer_new(struct byte_writer *output, enum trace_format format) {
    struct text_writer *writer = memory_new(1, sizeof *writer);
    expander_open(&writer->expander, on_event, on_step);
    writer->output = output;
    writer->format = format;
    return &writer->expander.sink;
}

void text_writer_finish(struct stream_sink *sink) {
    flush((struct text_writer *)sink);
}

void text_writer_delete(struct stream_sink *sink) {
    expander_close((struct expander *)sink);
    free(sink);
}
