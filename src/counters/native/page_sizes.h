// Gives a native run the huge pages of a simulated machine, as far as a process can.
#pragma once

#include "base/launch.h"
#include "sim/machine/machine.h"

void page_sizes_match(struct launch *launch, const struct machine *machine);

struct page_mismatch {
    const char *text; // NULL if there is none
    bool gives_more;  // the kernel has huge pages where the model has none
};

// What Linux gives a process that is left alone.
enum huge_pages page_sizes_granted(void);
// Tries such a launch's setting on fresh mappings, against the machine's memory.huge.
struct page_mismatch page_sizes_mismatch(const struct machine *machine);
// Whether another layer of page tables lies below the kernel's. Known only on x86-64.
bool page_sizes_depend_on_a_host(void);
