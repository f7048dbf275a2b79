#include "counters/native/page_sizes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

void page_sizes_match(struct launch *launch, const struct machine *machine) {
    bool mixed = machine_mixes_pages(machine);
    launch->small_pages = mixed ? machine->huge == HUGE_MADVISE : machine->page == 4096;
    launch->unless_advised = mixed;
}

// A store to the first byte of a huge page makes its last resident too.
static bool gets_huge_page(bool advised) {
    size_t huge = MACHINE_HUGE_PAGE, small = (size_t)getpagesize();
    char *memory = mmap(NULL, 2 * huge, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return false;
    char *start = memory + -(uintptr_t)memory % huge;
    if (advised)
        madvise(start, huge, MADV_HUGEPAGE);
    *(volatile char *)start = 1;
    unsigned char resident = 0;
    mincore(start + huge - small, small, &resident);
    munmap(memory, 2 * huge);
    return resident & 1;
}

enum huge_pages page_sizes_granted(void) {
    return gets_huge_page(false) ? HUGE_ALWAYS : gets_huge_page(true) ? HUGE_MADVISE : HUGE_NEVER;
}

struct page_mismatch page_sizes_mismatch(const struct machine *machine) {
    struct page_mismatch found = {0};
    if (!machine_mixes_pages(machine))
        return found;
    struct launch launch = {0};
    page_sizes_match(&launch, machine);
    int before = prctl(PR_GET_THP_DISABLE, 0, 0, 0, 0);
    launch_limit_pages(&launch);
    bool advised = gets_huge_page(true), unasked = gets_huge_page(false);
    prctl(PR_SET_THP_DISABLE, before & 1, before & ~1, 0, 0);
    found.gives_more = machine->huge == HUGE_MADVISE && unasked;
    if (!advised)
        found.text = "Linux grants no huge pages here; see 'cachecheck doctor'";
    else if (machine->huge == HUGE_ALWAYS && !unasked)
        found.text =
            "Linux grants huge pages here only on madvise; memory.huge=madvise matches that";
    else if (found.gives_more)
        found.text =
            "Linux grants huge pages here even without madvise; memory.huge=always matches that";
    return found;
}

bool page_sizes_depend_on_a_host(void) {
    FILE *file = fopen("/proc/cpuinfo", "re");
    if (!file)
        return false;
    char *line = NULL;
    size_t size = 0;
    bool found = false;
    while (getline(&line, &size, file) > 1) // the first processor's lines
        found |= strncmp(line, "flags", 5) == 0 && strstr(line, " hypervisor");
    free(line);
    fclose(file);
    return found;
}
