// Event names, their meanings, and the description of the host.
#include "counters/event.h"
#include "counters/fake_pmu.h"
#include "counters/host.h"
#include "counters/meanings.h"
#include "counters/probe.h"
#include "counters/vendor.h"
#include "sim/metric.h"
#include "support/tool.h"

#include <linux/hw_breakpoint.h>

// Lets libpfm4 encode for other CPUs than this one.
__attribute__((constructor)) static void encode_for_any_cpu(void) {
    setenv("LIBPFM_ENCODE_INACTIVE", "1", 1);
}

AFTER_EACH_TEST {
    fake_pmu_remove();
}

static const struct cpu *cpu(const char *name) {
    struct error error;
    const struct cpu *found = cpu_find(name, &error);
    assert_succeeds(found, &error);
    return found;
}

static void check(const char *text, const char *name, uint32_t type, uint64_t config) {
    struct event event = event_known(text, cpu("skylake"));
    assert_string_equal(event.name, name);
    assert_int_equal(event.attr.type, type);
    assert_int_equal(event.attr.config, config);
}

TEST(names_are_read_as_perf_reads_them) {
    check("cycles", "cycles:u", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
    check("ref-cycles:pp", "ref-cycles:ppu", PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES);
    check("faults:u", "faults:u", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS);
    check("task-clock", "task-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK);
    check("l1-DCACHE-load-misses:u", "l1-DCACHE-load-misses:u", PERF_TYPE_HW_CACHE, 0x10000);
    check("dTLB-stores", "dTLB-stores:u", PERF_TYPE_HW_CACHE, 0x103);
    check("r81d0", "r81d0:u", PERF_TYPE_RAW, 0x81d0);
    check("L1D.REPLACEMENT:u", "L1D.REPLACEMENT:u", PERF_TYPE_RAW, 0x151);
    assert_int_equal(event_known("cycles:upp", cpu_unknown()).attr.precise_ip, 2);
    assert_true(event_known("cycles", cpu_unknown()).attr.exclude_kernel);
    assert_true(event_known("cycles:k", cpu_unknown()).attr.exclude_user);
    assert_false(event_known("cs", cpu_unknown()).attr.exclude_kernel); // or it would always be 0
    struct event watch = event_known("mem:0x1000/2:w", cpu_unknown());
    assert_true(watch.attr.bp_addr == 0x1000 && watch.attr.bp_len == 2 &&
                watch.attr.bp_type == HW_BREAKPOINT_W);
}

TEST(a_pmus_own_terms_and_type_come_from_sysfs) {
    struct fake_pmu pmu = {.hybrid = true};
    fake_pmu_install(&pmu);
    struct events events = {0};
    struct error error;
    assert_succeeds(events_parse(&events, "cpu_core/event=0x1d0,umask=0x81/u,cpu_atom/cycles/",
                                 cpu_unknown(), &error),
                    &error);
    assert_int_equal(events.list.items[0].attr.config, 0x1000081d0);
    assert_int_equal(events.list.items[1].attr.config, (uint64_t)FAKE_ATOM_TYPE << 32);
    vector_free(&events.list);
}

TEST(unknown_names_are_refused) {
    static const char *const bad[] = {"cycels", "", "r", "rxyz", "mem:", "mem:0x10:q", "a/b=1/"};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        struct events events = {0};
        struct error error;
        assert_false(events_parse(&events, bad[i], cpu_host(), &error));
        assert_contains(error.message, "cachecheck events");
    }
}

TEST(every_meaning_names_an_event_and_real_metrics) {
    size_t count, cpu_count;
    const struct meaning *meanings = meaning_list(&count);
    const struct cpu *cpus = cpu_list(&cpu_count);
    for (const struct meaning *meaning = meanings; meaning < meanings + count; meaning++) {
        for (size_t i = 0; i < cpu_count; i++)
            if (meaning->families & cpus[i].family) {
                assert_ptr_equal(meaning_find(meaning->name, cpus[i].family), meaning);
                assert_int_equal(event_known(meaning->name, &cpus[i]).attr.type == PERF_TYPE_RAW,
                                 meaning->code != 0);
            }
        enum metric metric;
        if (meaning->metric && strcmp(meaning->metric, "loads+stores") != 0)
            assert_true(metric_find(meaning->metric, &metric));
    }
}

struct spelling {
    const char *cpu, *ours, *theirs;
};

#ifdef __x86_64__
#define INTEL(event)                                                                               \
    {"skylake", event, "skl::" event}, {"ice-lake", event, "icl::" event}, {                       \
        "golden-cove", event, "spr::" event                                                        \
    }
#define ZEN3 "amd64_fam19h_zen3::"
#define ZEN4 "amd64_fam19h_zen4::"
static const struct spelling spellings[] = {
    INTEL("mem_inst_retired.all_loads"),
    INTEL("mem_inst_retired.all_stores"),
    INTEL("mem_inst_retired.split_loads"),
    INTEL("mem_inst_retired.split_stores"),
    INTEL("l1d.replacement"),
    INTEL("mem_load_retired.l1_miss"),
    INTEL("mem_load_retired.l3_miss"),
    INTEL("l2_rqsts.all_demand_miss"),
    INTEL("dtlb_load_misses.stlb_hit"),
    {"skylake", "mem_load_l3_hit_retired.xsnp_hitm", "skl::mem_load_l3_hit_retired.xsnp_hitm"},
    {"golden-cove", "mem_load_l3_hit_retired.xsnp_fwd", "spr::mem_load_l3_hit_retired.xsnp_fwd"},
    {"zen3", "r0529", ZEN3 "ls_dispatch:ld_dispatch:ld_st_dispatch"},
    {"zen3", "r0629", ZEN3 "ls_dispatch:store_dispatch:ld_st_dispatch"},
    {"zen2", "r0529", "amd64_fam17h_zen2::ls_dispatch:ld_dispatch:ld_st_dispatch"},
    {"zen3", "r1060", ZEN3 "requests_to_l2_group1:cacheable_ic_read"},
    {"zen3", "l2_cache_req_stat.ls_rd_blk_c",
     ZEN3 "core_to_l2_cacheable_request_access_status:ls_rd_blk_c"},
    {"zen3", "r4843", ZEN3 "demand_data_cache_fills_from_system:mem_io_lcl:mem_io_rmt"},
    {"zen3", "ls_misal_loads.ma64", ZEN3 "misaligned_loads:ma64"},
    {"zen4", "ls_l1_d_tlb_miss.all",
     ZEN4 "l1_dtlb_miss:tlb_reload_1g_l2_miss:tlb_reload_2m_l2_miss:tlb_reload_coalesced_page_miss:"
          "tlb_reload_4k_l2_miss:tlb_reload_1g_l2_hit:tlb_reload_2m_l2_hit:"
          "tlb_reload_coalesced_page_hit:tlb_reload_4k_l2_hit"},
};
#else
#define N1(event)                                                                                  \
    { "neoverse", event, "arm_n1::" event }
static const struct spelling spellings[] = {N1("ld_spec"),          N1("st_spec"),
                                            N1("l1d_cache_refill"), N1("l2d_cache_refill"),
                                            N1("ll_cache_miss_rd"), N1("l1d_tlb_refill")};
#endif

TEST(raw_codes_are_those_of_libpfm4) {
    size_t checked = 0;
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        struct perf_event_attr theirs;
        if (!vendor_encode(spellings[i].theirs, &theirs)) {
            print_message("this libpfm4 does not know %s\n", spellings[i].theirs);
            continue;
        }
        uint64_t ours = event_known(spellings[i].ours, cpu(spellings[i].cpu)).attr.config;
        if (ours != (theirs.config & 0xffff))
            fail_because("%s is %llx", spellings[i].theirs, theirs.config);
        checked++;
    }
    assert_true(checked > 0);
}

static const char *identify(const char *cpuinfo) {
    return cpu_identify(scratch_file("cpuinfo", cpuinfo))->name;
}

TEST(cpus_are_told_by_vendor_family_and_model) {
    assert_string_equal(
        identify("vendor_id\t: AuthenticAMD\ncpu family\t: 25\nmodel\t\t: 17\nmodel name\t: 9\n"),
        "zen4");
    assert_string_equal(identify("vendor_id\t: AuthenticAMD\ncpu family\t: 25\nmodel\t\t: 33\n"),
                        "zen3");
    assert_string_equal(identify("vendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel\t\t: 151\n"),
                        "golden-cove");
    assert_string_equal(identify("vendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel\t\t: 60\n"),
                        "unknown");
    assert_string_equal(identify("CPU implementer\t: 0x41\nCPU part\t: 0xd0c\n"), "neoverse-n1");
    assert_ptr_equal(cpu("Golden Cove"), cpu("golden-cove"));
}

TEST(caches_come_from_sysfs_and_gaps_are_named) {
    const char *folder = scratch_path("cache");
    run_shell("mkdir %s && cd %s && mkdir index0 index1 && "
              "echo 1 > index0/level && echo Data > index0/type && echo 48K > index0/size && "
              "echo 12 > index0/ways_of_associativity && echo 64 > index0/coherency_line_size && "
              "echo 2 > index1/level && echo Unified > index1/type && echo 512K > index1/size",
              folder, folder);
    struct machine machine = machine_generic();
    struct host_assumptions assumed = {""};
    host_read_caches(folder, &machine, &assumed);
    assert_int_equal(machine.caches[LEVEL_L1D].size, 48 << 10);
    assert_int_equal(machine.caches[LEVEL_L1D].ways, 12);
    assert_int_equal(machine.caches[LEVEL_L2].size, 512 << 10);
    assert_int_equal(machine.caches[LEVEL_L3].size, 0);
    assert_string_equal(assumed.text, "l2 ways, l1i");
    struct error error;
    host_machine(&machine, &assumed);
    assert_succeeds(machine_validate(&machine, &error), &error);
}

TEST(a_probe_finds_the_lasting_rise_and_ignores_a_spike) {
    assert_int_equal(probe_plateau((double[]){4, 4, 9, 4.2, 12, 13}, 6), 4);
    assert_int_equal(probe_plateau((double[]){4, 4, 4.1, 4}, 4), 0);
}
