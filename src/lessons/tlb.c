#include "lessons/lesson.h"

#include <inttypes.h>

EMBED_WORKLOAD(tlb);

enum {
    FEWEST_REAL_ENTRIES = 16,
    MOST_PIECES = 1 << 15,
};

static void add_series(struct lesson_plan *plan, bool huge) {
    const struct machine_tlb *tlb = &plan->machine.tlbs[LEVEL_DTLB];
    uint64_t entries = tlb->entries, ways = machine_tlb_ways(tlb);
    const uint64_t counts[] = {entries / 4, entries / 2, entries * 2, entries * 8, entries * 128};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        uint64_t pieces = counts[i], pages = huge ? (pieces + 511) / 512 : pieces;
        if (!pieces || pieces > MOST_PIECES)
            continue;
        uint64_t lost = lines_that_thrash(entries / ways, ways, 1, pages);
        lesson_add(plan,
                   (struct lesson_case){
                       huge ? "2M pages" : "4K pages", (double)(pieces * 4096),
                       .kernel = "visit_pages", .metric = METRIC_TLB(LEVEL_DTLB, TLB_MISSES),
                       .steps = pieces, .rounds = lesson_rounds(plan), .first = (double)pages,
                       .later = (double)lost, .changes = huge ? "memory.page=2M" : "memory.page=4K",
                       .workload_makes_changes = true},
                   "%s %" PRIu64, huge ? "2M" : "4K", pieces);
        if (!plan->working)
            lesson_work_out(plan, lesson_text(plan,
                                              "The array takes %s / 4K = %s of the %s entries, so "
                                              "nothing misses after the first round.",
                                              number_format_size(pieces * 4096).text, FIGURE(pages),
                                              FIGURE(entries)));
    }
}

static void plan(struct lesson_plan *plan) {
    const struct machine_tlb *tlbs = plan->machine.tlbs;
    uint32_t entries = tlbs[LEVEL_DTLB].entries;
    if (entries < 2 || entries > MOST_PIECES / 2) {
        plan->lacking = "this lesson needs a dtlb of 2 to 16K entries; give the machine one, as in "
                        "--set dtlb.entries=4,dtlb.ways=full";
        return;
    }
    plan->toy = entries < FEWEST_REAL_ENTRIES;
    add_series(plan, false);
    add_series(plan, true);
    vector_push(&plan->marks, (struct chart_mark){entries * 4096.0, "dtlb reach"});
    vector_push(&plan->marks, (struct chart_mark){tlbs[LEVEL_STLB].entries * 4096.0, "stlb reach"});
}

const struct lesson lesson_tlb = {
    .name = "tlb",
    .summary = "The reach of the TLB, with 4K and 2M pages",
    .workload = WORKLOAD(tlb),
    .series_title = "pages",
    .x_title = "array",
    .axis_title = "Array size (bytes)",
    .axis = AXIS_SIZES,
    .counted = "First-level TLB misses",
    .step = "read",
    .steps = "reads",
    .formula = "A round reads one byte in each 4K. Each page has a compulsory miss, and no other "
               "while the array has no more pages than the TLB has entries. Past that, every read "
               "misses.",
    .explanation = "A TLB reaches entries x page size bytes, however few of them are used. A miss "
                   "that the second level catches costs a few cycles; past its reach, each costs a "
                   "walk of the page table. 2M pages reach 512 times as far. In a virtual machine "
                   "they help only if the host uses them too.",
    .on_hardware = "The order is scattered, so timed misses should be near the model's. They can "
                   "be fewer where a real TLB holds neighbouring pages in one entry, as AMD's do, "
                   "and more with 2M pages if a virtual machine's host backs them with 4K ones.",
    .plan = plan,
};
