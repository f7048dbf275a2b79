// Traces and shared records, into the model. The input's length chooses the machine and the
// options, so that a seed can be a plain trace.
#include "fuzz/targets.h"
#include "profile/profile.h"
#include "sim/random_stream.h"
#include "trace/file/chunks.h"
#include "trace/file/native.h"
#include "trace/file/trace_file.h"

#include <string.h>

enum {
    BYTES_OF_WORK = 1 << 19,
    WORDS_OF_WORK = 400, // enough for a short input's blocks to be compiled
};

// A few bytes of a trace can rightly stand for hours of work. This passes on only the start.
struct ration {
    struct stream_sink sink;
    struct stream_sink *next;
    double left, dearest_block; // in bytes accessed
};

static bool afford(struct stream_sink *sink, double cost) {
    return (((struct ration *)sink)->left -= cost + 64) >= 0;
}

static struct stream_sink *next_of(struct stream_sink *sink) {
    return ((struct ration *)sink)->next;
}

static void on_event(struct stream_sink *sink, const struct stream_event *event) {
    if (afford(sink, 256))
        next_of(sink)->event(next_of(sink), event);
}

static void on_step(struct stream_sink *sink, uint32_t thread, const struct stream_step *step) {
    double cost = 1;
    for (uint32_t i = 0; i < step->access_count; i++)
        cost += step->accesses[i].size;
    if (afford(sink, step->repeated ? cost * (double)step->repeats : cost))
        next_of(sink)->step(next_of(sink), thread, step);
}

static void on_define(struct stream_sink *sink, const struct stream_block *block) {
    struct ration *ration = (struct ration *)sink;
    double cost = block->instruction_count;
    if (!afford(sink, block->number))
        return;
    for (uint32_t i = 0; i < block->access_count; i++)
        cost += block->accesses[i].size;
    ration->dearest_block = cost > ration->dearest_block ? cost : ration->dearest_block;
    ration->next->define(ration->next, block);
}

static void on_forget(struct stream_sink *sink, uint32_t number) {
    if (afford(sink, 0))
        next_of(sink)->forget(next_of(sink), number);
}

static const uint64_t *on_records(struct stream_sink *sink, uint32_t thread, const uint64_t *words,
                                  const uint64_t *end) {
    if (afford(sink, ((struct ration *)sink)->dearest_block * (double)(end - words)))
        expect(next_of(sink)->records(next_of(sink), thread, words, end) == end);
    return end;
}

static struct sim *model_for(size_t choice) {
    struct machine machine = random_machine(choice % 61, choice & 1);
    struct sim_options options = {.why = choice & 2,
                                  .call_stacks = choice & 4,
                                  .page_faults = choice & 8 && machine.page == 4096};
    struct error error;
    return sim_new(&machine, &options, &error);
}

static void finish(struct sim *sim) {
    struct sim_result *result = sim_finish(sim);
    for (enum cache_level level = 0; result->why && level < CACHE_LEVELS; level++) {
        const uint64_t *of = &result->totals.count[METRIC_CACHE(level, 0)];
        expect(of[CACHE_MISSES] ==
               of[CACHE_COLD] + of[CACHE_CAPACITY] + of[CACHE_CONFLICT] + of[CACHE_COHERENCE]);
    }
    struct profile *profile = profile_new();
    profile_add_simulation(profile, result, &(struct naming){0});
    profile_delete(profile);
    sim_result_delete(result);
}

static void play(const char *path, enum trace_format format, size_t choice) {
    struct error error;
    struct trace_reader *reader = trace_reader_open(path, format, &error);
    if (!reader)
        return;
    if (choice % 5 == 0)
        trace_reader_count_words(reader, 4, &error);
    struct sim *sim = model_for(choice);
    struct ration ration = {
        {on_event, on_step, on_define, on_forget, on_records}, sim_sink(sim), BYTES_OF_WORK};
    struct trace_options options = {.objects = choice & 2, .calls = choice & 4};
    trace_reader_play(reader, &options, &ration.sink, &(struct trace_outcome){0}, &error);
    finish(sim);
    trace_reader_close(reader);
}

void fuzz_text_trace(const struct fuzz_input *input) {
    const char *path = fuzz_file(input->bytes, input->size);
    enum trace_format format = input->size % TRACE_FORMAT_COUNT;
    play(path, TRACE_FORMAT_UNKNOWN, input->size);
    if (format > TRACE_FORMAT_NATIVE)
        play(path, format, input->size);
}

// No fuzzer would guess a checksum, so what is not a whole file is made the only chunk of one.
void fuzz_native_trace(const struct fuzz_input *input) {
    const char *path = fuzz_file(input->bytes, input->size);
    if (strncmp(input->text, NATIVE_MAGIC, NATIVE_MAGIC_SIZE) != 0) {
        FILE *file = fopen(path, "we");
        struct byte_writer bytes;
        struct chunk_writer chunks;
        struct error error;
        expect(file && byte_writer_open(&bytes, file, "", &error));
        chunk_writer_open(&chunks, &bytes);
        for (size_t i = 0; i < input->size; i++)
            vector_push(&chunks.bytes, input->bytes[i]);
        chunk_writer_flush(&chunks);
        chunk_writer_close(&chunks);
        expect(byte_writer_finish(&bytes, &error));
        byte_writer_close(&bytes);
        fclose(file);
    }
    play(path, TRACE_FORMAT_NATIVE, input->size);
}

// A byte below 16 is a word by itself, and likely a block's number. Any other starts eight bytes.
static uint64_t *words_of(const struct fuzz_input *input, size_t *count) {
    uint64_t *words = memory_new(input->size + STREAM_MAX_RECORD_WORDS, sizeof *words);
    for (size_t at = *count = 0; at < input->size;) {
        size_t length = input->bytes[at] < 16 || input->size - at < 8 ? 1 : 8;
        memcpy(&words[(*count)++], input->bytes + at, length);
        at += length;
    }
    return memory_resize(words, *count + STREAM_MAX_RECORD_WORDS, sizeof *words);
}

void fuzz_records(const struct fuzz_input *input) {
    struct sim *sim = model_for(input->size);
    struct stream_sink *sink = sim_sink(sim);
    random_stream_play(&(struct random_stream){input->size % 7, .rounds = 3, .threads = 2}, sink);
    size_t count;
    uint64_t *words = words_of(input, &count);
    const uint64_t *end = words + count;
    for (size_t done = 0; done < WORDS_OF_WORK; done += count + 1) {
        for (const uint64_t *next = words; next < end; next++) {
            const uint64_t *stop = sink->records(sink, 0, next, end);
            expect(next <= stop && stop <= end);
            next = stop;
        }
    }
    free(words);
    finish(sim);
}
