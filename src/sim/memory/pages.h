// What the kernel does with a process's 4K pages of private anonymous memory: when they fault,
// while they are the shared zero page, and which of them make up a huge page.
//
// Predicted hits do not come here. That is enough because the first access to a line, and the first
// store to it, are never predicted, and predictions are dropped whenever pages change.
#pragma once

#include "sim/counts/result.h"
#include "sim/memory/known_pages.h"
#include "sim/model/addresses.h"

// `parent` is NULL for the first process. A fork changes the parent's pages too.
struct pages *pages_new(const struct machine *machine, struct pages *parent);
// Lists the process's faults in the result, and frees `pages`.
void pages_finish(struct pages *pages, uint32_t process, struct sim_result *result);
// The caller adds to these, and a page is taken out as it changes.
struct known_pages *pages_known(struct pages *pages);
// For mappings and for exec. Returns whether any page that had been touched has changed.
bool pages_event(struct pages *pages, const struct stream_event *event);

struct page_touch {
    bool first;          // no page at this address was ever touched
    bool zero, was_zero; // the access goes to the zero page; a load would have done so
    uint32_t faulted;    // the size of the page, if the access faults
};

// A fault is counted only if `counting`.
struct page_touch pages_touch(struct pages *pages, uint64_t address, bool store, bool counting);
// For an untouched page, whether a touch would make it so.
bool pages_is_huge(struct pages *pages, uint64_t address);
bool pages_is_zero(struct pages *pages, uint64_t address);
