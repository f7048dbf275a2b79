#include "base/hash.h"
#include "support/tool.h"
#include "trace/file/native.h"
#include "trace/file/transcript.h"

#include <sys/stat.h>
#include <unistd.h>

#define SAMPLE SOURCE_DIR "/tests/trace/file/version-1.trace"
#define EVENT(...) sink->event(sink, &(struct stream_event){__VA_ARGS__})

static void define(struct stream_sink *sink, uint32_t number, uint8_t slots) {
    struct block_instruction instructions[] = {{0x401000, 4, 1}, {0x400ff0, 3, slots}};
    struct block_access accesses[STREAM_MAX_RECORD_WORDS] = {{0x600000, 2, 0, ACCESS_STORE}};
    for (uint8_t slot = 1; slot <= slots; slot++)
        accesses[slot] = (struct block_access){(uint64_t)-8, 8, slot, slot % 3};
    sink->define(sink, &(struct stream_block){number, slots + 1u, 1, 0x400000, 2, slots + 1u,
                                              instructions, accesses});
}

static void start(struct stream_sink *sink) {
    EVENT(STREAM_MODULE, .module = 0, .path = "[vdso]");
    EVENT(STREAM_MODULE, .module = 1, .path = "[generated]");
    EVENT(STREAM_THREAD_START);
    EVENT(STREAM_THREAD_START, .thread = 1, .process = 1);
}

// One of everything. version-1.trace holds this stream, so it must never change.
static void sample(struct stream_sink *sink) {
    EVENT(STREAM_REGION, .path = "kernel");
    start(sink);
    struct stream_site site = {0x401234, 0x1234, 1};
    EVENT(STREAM_EXEC, 1, .path = "/bin/x");
    EVENT(STREAM_MAP, .start = 0x10000, .length = 0x4000, .anonymous = true);
    EVENT(STREAM_OBJECT, .start = 0x10010, .length = 24, .object = OBJECT_HEAP, .site = site);
    EVENT(STREAM_OBJECT, .module = 1, .path = "table", .start = 0x600000, .length = 8);
    EVENT(STREAM_REGION_ENTER);
    EVENT(STREAM_CALL, .site = site);
    define(sink, 5, 1);
    const uint64_t words[64] = {5, 0x10010, 5, 0x10018, 5, 0x10020, 5, 0x10028, 5, 0x8};
    sink->records(sink, 0, words, words + 10);
    sink->records(sink, 0, words, words + 4);
    sink->forget(sink, 5);
    struct access pair[] = {{UINT64_MAX - 7, 8, ACCESS_LOAD}, {0x10100, 8, ACCESS_STORE}};
    sink->step(sink, 1, &(struct stream_step){site, 3, 2, pair, true, 3, -8});
    sink->step(sink, 0, &(struct stream_step){site, 2, 2, pair});
    EVENT(STREAM_RETURN);
    EVENT(STREAM_REGION_LEAVE);
    EVENT(STREAM_OBJECT_END, .start = 0x10010);
    EVENT(STREAM_DISCARD, .start = 0x10000, .length = 0x1000);
    EVENT(STREAM_MOVE, .start = 0x10000, .length = 0x4000, .target = 0x20000);
    EVENT(STREAM_UNMAP, .start = 0x20000, .length = 0x4000);
    EVENT(STREAM_THREAD_END, 1);
    EVENT(STREAM_THREAD_END, 0);
}

static void random_batch(struct stream_sink *sink, const uint8_t slots[8], uint64_t *seed) {
    uint64_t words[21 * STREAM_MAX_RECORD_WORDS] = {0}, *end = words;
    uint64_t number = 0, regular = test_random(seed) % 2;
    for (uint64_t n = 1 + test_random(seed) % 20; n--;) {
        *end++ = number = regular ? number : test_random(seed) % 8;
        for (unsigned slot = 0; slot < slots[number]; slot++)
            *end++ = regular ? 64 * n + slot : test_random(seed) >> test_random(seed) % 64;
    }
    *end = 99; // not a block
    assert_ptr_equal(sink->records(sink, test_random(seed) % 2, words, end + 1), end);
}

static void random_stream(struct stream_sink *sink) {
    uint64_t seed = 1;
    uint8_t slots[8];
    start(sink);
    for (uint32_t number = 0; number < 8; number++)
        define(sink, number, slots[number] = (uint8_t)(31 - 4 * number));
    for (int i = 0; i < 3000; i++) {
        uint64_t choice = test_random(&seed) % 8, value = test_random(&seed);
        struct access access = {value, 1 + value % 3, value % 7};
        struct stream_site site = {value % 50, value % 5, value % 2};
        if (choice == 0) {
            sink->forget(sink, value % 8);
            define(sink, value % 8, slots[value % 8] = value / 8 % 32);
        } else if (choice == 1) {
            sink->step(sink, value % 2, &(struct stream_step){site, value % 4, 1, &access});
        } else if (choice == 2) {
            EVENT(STREAM_CALL, value % 2, .site = site);
        } else {
            random_batch(sink, slots, &seed);
        }
    }
}

static void array_walk(struct stream_sink *sink) {
    start(sink);
    define(sink, 0, 1);
    for (uint64_t column = 0; column < 500; column++) {
        uint64_t words[1000 + STREAM_MAX_RECORD_WORDS] = {0};
        for (uint64_t row = 0; row < 500; row++)
            words[2 * row + 1] = 0x7fff00000000 + 8 * (500 * row + column);
        sink->records(sink, 0, words, words + 1000);
    }
}

static void assert_replays(const char *path, void (*produce)(struct stream_sink *)) {
    struct transcript transcript;
    produce(transcript_open(&transcript, false));
    struct error error;
    char *live = transcript_close(&transcript), *replayed = transcript_of_file(path, false, &error);
    assert_succeeds(replayed, &error);
    assert_true(strcmp(live, replayed) == 0);
    free(live);
    free(replayed);
}

static size_t size_of(const char *path) {
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    return (size_t)status.st_size;
}

static const char *write_bytes(const uint8_t *bytes, size_t size) {
    static const char *path;
    path = path ?: scratch_path("changed.trace");
    unlink(path);
    FILE *file = fopen(path, "w");
    fwrite(bytes, 1, size, file);
    fclose(file);
    return path;
}

static void assert_refused(const uint8_t *bytes, size_t size, const char *cause) {
    struct error error;
    assert_null(transcript_of_file(write_bytes(bytes, size), false, &error));
    assert_contains(error.message, "changed.trace");
    assert_contains(error.message, cause);
}

TEST(a_replay_is_the_live_stream) {
    static const char *const names[] = {"t", "t.gz", "t.xz", "t.zst"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        save_stream(scratch_path(names[i]), TRACE_FORMAT_NATIVE, i ? sample : random_stream);
        assert_replays(scratch_path(names[i]), i ? sample : random_stream);
    }
}

TEST(version_1_still_opens) {
    assert_replays(SAMPLE, sample);
    struct error error;
    struct trace_reader *reader = trace_reader_open(SAMPLE, TRACE_FORMAT_UNKNOWN, &error);
    const struct trace_origin *origin = trace_reader_origin(reader);
    assert_string_equal(origin->argv[2], "two words");
    assert_null(origin->argv[3]);
    assert_string_equal(origin->region, "kernel");
    assert_int_equal(origin->engine, ENGINE_STEP);

    struct transcript transcript;
    struct stream_sink *sink = transcript_open(&transcript, false);
    struct trace_outcome outcome;
    assert_false(trace_reader_play(reader, &(struct trace_options){.region = "main"}, sink,
                                   &outcome, &error));
    assert_true(trace_reader_play(reader, &(struct trace_options){0}, sink, &outcome, &error));
    assert_true(outcome.ending.status == 139 && outcome.ending.signal == 11 && outcome.complete);
    assert_true(outcome.stepped == 7 && outcome.notices[TRACE_SURVIVORS]);
    char *text = transcript_close(&transcript);
    assert_null(strstr(text, "table")); // objects were not asked for
    free(text);
    trace_reader_close(reader);
}

// Each column costs two wrong guesses and a run, which is under 20 bytes for 1,000 accesses.
TEST(regular_walks_take_almost_no_room) {
    save_stream(scratch_path("t"), TRACE_FORMAT_NATIVE, array_walk);
    assert_in_range(size_of(scratch_path("t")), 500, 500 * 20);
}

TEST(every_cut_and_every_flipped_bit_is_refused) {
    size_t size = size_of(SAMPLE);
    uint8_t *bytes = memory_copy(file_content(SAMPLE), size + 1, 1);
    for (size_t i = 1; i < size; i++)
        assert_refused(bytes, i, "cut short");
    assert_refused(bytes, size + 1, "after its end");
    for (size_t i = 0; i < size; i++) {
        bytes[i] ^= 1 << i % 8;
        assert_refused(bytes, size, "");
        bytes[i] ^= 1 << i % 8;
    }
    bytes[NATIVE_MAGIC_SIZE] = NATIVE_VERSION + 1;
    assert_refused(bytes, size, "newer");
    free(bytes);
}

// With the checksum put right, the reader's own checks are all that stands before the sink.
TEST(nonsense_with_a_good_checksum_is_refused_or_played) {
    const size_t size = size_of(SAMPLE), first = 16, length = size - first - 8;
    uint64_t seed = 2;
    int refused = 0;
    for (int i = 0; i < 1500; i++) {
        uint8_t *bytes = memory_copy(file_content(SAMPLE), size, 1);
        bytes[first + test_random(&seed) % length] ^= 1 << test_random(&seed) % 7;
        uint64_t sum = hash_more(1, bytes + first, length);
        memcpy(bytes + first + length, &sum, sizeof sum);
        struct error error;
        char *text = transcript_of_file(write_bytes(bytes, size), false, &error);
        refused += !text;
        free(text);
        free(bytes);
    }
    assert_in_range(refused, 1, 1499);
}
