// Input past each stated limit is refused, by name, with 2 GB of address space.
#include "support/tool.h"
#include "trace/file/transcript.h"

#define SIM "$CACHECHECK sim -q --machine generic "

static void assert_refused(const char *line, const char *cause) {
    scratch_file("one", "r 10 4\n");
    struct run run = run_shell("cd %s && %s %s", scratch_path("."),
                               SANITIZED ? "" : "ulimit -v 2097152 &&", line);
    assert_status(run, 125);
    assert_contains(run.err, cause);
}

TEST(lines_and_references_of_a_text_trace) {
    assert_refused("yes '0 10 ' | tr -d '\\n' | " SIM "--trace -", "limit of 65536 bytes");
    assert_refused("echo r 0 100001 | " SIM "--trace -", "limit of 1M");
    assert_refused("echo i 0 100 | " SIM "--trace -", "limit of 255 bytes");
    assert_refused(SIM "--trace /dev/zero", "neither text nor a native trace");
}

TEST(machines_and_their_files) {
    assert_refused(SIM "--trace one --set l3.size=4G", "limit");
    assert_refused(SIM "--trace one --set stlb.entries=2M,stlb.ways=4", "limit");
    assert_refused(SIM "--trace one --machine /dev/zero", "limit of 1M");
    assert_refused("printf 'name = %0999d' 0 >m && " SIM "--trace one --machine m",
                   "m:1: the line");
}

TEST(results_and_perf_stat_text) {
    assert_refused("echo { >big && truncate -s 513M big && $CACHECHECK report big",
                   "limit of 512M");
    assert_refused("yes [ | $CACHECHECK report -", "depth");
    assert_refused(SIM "--trace one -o r && yes 1 | $CACHECHECK compare r -", "64 MB");
}

TEST(sweeps) {
    assert_refused("$CACHECHECK sweep --vary n=$(seq -s, 257) -- echo {n}", "limit of 256");
    assert_refused("$CACHECHECK sweep --vary n=$(seq -s, 33) --vary m=$(seq -s, 32) -- echo {n}{m}",
                   "limit of 1024");
}

static void start_threads(struct stream_sink *sink, bool all_at_once) {
    for (uint32_t thread = 0; thread <= STREAM_MAX_THREADS; thread++) {
        sink->event(sink, &(struct stream_event){STREAM_THREAD_START, thread});
        if (thread && !all_at_once)
            sink->event(sink, &(struct stream_event){STREAM_THREAD_END, thread});
    }
}

static void threads_at_once(struct stream_sink *sink) {
    start_threads(sink, true);
}

static void threads_in_turn(struct stream_sink *sink) {
    start_threads(sink, false);
}

TEST(threads_at_once_but_not_in_all) {
    save_stream(scratch_path("t"), TRACE_FORMAT_NATIVE, threads_at_once);
    assert_refused(SIM "--trace t", "limit of 4096 threads");
    save_stream(scratch_path("t"), TRACE_FORMAT_NATIVE, threads_in_turn);
    struct run run = run_shell(SIM "--trace %s", scratch_path("t"));
    assert_status(run, 0);
}
