#include "counters/import/perf_script_reader.h"

#include "counters/events/cpu.h"
#include "counters/import/perf_script_samples.h"

#include <ctype.h>
#include <math.h>

enum {
    DETECTED_LINES = 2000,
};

static const char recording_mark[] = "PERFILE2";

enum state {
    BETWEEN_SAMPLES,
    AFTER_HEADING, // which has no code address
    IN_PAYLOAD,    // after such a heading of a tracepoint, whose text may have line breaks
    AFTER_SAMPLE,  // which has one, unless a call stack follows
    IN_STACK,
    AFTER_RECORD,
};

// From a line "# event : " of --header.
struct declared_event {
    uint32_t name;
    uint64_t period; // or 0 at a frequency
};

struct reader {
    struct script_samples samples;
    struct script_sample sample;
    enum state state;
    size_t line;
    size_t doubtful_line; // that is a sample only if a call stack follows, or 0
    bool code_may_be_data;
    bool has_times, has_stacks, has_headings;
    uint64_t lost;
    VECTOR(struct declared_event) declared;
};

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static const char *after(const char *text, const char *mark) {
    const char *found = strstr(text, mark);
    return found ? found + strlen(mark) : NULL;
}

static const char *without_indent(const char *line) {
    return line + strspn(line, " \t");
}

// Drops the line's end, and the byte-order mark that an editor may have put before it.
static char *trim(char *line) {
    size_t length = strlen(line);
    while (length && isspace((unsigned char)line[length - 1]))
        line[--length] = '\0';
    return starts_with(line, "\xef\xbb\xbf") ? line + 3 : line;
}

// "/usr/bin/perf record -e cycles -- ./sum rows". Without "--", options and command blend.
static void read_command(struct perf_script *script, const char *line) {
    const char *command = after(line, " -- ");
    if (command && !script->command)
        script->command = string_copy(command);
}

static void read_declaration(struct reader *reader, const char *name) {
    const char *end = strstr(name, ", ") ?: strchr(name, '\0');
    const char *rate = after(end, "sample_freq } = ");
    struct field field = {name, (size_t)(end - name)};
    if (!starts_with(name, "dummy"))
        vector_push(&reader->declared,
                    (struct declared_event){
                        script_samples_name(&reader->samples, field),
                        rate && !strstr(rate, " freq = 1") ? strtoull(rate, NULL, 10) : 0});
}

static void read_comment(struct reader *reader, const char *line) {
    struct perf_script *script = reader->samples.script;
    const char *value;
    if (starts_with(line, "# cmdline : ")) {
        read_command(script, line);
    } else if ((value = after(line, "# event : name = "))) {
        read_declaration(reader, value);
    } else if ((value = after(line, "# cpuid : ")) && cpu_from_perf(value) != cpu_unknown()) {
        free(script->measurement.cpu);
        script->measurement.cpu = string_copy(cpu_from_perf(value)->name);
    }
}

// What perf writes on standard error, and the command that a paste starts with.
static bool is_message(const char *line) {
    static const char *const starts[] = {"Warning:",
                                         "WARNING:",
                                         "[ perf record:",
                                         "Check IO/CPU overload!",
                                         "Failed to open ",
                                         "no symbols found in ",
                                         "Kernel address maps ",
                                         "Check /proc/sys/kernel/kptr_restrict",
                                         "As no suitable kallsyms",
                                         "Samples in kernel ",
                                         "can't be resolved",
                                         "BFD: ",
                                         "addr2line"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (starts_with(line, starts[i]))
            return true;
    return (starts_with(line, "Processed ") && strstr(line, " lost ")) ||
           strstr(line, " out of order events recorded") || strstr(line, "perf script") ||
           strstr(line, "perf record ");
}

// After a call stack, the remaining fields stand on the line that is otherwise blank.
static bool is_trailer(const char *line) {
    static const char *const starts[] = {"ABI:", "ilen:", "insn:", "IPC:", "N/A", "0x"};
    const char *text = without_indent(line);
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (starts_with(text, starts[i]))
            return true;
    return !text[strspn(text, " 0123456789abcdefKMGN/A")];
}

static void complete_from_header(struct reader *reader) {
    struct script_sample *sample = &reader->sample;
    if (!sample->event && reader->declared.count == 1)
        sample->event = reader->declared.items->name;
    for (size_t i = 0; !sample->period && i < reader->declared.count; i++)
        if (reader->declared.items[i].name == sample->event)
            sample->period = reader->declared.items[i].period;
}

static bool end_sample(struct reader *reader, struct error *error) {
    enum state state = reader->state;
    reader->state = BETWEEN_SAMPLES;
    if (state == BETWEEN_SAMPLES || state == AFTER_RECORD)
        return true;
    complete_from_header(reader);
    return script_samples_add(&reader->samples, &reader->sample, error);
}

static void push_frame(struct reader *reader, const struct script_location *location) {
    vector_push(&reader->sample.frames,
                (struct script_frame){script_samples_place(&reader->samples, location),
                                      location->is_inlined});
}

// "PERF_RECORD_MMAP2 7/7: [0x55d000(0x2000) @ 0x1000 08:01 93 0]: r-xp /home/ann/sum"
static void read_mapping(struct reader *reader, const char *record) {
    const char *start = after(record, "["), *length = after(record, "("),
               *offset = after(record, " @ ");
    const char *rights = after(record, "]: "), *path = rights ? after(rights, " ") : NULL;
    if (start && length && offset && path && memchr(rights, 'x', (size_t)(path - rights)))
        script_samples_map(&reader->samples, (uint32_t)strtoul(after(record, " "), NULL, 10),
                           (struct field){path, strlen(path)},
                           (struct script_mapping){strtoull(start, NULL, 16),
                                                   strtoull(length, NULL, 16),
                                                   strtoull(offset, NULL, 16)});
}

static void read_record(struct reader *reader, const char *record) {
    if (starts_with(record, "PERF_RECORD_MMAP"))
        read_mapping(reader, record);
    const char *lost = starts_with(record, "PERF_RECORD_LOST") ? after(record, " lost") : NULL;
    if (lost)
        reader->lost += (uint32_t)strtoul(lost + strspn(lost, " :"), NULL, 10);
    reader->state = AFTER_RECORD;
}

static bool begin_sample(struct reader *reader, const struct script_heading *heading,
                         struct error *error) {
    if (!end_sample(reader, error))
        return false;
    if (heading->record) {
        read_record(reader, heading->record);
        return true;
    }
    struct script_sample *sample = &reader->sample;
    sample->event = script_samples_name(&reader->samples, heading->event);
    sample->command = script_samples_name(&reader->samples, heading->command);
    sample->process = heading->process;
    sample->thread = heading->thread;
    sample->period = heading->period;
    sample->frames.count = 0;
    sample->has_stack = false;
    sample->has_access = heading->has_data || heading->data_source;
    sample->access = (struct sampled_access){.address = heading->data_address,
                                             .latency = (uint32_t)heading->weight,
                                             .source = data_source_decode(heading->data_source)};
    reader->has_times |= heading->has_time;
    reader->code_may_be_data = heading->code_may_be_data;
    reader->state = heading->code.exists                        ? AFTER_SAMPLE
                    : heading->has_payload && heading->has_time ? IN_PAYLOAD
                                                                : AFTER_HEADING;
    if (heading->code.exists)
        push_frame(reader, &heading->code);
    return true;
}

// What was taken for the code address was that of the data, or a weight.
static void begin_stack(struct script_sample *sample) {
    sample->has_access |=
        sample->frames.count && (sample->access.address || !sample->frames.items->place.address);
    sample->frames.count = 0;
    sample->has_stack = true;
}

static bool read_frame(struct reader *reader, const struct script_location *frame,
                       struct error *error) {
    if (reader->state == BETWEEN_SAMPLES || reader->state == AFTER_RECORD) {
        if (reader->has_headings)
            return error_set(error, "this line of a call stack follows no sample; give the text "
                                    "as 'perf script' wrote it");
        if (!begin_sample(reader, &(struct script_heading){0}, error))
            return false;
    }
    if (reader->state != IN_STACK)
        begin_stack(&reader->sample);
    if (reader->sample.frames.count == PERF_SCRIPT_DEEPEST_STACK)
        return error_set(error, "this call stack is over the limit of %d frames",
                         PERF_SCRIPT_DEEPEST_STACK);
    reader->state = IN_STACK;
    reader->has_stacks = true;
    reader->doubtful_line = 0;
    push_frame(reader, frame);
    return true;
}

static bool read_source(struct reader *reader, const char *line) {
    struct field file;
    uint32_t number;
    bool is_inlined;
    if ((reader->state != IN_STACK && reader->state != AFTER_SAMPLE) ||
        (without_indent(line) == line && strchr(line, ' ')) ||
        !script_source_split(line, &file, &number, &is_inlined))
        return false;
    struct script_frame *frame = &reader->sample.frames.items[reader->sample.frames.count - 1];
    frame->place.file = script_samples_name(&reader->samples, file);
    frame->place.line = file.length ? number : 0;
    frame->is_inlined |= is_inlined;
    return true;
}

static bool has_path(const struct script_location *location) {
    return location->module.length && strchr("/[", *location->module.start);
}

// perf starts each line of a stack with a tab, but a paste may have lost it.
static bool is_untabbed_frame(const struct reader *reader, const char *line,
                              const struct script_heading *heading,
                              const struct script_location *frame) {
    if (heading->has_time || heading->record || reader->state == BETWEEN_SAMPLES ||
        reader->state == AFTER_RECORD)
        return false;
    bool is_unambiguous =
        has_path(frame) || frame->has_offset || frame->is_inlined || strstr(line, "[unknown]");
    if (reader->has_times)
        return is_unambiguous || (*line == ' ' && reader->state != AFTER_SAMPLE);
    if (heading->event.length)
        return is_unambiguous && reader->state != AFTER_SAMPLE && !heading->code.exists;
    return reader->state != AFTER_SAMPLE && (is_unambiguous || *line == ' ');
}

static bool refuse_line(struct reader *reader, struct error *error) {
    reader->line = reader->doubtful_line;
    return error_set(error, "this is no sample, line of a call stack or record of 'perf script'; "
                            "remove the line, or save the text again with 'perf script > FILE'");
}

static bool read_other(struct reader *reader, const char *line, struct script_heading *heading,
                       bool is_heading, struct error *error) {
    bool is_timed = is_heading && (heading->has_time || heading->record);
    if (!is_timed && reader->state == IN_PAYLOAD)
        return true;
    if (!is_timed && *line == '#') {
        read_comment(reader, line);
        return true;
    }
    if (!is_timed && (is_message(line) || *line == '|' || // a line of source, from -F +srccode
                      (reader->state == AFTER_RECORD && *line == '\t')))
        return true;
    if (!is_timed && !(is_heading && heading->code.exists) && read_source(reader, line))
        return true;
    bool is_sample =
        is_timed ||
        (is_heading && !reader->has_times &&
         (heading->code.exists || heading->thread || heading->period || heading->has_payload));
    if (!is_sample && (reader->has_times || (reader->has_headings && !reader->has_stacks))) {
        reader->doubtful_line = reader->line;
        return refuse_line(reader, error);
    }
    reader->doubtful_line = is_sample ? 0 : reader->line;
    reader->has_headings |= !heading->record;
    return begin_sample(reader, heading, error);
}

static bool read_line(struct reader *reader, const char *line, struct error *error) {
    struct script_location frame;
    struct script_heading heading;
    bool may_be_frame = script_frame_split(line, &frame);
    // Only a command's padding could be a tab too, after an editor's conversion.
    if (may_be_frame && *line == '\t' && (reader->state == IN_STACK || !strstr(line, ": ")))
        return read_frame(reader, &frame, error);
    bool is_heading = script_heading_split(line, &heading);
    if (reader->state == IN_STACK && *line == ' ' && !heading.has_time && is_trailer(line) &&
        !(may_be_frame && frame.symbol.length > 3))
        return end_sample(reader, error);
    if (may_be_frame && is_untabbed_frame(reader, line, &heading, &frame))
        return read_frame(reader, &frame, error);
    if (reader->doubtful_line)
        return refuse_line(reader, error);
    if (*line || reader->state == IN_PAYLOAD)
        return read_other(reader, line, &heading, is_heading, error);
    if (reader->state == AFTER_SAMPLE && reader->code_may_be_data && reader->has_stacks)
        begin_stack(&reader->sample); // an empty one
    return end_sample(reader, error);
}

// A carriage return ends a line too, with or without a line feed.
static bool read_up_to_feed(struct reader *reader, char *text, struct error *error) {
    for (char *end; (end = strchr(text, '\r')) && end[strspn(end, "\r\n")]; text = end + 1) {
        *end = '\0';
        if (!read_line(reader, trim(text), error))
            return false;
        reader->line++;
    }
    return read_line(reader, trim(text), error);
}

static bool read_lines(struct reader *reader, FILE *file, struct error *error) {
    char *line = memory_new(PERF_SCRIPT_LONGEST_LINE + 2, 1);
    bool done = true;
    while (done && fgets(line, PERF_SCRIPT_LONGEST_LINE + 2, file)) {
        size_t length = strlen(line);
        if (++reader->line == 1 && starts_with(line, recording_mark))
            done = error_set(error, "this is perf's own recording; turn it into text with "
                                    "'perf script -i perf.data > FILE'");
        else if (length && (line[length - 1] == '\n' || feof(file)))
            done = read_up_to_feed(reader, line, error);
        else if (length > PERF_SCRIPT_LONGEST_LINE)
            done = error_set(error, "this line is over the limit of %dM",
                             PERF_SCRIPT_LONGEST_LINE >> 20);
        else
            done = error_set(error, "this line has a zero byte; save the text as UTF-8");
    }
    free(line);
    if (done && ferror(file))
        return error_set_errno(error, "cannot read on");
    return done && (reader->doubtful_line ? refuse_line(reader, error) : end_sample(reader, error));
}

static const char *busiest_command(const struct perf_script *script) {
    uint64_t *samples = memory_new(script->names.count, sizeof *samples);
    uint32_t busiest = 0;
    vector_each (thread, &script->threads) {
        vector_each (count, &thread->samples)
            samples[thread->command] += *count;
        busiest = samples[thread->command] > samples[busiest] ? thread->command : busiest;
    }
    free(samples);
    return script_name(script, busiest);
}

bool perf_script_read(FILE *file, const char *name, struct perf_script *script,
                      struct error *error) {
    *script = (struct perf_script){.measurement.seconds = {NAN, NAN, NAN}};
    struct reader reader = {.samples = {script}};
    vector_push(&script->names, string_copy(""));
    bool done = read_lines(&reader, file, error);
    script_samples_end(&reader.samples);
    vector_free(&reader.sample.frames);
    vector_free(&reader.declared);
    if (!done)
        return error_prefix(error, "%s:%zu", name, reader.line);
    if (!script->measurement.sampled.count)
        return error_set(error,
                         "%s: there are no samples in it; record a longer run, or with a "
                         "shorter period",
                         name);
    vector_each (event, &script->measurement.sampled)
        event->lost = reader.lost; // a record does not say whose they were
    if (!script->command)
        script->command = string_copy(busiest_command(script));
    return true;
}

// A space, 16 columns of address, and perhaps a symbol. `perf stat` puts more space after a count.
static bool starts_with_address(const char *text) {
    size_t spaces = strspn(text, " "), length = strspn(text + spaces, "0123456789abcdef");
    const char *end = text + spaces + length;
    return spaces && length >= 4 && spaces + length == 17 &&
           (!*end || (*end == ' ' && end[1] != ' '));
}

// A program's own output, beside that of `perf stat`, must not pass for one.
static bool is_sign_of_script(const char *line) {
    struct script_heading heading;
    struct script_location frame;
    if (starts_with(line, "# captured on") || starts_with(line, "# perf version") ||
        starts_with_address(line) ||
        (*line == '\t' && strspn(line + 1, " 0123456789abcdef") >= 16 &&
         isxdigit((unsigned char)line[16])) ||
        (script_frame_split(line, &frame) && (has_path(&frame) || frame.has_offset)))
        return true;
    if (!script_heading_split(line, &heading))
        return false;
    bool has_event = heading.event.length > 0, has_owner = heading.thread || heading.period;
    if (heading.record || has_path(&heading.code) || heading.code.has_offset ||
        (heading.has_payload && (has_owner || heading.has_time)) ||
        (heading.has_time && has_event + has_owner + heading.code.exists >= 2))
        return true;
    const char *symbol = heading.code.symbol.start;
    bool is_padded = heading.code.symbol.length && symbol - line >= 18 && symbol[-2] != ' ' &&
                     strspn(symbol - 18, " 0123456789abcdef") >= 18 && symbol[-18] == ' ';
    return is_padded && heading.code.address > UINT16_MAX &&
           (has_event || has_owner || heading.has_data || heading.command.length) &&
           !strpbrk(line, "%");
}

bool perf_script_detect(const char *head) {
    const char *start = head + strspn(head, "\xef\xbb\xbf \t\r\n");
    if (*start == '{' || strstr(head, "Performance counter stats for"))
        return false;
    bool found = starts_with(head, recording_mark); // for the sake of the message
    for (size_t number = 0; !found && *head && number < DETECTED_LINES; number++) {
        size_t length = strcspn(head, "\r\n");
        char *line = string_format("%.*s", (int)length, head);
        found = is_sign_of_script(trim(line));
        free(line);
        head += length + (head[length] != '\0');
    }
    return found;
}

void perf_script_free(struct perf_script *script) {
    measurement_free(&script->measurement);
    vector_each (periods, &script->periods)
        vector_free(&periods->of_accesses);
    vector_free(&script->periods);
    vector_free(&script->places);
    vector_each (name, &script->names)
        free(*name);
    vector_free(&script->names);
    vector_each (thread, &script->threads)
        vector_free(&thread->samples);
    vector_free(&script->threads);
    free(script->command);
    *script = (struct perf_script){0};
}
