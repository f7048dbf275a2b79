// Matches the kernel's page faults with the first touches that the model predicts, page by page.
#pragma once

#include "compare/verdict/comparison.h"
#include "counters/sampling/spaces.h"
#include "sim/counts/result.h"

// The faults of a native run. Processes are not told apart, since their order may differ.
struct fault_log {
    struct sample_sink sink;
    struct spaces spaces;
    struct map anonymous, elsewhere; // from a page's number to its faults
    uint64_t lost;                   // faults that the maps lack
    uint64_t in_kernel;              // faults in kernel mode, whose addresses are not known
};

struct sampling fault_sampling(void);
// It must not be moved afterwards.
void fault_log_begin(struct fault_log *log);
void fault_log_free(struct fault_log *log);

// Fills in a row's numbers and verdict.
void compare_faults(const struct sim_result *result, const struct fault_log *log,
                    struct comparison_row *row);
// Whether two simulations predict the same faults.
bool faults_equal(const struct sim_result *a, const struct sim_result *b);
// Whether two native runs faulted on the same anonymous pages.
bool fault_logs_equal(const struct fault_log *a, const struct fault_log *b);
