// Reads one byte in each 4K of an array that lies in 4K pages or in 2M pages. Few lines are used,
// so the caches have little to do, but every page needs an entry in the TLB.
//
// The exit status is 77 if 2M pages were asked for and Linux gave none.
#include "workload.h"

#include <sys/mman.h>
#include <sys/prctl.h>

enum {
    SMALL = 4 << 10,
    HUGE = 2 << 20,
};

// The byte's place in its page varies, so that the lines spread over all cache sets.
KERNEL size_t visit_pages(const unsigned char *array, size_t pages, size_t step, size_t visits) {
    size_t page = 0;
    while (visits--) {
        page += step + array[page * SMALL + (page + page / 64) % 64 * 64];
        page -= page >= pages ? pages : 0;
    }
    return page;
}

static size_t bytes_in_huge_pages(void) {
    FILE *summary = fopen("/proc/self/smaps_rollup", "r");
    size_t kilobytes = 0;
    for (char line[256]; summary && fgets(line, sizeof line, summary);)
        if (strncmp(line, "AnonHugePages:", 14) == 0)
            kilobytes = strtoul(line + 14, NULL, 10);
    if (summary)
        fclose(summary);
    return kilobytes << 10;
}

int main(int argc, char **argv) {
    int huge = chosen(argc, argv, "2M");
    if (argc < 3 || argc > 4 || !(huge || chosen(argc, argv, "4K")))
        usage("tlb 4K|2M PAGES [ROUNDS]");
    size_t pages = number(argc, argv, 2, 1, MOST / SMALL, 0);
    size_t bytes = (pages * SMALL + HUGE - 1) / HUGE * HUGE;

    unsigned char *array = or_exit(aligned_alloc(HUGE, bytes));
    prctl(PR_SET_THP_DISABLE, 0, 0, 0, 0);
    madvise(array, bytes, huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
    cold(array, bytes);
    size_t end =
        visit_pages(array, pages, scattering_step(pages), pages * rounds_from(argc, argv, 3));
    int refused = huge && bytes_in_huge_pages() < bytes;
    free(array);
    return refused ? 77 : end != 0;
}
