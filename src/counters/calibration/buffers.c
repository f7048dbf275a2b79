// The pages of `far` form groups, each scattered over the whole buffer, as its rows in DRAM then
// are. A lane is one line in each page of a group, and its lines are linked into a cycle.
#include "counters/calibration/buffers.h"

#include "base/cgroup.h"
#include "counters/calibration/timings.h"

#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    LEAST_FAR = 64 << 20,
    MOST_FAR = 512 << 20,
    LANES = BUFFER_PAGE / PROBE_LINE,
    // Only even lanes are timed, since a miss may fetch its neighbour too. The one that is read for
    // the TLB's sake is far from them all.
    TIMED_LANES = 20,
    TLB_LANE = 50,
};

static bool map(struct buffer *buffer, size_t size, int advice, struct error *error) {
    char *start = mmap(NULL, size + MACHINE_HUGE_PAGE, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return error_set_errno(error, "cannot get %s of memory to probe",
                               number_format_size(size).text);
    size_t skipped = -(uintptr_t)start % MACHINE_HUGE_PAGE;
    if (skipped)
        munmap(start, skipped);
    munmap(start + skipped + size, MACHINE_HUGE_PAGE - skipped);
    *buffer = (struct buffer){start + skipped, size};
    madvise(buffer->start, size, advice);
    return true;
}

static size_t group_count(const struct buffer *far) {
    return far->size / BUFFER_PAGE / FAR_CHAIN_LINKS;
}

// Link n lies in a slice of the buffer that a permutation of n chooses.
static void **far_link(const struct buffer *far, size_t group, size_t lane, size_t link) {
    uint64_t seed = link %= FAR_CHAIN_LINKS, random = number_random(&seed);
    size_t slice = link * (2 * link + 149) % FAR_CHAIN_LINKS;
    size_t page = slice * group_count(far) + ((group + random) & (group_count(far) - 1));
    return (void **)(far->start + page * BUFFER_PAGE +
                     (lane + (random >> 32)) % LANES * PROBE_LINE);
}

static void link_far(const struct buffer *far) {
    for (size_t link = 0; link < FAR_CHAIN_LINKS; link++)
        for (size_t group = 0; group < group_count(far); group++)
            for (size_t lane = 0; lane < TIMED_LANES; lane++)
                *far_link(far, group, 2 * lane, link) = far_link(far, group, 2 * lane, link + 1);
}

bool buffers_map(struct buffers *buffers, const struct machine *host, size_t paged_size,
                 struct error *error) {
    double memory = fmin((double)sysconf(_SC_PHYS_PAGES) * getpagesize(), cgroup_memory_quota(""));
    // A chip may have a cache past the last one that the kernel lists.
    size_t last = host->caches[LEVEL_L3].size ?: 32 * host->caches[LEVEL_L2].size, far = LEAST_FAR;
    while (far < 8 * last && far < MOST_FAR && 2 * (double)far <= memory / 4)
        far *= 2;
    *buffers = (struct buffers){0};
    if (!map(&buffers->far, far, MADV_HUGEPAGE, error) ||
        !map(&buffers->near, far / 8 * 3, MADV_HUGEPAGE, error) ||
        !map(&buffers->paged, paged_size, MADV_NOHUGEPAGE, error)) {
        buffers_unmap(buffers);
        return false;
    }
    link_far(&buffers->far);
    for (size_t at = 0; at < buffers->near.size; at += BUFFER_PAGE)
        *(size_t *)(buffers->near.start + at) = at + 1; // pages that are alike could be shared
    return true;
}

static void unmap(const struct buffer *buffer) {
    if (buffer->start)
        munmap(buffer->start, buffer->size);
}

void buffers_unmap(struct buffers *buffers) {
    unmap(&buffers->near);
    unmap(&buffers->far);
    unmap(&buffers->paged);
}

void buffers_next_far_chain(struct buffers *buffers, void **links, size_t count) {
    const struct buffer *far = &buffers->far;
    size_t turn = buffers->far_chains_used++, group = turn % group_count(far);
    size_t lane = turn / group_count(far) * 7 % TIMED_LANES * 2;
    for (size_t link = 0; link < FAR_CHAIN_LINKS; link++)
        (void)*(void *volatile *)far_link(far, group, TLB_LANE, link);
    for (size_t i = 0; i < count; i++)
        links[i] = far_link(far, group, lane, i * (FAR_CHAIN_LINKS / count));
}
