// Quotas in made-up trees that are laid out as /proc and /sys/fs/cgroup are.
#include "base/cgroup.h"
#include "support/tool.h"

#include <math.h>

#define UNIFIED "30 23 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw\n"

static void put(const char *path, const char *content) {
    char *name = string_format("root/%s", path);
    assert_status(run_shell("mkdir -p \"$(dirname '%s')\"", scratch_path(name)), 0);
    scratch_file(name, content);
    free(name);
}

static void assert_quota(double expected) {
    double quota = cgroup_cpu_quota(scratch_path("root"));
    if (quota != expected)
        fail_because("the quota is %g, not %g", quota, expected);
}

AFTER_EACH_TEST {
    run_shell("rm -rf '%s'", scratch_path("root"));
}

TEST(there_is_no_quota_without_cgroups_or_with_max) {
    assert_quota(INFINITY);
    put("proc/self/mountinfo", "damaged\n1 - cgroup2\n" UNIFIED);
    put("proc/self/cgroup", "damaged\n0::/\n");
    put("sys/fs/cgroup/cpu.max", "max 100000\n");
    assert_quota(INFINITY);
}

TEST(a_container_has_its_quota_at_the_root_of_version_2) {
    put("proc/self/mountinfo", UNIFIED);
    put("proc/self/cgroup", "0::/\n");
    put("sys/fs/cgroup/cpu.max", "150000 100000\n");
    assert_quota(1.5);
}

TEST(the_smallest_of_nested_quotas_holds) {
    put("proc/self/mountinfo", UNIFIED);
    put("proc/self/cgroup", "0::/a/b:1/c\n");
    put("sys/fs/cgroup/a/cpu.max", "400000 100000\n");
    put("sys/fs/cgroup/a/b:1/cpu.max", "100000 50000\n");
    put("sys/fs/cgroup/a/b:1/c/cpu.max", "max 100000\n");
    put("sys/fs/cgroup/a/other/cpu.max", "1000 100000\n");
    assert_quota(2);
    put("sys/fs/cgroup/a/b:1/c/cpu.max", "25000 100000\n");
    assert_quota(0.25);
}

TEST(version_1_is_found_among_other_controllers_and_below_the_top_of_its_mount) {
    put("proc/self/mountinfo",
        "1 0 0:1 /docker/x /cg/set rw - cgroup cgroup rw,cpuset\n"
        "2 0 0:2 /docker/x /cg/c\\040pu rw - cgroup cgroup rw,cpu,cpuacct\n"
        "3 0 0:2 /docker/x/jo /cg/other rw - cgroup cgroup rw,cpu,cpuacct\n" UNIFIED);
    put("proc/self/cgroup", "3:cpuset:/docker/x\n2:cpu,cpuacct:/docker/x/job\n0::/\n");
    put("cg/other/cpu.cfs_quota_us", "1000\n");
    put("cg/other/cpu.cfs_period_us", "100000\n");
    put("cg/c pu/cpu.cfs_quota_us", "300000\n");
    put("cg/c pu/cpu.cfs_period_us", "100000\n");
    put("cg/c pu/job/cpu.cfs_quota_us", "-1\n");
    put("cg/c pu/job/cpu.cfs_period_us", "10000\n");
    assert_quota(3);
    put("cg/c pu/job/cpu.cfs_quota_us", "10000\n");
    assert_quota(1);
}

TEST(memory_has_a_quota_of_its_own_in_either_version) {
    put("proc/self/mountinfo", UNIFIED);
    put("proc/self/cgroup", "0::/a/b\n4:memory:/c\n");
    put("sys/fs/cgroup/a/b/memory.max", "max\n");
    assert_true(isinf(cgroup_memory_quota(scratch_path("root"))));
    put("sys/fs/cgroup/a/memory.max", "8589934592\n");
    assert_true(cgroup_memory_quota(scratch_path("root")) == 0x1p33);
    put("proc/self/mountinfo", "31 23 0:27 / /old rw - cgroup cgroup rw,memory\n");
    put("old/c/memory.limit_in_bytes", "1048576\n");
    assert_true(cgroup_memory_quota(scratch_path("root")) == 0x1p20);
    assert_quota(INFINITY);
}
