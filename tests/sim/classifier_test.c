// Both forms of the shadow against a list in order of use, for long enough to renumber many times.
#include "sim/model/classifier.h"
#include "support/test.h"

enum {
    SIZE = 100,
    LINES = 300,
    DEMANDS = 400000,
};

struct obvious {
    uint64_t latest_first[SIZE + 1];
    size_t held;
    bool demanded[LINES], invalidated[LINES];
};

static bool take_out(struct obvious *list, uint64_t line) {
    size_t kept = 0, before = list->held;
    for (size_t i = 0; i < before; i++)
        if (list->latest_first[i] != line)
            list->latest_first[kept++] = list->latest_first[i];
    list->held = kept;
    return kept < before;
}

static enum miss_class demand(struct obvious *list, uint64_t line, bool allocates) {
    bool held = take_out(list, line);
    enum miss_class class = !list->demanded[line]     ? MISS_COLD
                            : list->invalidated[line] ? MISS_COHERENCE
                            : held                    ? MISS_CONFLICT
                                                      : MISS_CAPACITY;
    list->demanded[line] = true;
    list->invalidated[line] = false;
    if (held || allocates) {
        memmove(list->latest_first + 1, list->latest_first, list->held * sizeof line);
        list->latest_first[0] = line;
        list->held += list->held < SIZE;
    }
    return class;
}

static void check_level(enum cache_level level) {
    struct classifier *classifier = classifier_new(SIZE, level < LEVEL_L2);
    struct obvious list = {0};
    for (uint64_t now = 1, seed = level; now < DEMANDS; now++) {
        // In some stretches everything fits, so that the oldest lines stay for long.
        uint64_t line = test_random(&seed) % (now / 50000 % 2 ? LINES : SIZE / 2);
        uint64_t spread = line << line % 3 * 19, action = test_random(&seed) % 64;
        if (action == 0) {
            take_out(&list, line);
            classifier_flush(classifier, spread);
        } else if (action == 1) {
            list.invalidated[line] = true;
            classifier_invalidated(classifier, spread);
        } else {
            assert_int_equal(level < LEVEL_L2
                                 ? classify_by_slots(classifier, spread, action > 8, now)
                                 : classify_by_tickets(classifier, spread, action > 8),
                             demand(&list, line, action > 8));
        }
    }
    classifier_delete(classifier);
}

TEST(a_shadow_of_slots) {
    check_level(LEVEL_L1D);
}

TEST(a_shadow_of_tickets) {
    check_level(LEVEL_L2);
}
