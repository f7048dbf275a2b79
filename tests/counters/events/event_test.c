// Event names, their meanings, and the description of the host.
#include "counters/events/event.h"
#include "counters/events/meanings.h"
#include "counters/events/sysfs_events.h"
#include "counters/events/vendor.h"
#include "counters/fake_pmu.h"
#include "counters/host/host.h"
#include "counters/host/probe.h"
#include "sim/counts/metric.h"
#include "sim/machine/machine_file.h"
#include "support/tool.h"

#include <linux/hw_breakpoint.h>
#include <stdio.h>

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
        char *names = string_copy(meaning->metric ? meaning->metric : ""), *rest = names;
        enum metric metric;
        for (const char *name; (name = strtok_r(rest, "+-", &rest));)
            assert_true(metric_find(name, &metric));
        free(names);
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
#define HASWELL(event)                                                                             \
    {"haswell", event, "hsw::" event}, {                                                           \
        "broadwell", event, "bdw::" event                                                          \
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
    INTEL("dtlb_load_misses.walk_completed"),
    INTEL("dtlb_store_misses.walk_completed"),
    INTEL("mem_load_retired.l1_hit"),
    INTEL("mem_load_retired.l2_hit"),
    INTEL("mem_load_retired.l2_miss"),
    INTEL("mem_load_retired.l3_hit"),
    INTEL("l2_rqsts.miss"),
    INTEL("longest_lat_cache.miss"),
    INTEL("longest_lat_cache.reference"),
    HASWELL("mem_uops_retired.all_loads"),
    HASWELL("mem_uops_retired.all_stores"),
    HASWELL("mem_uops_retired.split_loads"),
    HASWELL("mem_uops_retired.split_stores"),
    HASWELL("mem_load_uops_retired.l1_hit"),
    HASWELL("mem_load_uops_retired.l1_miss"),
    HASWELL("mem_load_uops_retired.l2_hit"),
    HASWELL("mem_load_uops_retired.l2_miss"),
    HASWELL("mem_load_uops_retired.l3_hit"),
    HASWELL("mem_load_uops_retired.l3_miss"),
    HASWELL("l1d.replacement"),
    HASWELL("l2_rqsts.all_demand_miss"),
    HASWELL("dtlb_load_misses.stlb_hit"),
    HASWELL("dtlb_load_misses.walk_completed"),
    {"zen3", "ls_dispatch.ld_dispatch", ZEN3 "ls_dispatch:ld_dispatch"},
    {"zen3", "ls_dispatch.store_dispatch", ZEN3 "ls_dispatch:store_dispatch"},
    {"zen3", "ls_dispatch.ld_st_dispatch", ZEN3 "ls_dispatch:ld_st_dispatch"},
    {"zen2", "r4843",
     "amd64_fam17h_zen2::data_cache_refills_from_system:ls_mabresp_lcl_dram:ls_mabresp_rmt_dram"},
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
    assert_string_equal(identify("vendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel\t\t: 58\n"),
                        "unknown");
    assert_string_equal(identify("CPU implementer\t: 0x41\nCPU part\t: 0xd0c\n"), "neoverse-n1");
    assert_ptr_equal(cpu("Golden Cove"), cpu("golden-cove"));
}

// The models are those of perf's mapfile.csv.
TEST(recent_and_older_intel_models_are_known) {
    static const struct {
        int model;
        const char *name;
    } cases[] = {{0x3c, "haswell"},        {0x3f, "haswell"},    {0x3d, "haswell"},
                 {0x4f, "haswell"},        {0x8c, "tiger-lake"}, {0xb5, "golden-cove"},
                 {0xbd, "lion-cove"},      {0xc5, "lion-cove"},  {0xc6, "lion-cove"},
                 {0xcc, "lion-cove"},      {0xbe, "gracemont"},  {0xaf, "gracemont"},
                 {0xcf, "sapphire-rapids"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *text =
            string_format("vendor_id : GenuineIntel\ncpu family : 6\nmodel : %d\n", cases[i].model);
        assert_string_equal(identify(text), cases[i].name);
        free(text);
    }
}

static const char *metric_on(const char *name, const char *event) {
    const struct meaning *meaning = meaning_find(event, cpu(name)->family);
    return !meaning ? "unknown" : meaning->metric ? meaning->metric : "none";
}

TEST(an_arm_core_that_is_not_listed_still_has_arms_meanings) {
    const char *cortex_a76 = identify("CPU implementer\t: 0x41\nCPU part\t: 0xd0b\n");
    assert_string_equal(metric_on(cortex_a76, "L1-dcache-loads"), "loads+stores");
    assert_string_equal(metric_on(cortex_a76, "dTLB-load-misses"), "dtlb.misses");
    assert_string_equal(identify("CPU implementer\t: 0xc0\nCPU part\t: 0xac3\n"), "arm"); // Ampere
    assert_string_equal(identify("CPU implementer\t: 0x61\nCPU part\t: 0x022\n"), "unknown");
}

TEST(each_cpu_has_its_own_events) {
    assert_string_equal(meaning_find("r0151", CPU_LION_COVE)->name, "l1d.l0_replacement");
    assert_string_equal(metric_on("lunar-lake", "l1d.replacement"), "none");
    assert_string_equal(metric_on("lunar-lake", "mem_load_retired.l1_miss"), "none");
    assert_string_equal(metric_on("lunar-lake", "L1-dcache-load-misses"), "none");
    assert_string_equal(metric_on("tiger-lake", "r2724"), "unknown");
    assert_string_equal(metric_on("gracemont", "L1-dcache-load-misses"), "unknown");
    assert_string_equal(metric_on("skylake", "ls_any_fills_from_sys.all"), "unknown");
}

static bool counts_by_default(const struct cpu *cpu, const char *level) {
    size_t count;
    const struct meaning *meanings = meaning_list(&count);
    for (const struct meaning *each = meanings; each < meanings + count; each++)
        if (each->families & cpu->family && each->flags & MEANING_DEFAULT && each->metric &&
            strncmp(each->metric, level, strlen(level)) == 0)
            return true;
    return false;
}

TEST(every_known_cpu_counts_its_lower_levels_by_default) {
    size_t count;
    const struct cpu *cpus = cpu_list(&count);
    for (const struct cpu *each = cpus; each != cpu_unknown(); each++) {
        assert_true(counts_by_default(each, "loads") && counts_by_default(each, "l2."));
        assert_true(counts_by_default(each, "l3.") || each->family == CPU_ARM); // many have no L3
    }
}

static void note_event(void *names, const char *name, const char *description) {
    snprintf((char *)names + strlen(names), 100, "%s=%s;", name, description);
}

TEST(names_that_libpfm4_lacks_come_from_sysfs) {
    struct fake_pmu pmu = {.hybrid = true};
    fake_pmu_install(&pmu);
    run_shell("cd %s/cpu_core && mkdir events && echo config1:0-15 > format/ldlat && "
              "echo event=0xcd,umask=0x1,ldlat=3 > events/new-loads && "
              "echo 64 > events/new-loads.scale",
              perf_seam.devices);
    check("new-loads", "new-loads:u", FAKE_CORE_TYPE, 0x01cd);
    assert_int_equal(event_known("new-loads", cpu_unknown()).attr.config1, 3);
    assert_int_equal(event_known("cpu_core/new-loads,ldlat=4/", cpu_unknown()).attr.config1, 4);
    struct event event;
    struct error error;
    assert_false(event_parse("cpu_atom/new-loads/", cpu_unknown(), &event, &error));
    assert_false(event_parse("new-loads.scale", cpu_unknown(), &event, &error));
    assert_false(event_parse("umask", cpu_unknown(), &event, &error));
    char names[256] = "";
    sysfs_events_each(note_event, names);
    assert_string_equal(names, "new-loads=event=0xcd,umask=0x1,ldlat=3;");
}

static struct machine_tlb stlb_chosen(const char *name, struct tlb_geometry dtlb,
                                      struct tlb_geometry stlb, struct host_assumptions *assumed) {
    struct tlb_geometry found[TLB_LEVELS] = {
        [LEVEL_ITLB] = {64, WAYS_FULL}, [LEVEL_DTLB] = dtlb, [LEVEL_STLB] = stlb};
    struct machine machine = machine_generic();
    *assumed = (struct host_assumptions){""};
    host_choose_tlbs(cpu(name), found, &machine, assumed);
    return machine.tlbs[LEVEL_STLB];
}

TEST(a_tlb_that_cpuid_understates_is_corrected_with_a_notice) {
    struct tlb_geometry dtlb = {96, WAYS_FULL, false}, without_unit = {4096 / 32, 8, true};
    struct host_assumptions assumed;
    assert_int_equal(stlb_chosen("zen5", dtlb, without_unit, &assumed).entries, 4096);
    assert_string_equal(assumed.text, "stlb (4096 entries as on zen5; CPUID says 128)");
    assert_int_equal(stlb_chosen("unknown", dtlb, without_unit, &assumed).entries, 1536);
    assert_contains(assumed.text, "CPUID says 128");
    struct tlb_geometry plausible = {1024, 8, false};
    assert_int_equal(stlb_chosen("unknown", dtlb, plausible, &assumed).entries, 1024);
    assert_string_equal(assumed.text, "");
}

TEST(host_has_the_tlbs_of_its_cpus_preset) {
    // What Golden Cove's leaf 0x18 says, and a second level with too few ways as in Skylake's leaf
    // 2
    const struct tlb_geometry found[TLB_LEVELS] = {
        [LEVEL_DTLB] = {64, 4, false}, [LEVEL_STLB] = {1536, 6, false}};
    size_t count;
    const struct cpu *cpus = cpu_list(&count);
    for (const struct cpu *each = cpus; each < cpus + count; each++) {
        if (!each->preset)
            continue;
        struct machine_file preset;
        struct error error;
        assert_succeeds(machine_file_load(each->preset, &preset, &error), &error);
        struct machine machine = machine_generic();
        struct host_assumptions assumed = {""};
        if (each == cpu_host())
            host_machine(&machine, &assumed);
        else
            host_choose_tlbs(each, found, &machine, &assumed);
        for (enum tlb_level level = 0; level < TLB_LEVELS; level++) {
            assert_int_equal(machine.tlbs[level].entries, preset.machine.tlbs[level].entries);
            assert_int_equal(machine.tlbs[level].ways, preset.machine.tlbs[level].ways);
        }
    }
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
