// The order in which a sink hears of threads, on one CPU and on all.
#include "programs/portable/subjects/threads.inc"
#include "sim/machine/machine.h"
#include "sim/stream/expander.h"
#include "support/tool.h"
#include "trace/file/trace_file.h"
#include "trace/transcript.h"

#include <sched.h>

#define ADDERS (PORTABLE_PROGRAM("subjects/adders"))
#define HANDOVERS (PORTABLE_PROGRAM("subjects/handovers"))

// What happened to the watched memory.
struct order {
    struct expander expander;
    uint64_t instructions[2]; // of the first thread, and of the rest
    uint64_t stores, loads;
    uint64_t early_loads; // of a byte that had yet to be stored
    uint64_t switches;    // stores that follow another thread's
    uint32_t last_storer;
    uint64_t definitions;
    uint64_t blocks[2]; // by thread: the heap block of BLOCK_BYTES that it holds, or 0
    uint64_t last_freed, freer;
    unsigned reused, shared; // how often a thread got the other's last block, or its present one
    bool stored[WATCHED_BYTES];
};

static void on_event(struct stream_sink *sink, const struct stream_event *event) {
    struct order *order = (struct order *)sink;
    uint64_t *own = &order->blocks[event->thread > 0], other = order->blocks[!event->thread];
    if (event->kind == STREAM_OBJECT && event->length == BLOCK_BYTES) {
        *own = event->start;
        order->shared += *own == other;
        order->reused += *own == order->last_freed && order->freer != event->thread;
    } else if (event->kind == STREAM_OBJECT_END && event->start == *own) {
        order->last_freed = *own;
        order->freer = event->thread;
        *own = 0;
    }
}

static void on_step(struct stream_sink *sink, uint32_t thread, const struct stream_step *step) {
    struct order *order = (struct order *)sink;
    order->instructions[thread > 0]++;
    for (uint32_t i = 0; i < step->access_count; i++) {
        uint64_t offset = step->accesses[i].address - WATCHED;
        if (offset >= WATCHED_BYTES)
            continue;
        if (step->accesses[i].kind == ACCESS_LOAD) {
            order->loads++;
            order->early_loads += !order->stored[offset];
        } else {
            order->switches += order->stores++ && thread != order->last_storer;
            order->last_storer = thread;
            order->stored[offset] = true;
        }
    }
}

static struct order order;
static void (*define_in_expander)(struct stream_sink *, const struct stream_block *);

static void on_define(struct stream_sink *sink, const struct stream_block *block) {
    order.definitions++;
    define_in_expander(sink, block);
}

static struct stream_sink *start_order(void) {
    order = (struct order){0};
    expander_open(&order.expander, on_event, on_step);
    define_in_expander = order.expander.sink.define;
    order.expander.sink.define = on_define;
    return &order.expander.sink;
}

static void trace_on(bool one_cpu, char *const *argv, uint32_t quantum) {
    cpu_set_t allowed, one;
    sched_getaffinity(0, sizeof allowed, &allowed);
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, one_cpu ? &one : &allowed);
    struct trace_options options = {ENGINE_TRANSLATE, .objects = true, .quantum = quantum};
    struct trace_outcome outcome;
    struct error error;
    bool traced =
        trace_program(&(struct launch){.argv = argv}, &options, start_order(), &outcome, &error);
    sched_setaffinity(0, sizeof allowed, &allowed);
    expander_close(&order.expander);
    assert_succeeds(traced, &error);
    assert_int_equal(outcome.ending.status, 0);
}

static void assert_within_a_percent(uint64_t found, uint64_t expected) {
    assert_in_range(found, expected - expected / 100, expected + expected / 100);
}

// Every turn that a thread spends in its loop is a switch.
static void assert_turns(char *how, unsigned threads, unsigned rounds, unsigned instructions,
                         uint32_t quantum) {
    char *argv[] = {ADDERS, how, string_format("%u", threads), string_format("%u", rounds), NULL};
    for (int one_cpu = 0; one_cpu < 2; one_cpu++) {
        trace_on(one_cpu, argv, quantum);
        assert_int_equal(order.stores, threads * rounds);
        assert_within_a_percent(order.switches, (uint64_t)threads * rounds * instructions /
                                                    (quantum ?: MACHINE_DEFAULT_QUANTUM));
    }
    free(argv[2]);
    free(argv[3]);
}

TEST(threads_take_turns_of_a_quantum) {
    assert_turns("plain", 2, 1000000, ADD_INSTRUCTIONS, 0);
    assert_turns("plain", 2, 1000000, ADD_INSTRUCTIONS, 3000);
}

TEST(so_do_more_threads_than_cpus) {
    assert_turns("plain", 40, 100000, ADD_INSTRUCTIONS, 0);
}

TEST(atomics_on_different_words_are_not_ordered) {
    assert_turns("locked", 2, 500000, LOCKED_INSTRUCTIONS, 0);
    assert_turns("xadd", 2, 200000, XADD_INSTRUCTIONS, 0);
}

TEST(an_update_that_succeeds_each_time_is_no_spinning) {
    need_x86_64_programs();
    assert_turns("compared", 2, 200000, 6, 0);
}

TEST(threads_leave_a_barrier_together) {
    assert_turns("barrier", 2, 1000000, ADD_INSTRUCTIONS, 0);
}

TEST(a_spinner_goes_on_as_soon_as_its_flag_is_set) {
    assert_turns("led", 2, 1000000, ADD_INSTRUCTIONS, 0);
}

TEST(system_calls_that_hand_nothing_over_order_nothing) {
    assert_turns("calls", 2, 1000000, ADD_INSTRUCTIONS, 0);
    assert_turns("mapping", 2, 1000000, ADD_INSTRUCTIONS, 0);
}

TEST(a_thread_that_spins_does_not_disturb_the_others) {
    assert_turns("spinning", 2, 1000000, ADD_INSTRUCTIONS, 0);
    assert_turns("yielding", 2, 1000000, ADD_INSTRUCTIONS, 0);
}

// If it took turns, it would have to spin for as many instructions as the adder has.
TEST(nor_is_it_waited_for) {
    trace_on(false, (char *[]){ADDERS, "yielding", "1", "10000000", NULL}, 0);
    assert_in_range(order.instructions[0], 1, order.instructions[1] / 10);
    trace_on(false, (char *[]){ADDERS, "polling", "1", "10000000", NULL}, 0);
    assert_in_range(order.instructions[0], 1, order.instructions[1] / 10);
}

// In turns, two threads would spin for as long as the first adds, and one while the second does.
static void nor_are_several_that_spin_on_one_lock(void **state) {
    for (int one_cpu = 0; one_cpu < 2; one_cpu++) {
        trace_on(one_cpu, (char *[]){ADDERS, *state, "3", "3000000", NULL}, 0);
        assert_int_equal(order.switches, 2);
        assert_in_range(order.instructions[1], 1, 4 * 3000000 * ADD_INSTRUCTIONS);
    }
}

// A thread runs dozens of blocks of its own, from its start through the barrier to its end.
TEST(threads_in_the_same_code_share_its_translation) {
    trace_on(false, (char *[]){ADDERS, "barrier", "4", "100", NULL}, 0);
    uint64_t for_few = order.definitions;
    trace_on(false, (char *[]){ADDERS, "barrier", "104", "100", NULL}, 0);
    assert_in_range(order.definitions, 1, for_few + 100 * 2);
}

static void assert_handed_over(void) {
    assert_int_equal(order.stores, WATCHED_BYTES);
    assert_int_equal(order.loads, WATCHED_BYTES / 64);
    assert_int_equal(order.early_loads, 0);
}

static void what_is_handed_over_comes_first(void **state) {
    for (int one_cpu = 0; one_cpu < 2; one_cpu++) {
        trace_on(one_cpu, (char *[]){HANDOVERS, *state, NULL}, 0);
        assert_handed_over();
    }
}

ADD_TESTS {
    static char *const ways[] = {"semaphore", "barrier", "condition", "mutex", "spinlock",
                                 "exchange",  "flag",    "counter",   "pause", "yield",
                                 "sleep",     "queue",   "pipe"};
    for (size_t i = 0; i < COUNT_OF(ways); i++)
        test_add(string_format("handed_over_by_%s", ways[i]), what_is_handed_over_comes_first,
                 ways[i]);
    static char *const locks[] = {"lock_by_swap", "lock_by_comparison", "lock_unoptimised",
                                  "lock_inline"};
    for (size_t i = 0; i < COUNT_OF(locks); i++)
        test_add(string_format("nor_are_several_that_spin_on_a_%s", locks[i]),
                 nor_are_several_that_spin_on_one_lock, locks[i]);
}

TEST(a_block_is_freed_before_another_thread_gets_it) {
    for (int one_cpu = 0; one_cpu < 2; one_cpu++) {
        trace_on(one_cpu, (char *[]){PORTABLE_PROGRAM("subjects/allocators"), NULL}, 0);
        assert_int_not_equal(order.reused, 0);
        assert_int_equal(order.shared, 0);
    }
}

static void replay(const char *path) {
    struct error error;
    struct trace_outcome outcome;
    struct trace_reader *reader = trace_reader_open(path, TRACE_FORMAT_NATIVE, &error);
    assert_succeeds(reader, &error);
    assert_succeeds(
        trace_reader_play(reader, &(struct trace_options){0}, start_order(), &outcome, &error),
        &error);
    trace_reader_close(reader);
    expander_close(&order.expander);
}

TEST(a_saved_trace_keeps_the_order) {
    const char *path = scratch_path("threads.trace");
    struct run run = cachecheck("trace", "-o", path, "--", HANDOVERS, "semaphore");
    assert_status(run, 0);
    replay(path);
    assert_handed_over();
    run =
        cachecheck("trace", "--quantum", "500", "-o", path, "--", ADDERS, "plain", "2", "1000000");
    assert_status(run, 0);
    replay(path);
    assert_within_a_percent(order.switches, 2 * 1000000 * ADD_INSTRUCTIONS / 500);
}
