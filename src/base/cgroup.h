// The CPU time and the memory that a container, or any other control group, allows.
#pragma once

// In CPUs: the smallest quota of this process's cgroup and of those above it, in version 1 or 2.
// INFINITY if there is none. `root` stands before every path that is read, and is "" but in tests.
double cgroup_cpu_quota(const char *root);
// The same for memory, in bytes.
double cgroup_memory_quota(const char *root);
