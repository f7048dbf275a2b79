#include "trace/file/trace_file.h"

#include "trace/file/native.h"
#include "trace/file/text.h"

#include <string.h>

struct trace_reader {
    struct byte_reader input;
    enum trace_format format;
    struct trace_origin origin;
    struct native_reader *native; // NULL for text
};

struct trace_writer {
    struct byte_writer output;
    bool native;
    struct stream_sink *sink;
};

static const struct {
    const char *name, *shape;
} formats[TRACE_FORMAT_COUNT] = {
    [TRACE_FORMAT_NATIVE] = {"native"},
    [TRACE_FORMAT_LACKEY] = {"lackey", "I, L, S or M, a hex address, a comma and a decimal size"},
    [TRACE_FORMAT_DIN] = {"din", "a label from 0 to 5 and a hex address"},
    [TRACE_FORMAT_XDIN] = {"xdin", "r, w, i, m, c or v, a hex address and a hex size"},
    [TRACE_FORMAT_UNSIZED] =
        {"unsized", "l, s, r or w and the hex address of one byte, with the rest ignored"},
    [TRACE_FORMAT_RAMULATOR] =
        {"ramulator-cpu",
         "a count of instructions, a decimal address to read, and maybe one to write back"},
    [TRACE_FORMAT_ADDRESSES] = {"addresses",
                                "only addresses to load, in decimal or after 0x or 0b"},
};

bool trace_format_parse(const char *name, enum trace_format *format, struct error *error) {
    for (*format = TRACE_FORMAT_NATIVE; *format < TRACE_FORMAT_COUNT; ++*format)
        if (strcasecmp(name, formats[*format].name) == 0)
            return true;
    return error_set(error,
                     "no trace format is called '%s'; choose native, lackey, din or xdin, or for "
                     "reading also unsized, ramulator-cpu or addresses",
                     name);
}

const char *trace_format_name(enum trace_format format) {
    return formats[format].name;
}

const char *trace_format_shape(enum trace_format format) {
    return formats[format].shape;
}

char *trace_format_notice(const char *name) {
    enum trace_format format;
    if (!name || !trace_format_parse(name, &format, &(struct error){0}) || !formats[format].shape)
        return NULL;
    return string_format("The trace was read as %s, where a line has %s.", formats[format].name,
                         formats[format].shape);
}

static bool starts_like_native(const struct byte_reader *input) {
    size_t held = (size_t)(input->end - input->next);
    return held && memcmp(input->next, NATIVE_MAGIC,
                          held < NATIVE_MAGIC_SIZE ? held : NATIVE_MAGIC_SIZE) == 0;
}

static bool read_start(struct trace_reader *reader, struct error *error) {
    struct byte_reader *input = &reader->input;
    if (starts_like_native(input)) {
        if (reader->format > TRACE_FORMAT_NATIVE)
            return error_set(error, "%s is a native trace; leave out --trace-format", input->name);
        reader->format = TRACE_FORMAT_NATIVE;
    }
    if (reader->format != TRACE_FORMAT_NATIVE)
        return text_check(input, error) &&
               (reader->format || text_detect(input, &reader->format, error));
    reader->native = native_reader_new(input, &reader->origin, error);
    return reader->native;
}

struct trace_reader *trace_reader_open(const char *path, enum trace_format format,
                                       struct error *error) {
    static char *const no_command[] = {NULL};
    struct trace_reader *reader = memory_new(1, sizeof *reader);
    reader->format = format;
    reader->origin.argv = no_command;
    if (byte_reader_open(&reader->input, path, error) && read_start(reader, error))
        return reader;
    trace_reader_close(reader);
    return NULL;
}

void trace_reader_close(struct trace_reader *reader) {
    if (reader->native)
        native_reader_delete(reader->native);
    byte_reader_close(&reader->input);
    free(reader);
}

enum trace_format trace_reader_format(const struct trace_reader *reader) {
    return reader->format;
}

const struct trace_origin *trace_reader_origin(const struct trace_reader *reader) {
    return &reader->origin;
}

bool trace_reader_play(struct trace_reader *reader, const struct trace_options *options,
                       struct stream_sink *sink, struct trace_outcome *outcome,
                       struct error *error) {
    if (options->region && strcmp(options->region, reader->origin.region ?: "") != 0)
        return error_set(error,
                         "%s does not mark when '%s' runs; record it with 'cachecheck trace --in'",
                         reader->input.name, options->region);
    reader->input.tick = options->tick;
    reader->input.context = options->context;
    *outcome = (struct trace_outcome){.complete = true};
    return reader->native ? native_reader_play(reader->native, options, sink, outcome, error)
                          : text_play(&reader->input, reader->format, sink, error);
}

const char *trace_reader_changed_module(const struct trace_reader *reader) {
    return reader->native ? native_reader_changed_module(reader->native) : NULL;
}

struct trace_writer *trace_writer_new(FILE *file, const char *name, enum trace_format format,
                                      const struct trace_origin *origin, struct error *error) {
    if (!trace_format_has_sizes(format)) {
        error_format(error, "the format '%s' is only read; write native, lackey, din or xdin",
                     trace_format_name(format));
        return NULL;
    }
    struct trace_writer *writer = memory_new(1, sizeof *writer);
    if (!byte_writer_open(&writer->output, file, name, error)) {
        byte_writer_close(&writer->output);
        free(writer);
        return NULL;
    }
    writer->native = format == TRACE_FORMAT_NATIVE;
    writer->sink = writer->native ? native_writer_new(&writer->output, origin)
                                  : text_writer_new(&writer->output, format);
    return writer;
}

struct stream_sink *trace_writer_sink(struct trace_writer *writer) {
    return writer->sink;
}

bool trace_writer_finish(struct trace_writer *writer, const struct trace_outcome *outcome,
                         struct error *error) {
    if (writer->native)
        native_writer_finish(writer->sink, outcome);
    else
        text_writer_finish(writer->sink);
    return byte_writer_finish(&writer->output, error);
}

void trace_writer_delete(struct trace_writer *writer) {
    if (writer->native)
        native_writer_delete(writer->sink);
    else
        text_writer_delete(writer->sink);
    byte_writer_close(&writer->output);
    free(writer);
}
