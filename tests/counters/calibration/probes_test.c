// That the probes do the work that they are timed for. How long it takes is the machine's affair.
#include "counters/calibration/buffers.h"
#include "counters/calibration/host_timing.h"
#include "counters/calibration/instructions.h"
#include "counters/calibration/loops.h"
#include "plots/gnuplot.h"
#include "sim/machine/machine_file.h"
#include "support/results.h"

#include <sched.h>

TEST(the_loops_do_every_operation) {
    assert_int_equal(loop_add(32), 3524578); // the 33rd Fibonacci number
    assert_int_equal(loop_forward(96), 96);
    assert_int_equal(loop_branch((const uint32_t[]){0xff, 0x80000001, 7}, 96), 8 + 2 + 3);
    assert_int_equal(loop_divide(32), (UINT64_C(1) << 62) / 1000002); // x = (x + 2^62) / 1000003
    if (!instructions_filler(FILLER_STEP))
        skip_because("this architecture has no counted instructions");
    assert_int_equal(instructions_mix(5), 5 * 24);
    void *ring[3] = {&ring[1], &ring[2], &ring[0]}, *links[2] = {&ring[0], &ring[1]};
    for (size_t count = FILLER_STEP; count <= FILLER_MOST; count += FILLER_STEP)
        loop_chase_apart(links, instructions_filler(count), 1);
    assert_ptr_equal(links[0], &ring[64 % 3]);
    assert_ptr_equal(links[1], &ring[65 % 3]);
}

TEST(a_far_chain_is_a_cycle_with_a_page_for_each_link_and_no_line_of_another) {
    struct machine small = machine_generic();
    small.caches[LEVEL_L3].size = 1 << 20;
    struct buffers buffers;
    struct error error;
    assert_succeeds(buffers_map(&buffers, &small, 1 << 16, &error), &error);
    size_t pages = buffers.far.size / BUFFER_PAGE;
    unsigned *chain_of_page = memory_new(pages, sizeof *chain_of_page);
    bool *line_used = memory_new(buffers.far.size / PROBE_LINE, sizeof *line_used);
    for (unsigned chain = 1; chain <= 4 * pages / FAR_CHAIN_LINKS; chain++) {
        void *links[2];
        buffers_next_far_chain(&buffers, links, 2);
        assert_ptr_equal(loop_chase(links[0], FAR_CHAIN_LINKS / 2), links[1]);
        void *link = links[0];
        for (size_t i = 0; i < FAR_CHAIN_LINKS; i++, link = *(void **)link) {
            size_t at = (size_t)((char *)link - buffers.far.start);
            assert_true(chain_of_page[at / BUFFER_PAGE] != chain && !line_used[at / PROBE_LINE]);
            chain_of_page[at / BUFFER_PAGE] = chain;
            line_used[at / PROBE_LINE] = true;
        }
        assert_ptr_equal(link, links[0]);
    }
    free(line_used);
    free(chain_of_page);
    buffers_unmap(&buffers);
}

TEST(one_round_gives_a_table_a_complete_machine_file_and_curves) {
    const char *path = scratch_path("here.ini"), *csv = scratch_path("here.csv");
    const char *picture = scratch_path("here.svg");
    const char *out = checked_output(cachecheck("calibrate", "--seconds=0.01", "-o", path, "--csv",
                                                csv, "--plot", picture, "--plot=-"));
    assert_fits_80_columns(out);
    assert_contains(out, "Measured on this computer");
    struct machine_file file;
    struct error error;
    assert_succeeds(machine_file_load(path, &file, &error), &error);
    assert_string_equal(machine_take_generic_timing(&file.machine).text, "");
    struct machine host;
    host_machine(&host, &(struct host_assumptions){""});
    assert_int_equal(file.machine.tlbs[LEVEL_STLB].entries, host.tlbs[LEVEL_STLB].entries);
    assert_int_equal(file.machine.caches[LEVEL_L2].size, host.caches[LEVEL_L2].size);
    assert_true(file.machine.caches[LEVEL_L3].size <= host.caches[LEVEL_L3].size);
    assert_contains(file_content(csv), "\nsize,16777216,");
    if (!gnuplot_is_installed())
        skip_because("gnuplot is not installed");
    assert_contains(out, "Latency, measured");
    assert_contains(file_content(picture), "Prefetching of streams");
}

TEST(a_machine_that_lacks_nothing_is_not_probed) {
    struct machine machine = machine_generic();
    machine_take_generic_timing(&machine);
    struct machine before = machine;
    struct error error;
    assert_succeeds(host_timing_fill(&machine, &error), &error);
    assert_true(machine_equal(&machine, &before));
}

TEST(filling_keeps_the_geometry_what_was_set_and_the_allowed_cpus) {
    struct machine machine = machine_generic();
    struct error error;
    assert_succeeds(machine_set_list(&machine, "l3.size=0,l1d.latency=77", &error), &error);
    cpu_set_t before, after;
    sched_getaffinity(0, sizeof before, &before);
    assert_succeeds(host_timing_fill(&machine, &error), &error);
    sched_getaffinity(0, sizeof after, &after);
    assert_true(CPU_EQUAL(&before, &after));
    assert_int_not_equal(machine.timing.memory_bandwidth, 0);
    assert_int_equal(machine.caches[LEVEL_L1D].latency, 77 * LATENCY_UNIT);
    assert_int_equal(machine.caches[LEVEL_L2].size, 1 << 20);
    assert_int_equal(machine.caches[LEVEL_L3].size + machine.caches[LEVEL_L3].latency, 0);
}

TEST(bad_usage_is_refused_before_any_probe) {
    static const char *const cases[][3] = {
        {"--seconds=0", "-q", "--seconds must be"},
        {"--seconds=nan", "-q", "--seconds must be"},
        {"--seconds=1,5", "-q", "--seconds must be"},
        {"-o-", "--csv=-", "only one of"},
        {"-o/no/such/folder/m.ini", "-q", "/no/such/folder"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct run run = cachecheck("calibrate", cases[i][0], cases[i][1]);
        assert_status(run, 125);
        assert_contains(run.err, cases[i][2]);
    }
}

TEST(a_lack_of_memory_is_named_and_leaves_the_old_file) {
    if (SANITIZED)
        skip_because("a sanitizer needs more address space than the limit");
    const char *path = scratch_file("old.ini", "old");
    struct run run = run_shell("ulimit -v 60000; exec \"$CACHECHECK\" calibrate -o '%s'", path);
    assert_status(run, 125);
    assert_contains(run.err, "of memory to probe");
    assert_string_equal(file_content(path), "old");
}
