// build: cc -O1 -g -pthread
// The workload with the compiler's own choice of atomics, which on AArch64 are calls.
#include "../../../workloads/false_sharing.c" // NOLINT(bugprone-suspicious-include)
