#include "sim/model/lookup_log.h"

void lookup_log_free(struct lookup_log *log) {
    vector_each (thread, &log->tlbs)
        for (enum tlb_level level = 0; level < TLB_LEVELS; level++)
            classifier_delete(thread->of[level]);
    vector_free(&log->tlbs);
    vector_free(&log->lookups);
    vector_free(&log->states);
}

size_t lookup_log_open(struct lookup_log *log, struct observed_lookup lookup) {
    size_t outer = log->current;
    log->current = log->lookups.count;
    lookup.class = MISS_CLASSES;
    vector_push(&log->lookups, lookup);
    return outer;
}

void lookup_log_tlb(struct lookup_log *log, enum tlb_level level, uint64_t page,
                    struct page_lookup found) {
    const struct machine *machine = log->machine;
    if (!machine->tlbs[level].entries)
        return;
    struct observed_lookup *lookup =
        vector_push(&log->lookups,
                    (struct observed_lookup){
                        true, level, .address = log->access.address, .missed = found.missed,
                        .class = MISS_CLASSES, .evicted = found.missed && found.replaced != NO_LINE,
                        .victim = page_key_address(log->keys, found.replaced),
                        .huge = page_key_is_huge(log->keys, page),
                        .victim_huge = page_key_is_huge(log->keys, found.replaced)});
    if (!log->classifies)
        return;
    struct classifier **classifier = &vector_reach(&log->tlbs, log->access.thread)->of[level];
    if (!*classifier)
        *classifier = classifier_new(machine->tlbs[level].entries, false);
    enum miss_class class = classify_by_tickets(*classifier, page, true);
    if (found.missed)
        lookup->class = class;
}

void lookup_log_deliver(struct lookup_log *log, bool counts) {
    struct observed_access *access = &log->access;
    access->lookups = log->lookups.items;
    access->lookup_count = log->lookups.count;
    if (counts && (access->origin != ORIGIN_FETCH || log->observer->hears_fetches))
        log->observer->access(log->observer, access);
    log->lookups.count = 0;
    access->continues = true;
}
