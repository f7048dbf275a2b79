#include "trace/file/transcript.h"

#include "support/test.h"

#include <inttypes.h>

static void write_site(FILE *out, struct stream_site site) {
    fprintf(out, " at %" PRIx64 " %" PRIx64 " %u", site.address, site.offset, site.module);
}

static void on_event(struct stream_sink *sink, const struct stream_event *event) {
    struct transcript *transcript = (struct transcript *)sink;
    if (transcript->references_only)
        return;
    fprintf(transcript->out, "\nevent %d %u %u %u %u %s %" PRIx64 " %" PRIx64 " %" PRIx64 " %d %d",
            event->kind, event->thread, event->process, event->parent, event->module,
            event->path ?: "-", event->start, event->length, event->target, event->anonymous,
            event->object);
    write_site(transcript->out, event->site);
}

static void on_step(struct stream_sink *sink, uint32_t thread, const struct stream_step *step) {
    struct transcript *transcript = (struct transcript *)sink;
    if (!transcript->references_only) {
        fprintf(transcript->out, "\nstep %u", thread);
        write_site(transcript->out, step->site);
        fputs(step->repeated ? " rep " : " ", transcript->out);
    }
    if (step->length)
        fprintf(transcript->out, "I%" PRIx64 ",%u ", step->site.address, step->length);
    for (uint64_t n = 0; n < (step->repeated ? step->repeats : 1); n++)
        for (uint32_t i = 0; i < step->access_count; i++)
            fprintf(transcript->out, "%c%" PRIx64 ",%u ", "LSFcvCV"[step->accesses[i].kind],
                    step -> accesses[i].address + n * (uint64_t)step->stride,
                    step->accesses[i].size);
}

static const uint64_t *on_records(struct stream_sink *sink, uint32_t thread, const uint64_t *words,
                                  const uint64_t *end) {
    struct transcript *transcript = (struct transcript *)sink;
    if (!transcript->references_only)
        fputs("\nbatch", transcript->out);
    return transcript->expand(sink, thread, words, end);
}

struct stream_sink *transcript_open(struct transcript *transcript, bool references_only) {
    expander_open(&transcript->expander, on_event, on_step);
    transcript->expand = transcript->expander.sink.records;
    transcript->expander.sink.records = on_records;
    transcript->references_only = references_only;
    transcript->out = open_memstream(&transcript->text, &transcript->size);
    return &transcript->expander.sink;
}

char *transcript_close(struct transcript *transcript) {
    expander_close(&transcript->expander);
    fclose(transcript->out);
    return transcript->text;
}

char *transcript_of_file(const char *path, bool references_only, struct error *error) {
    return transcript_of_format(path, TRACE_FORMAT_UNKNOWN, references_only, error);
}

char *transcript_of_format(const char *path, enum trace_format format, bool references_only,
                           struct error *error) {
    struct trace_reader *reader = trace_reader_open(path, format, error);
    if (!reader)
        return NULL;
    struct transcript transcript;
    struct trace_outcome outcome;
    struct trace_options options = {.calls = true, .objects = true};
    bool played = trace_reader_play(reader, &options, transcript_open(&transcript, references_only),
                                    &outcome, error);
    trace_reader_close(reader);
    char *text = transcript_close(&transcript);
    if (played)
        return text;
    free(text);
    return NULL;
}

void save_stream(const char *path, enum trace_format format,
                 void (*produce)(struct stream_sink *)) {
    static char *const argv[] = {"./sample", "", "two words", NULL};
    struct trace_origin origin = {argv, ENGINE_STEP, "kernel", .calls = true, .objects = true};
    struct trace_outcome outcome = {.ending = {139, 11}, .complete = true, .stepped = 7};
    outcome.notices[TRACE_SURVIVORS] = true;
    struct error error;
    FILE *file = fopen(path, "w");
    struct trace_writer *writer = trace_writer_new(file, path, format, &origin, &error);
    assert_succeeds(writer, &error);
    produce(trace_writer_sink(writer));
    assert_succeeds(trace_writer_finish(writer, &outcome, &error), &error);
    trace_writer_delete(writer);
    fclose(file);
}
