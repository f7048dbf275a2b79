// Looks keys up in a std::map, then in a sorted vector.
#include "../pair.h"

#include <algorithm>
#include <map>
#include <vector>

enum {
    KEYS = 150000,
    LOOKUPS = 500000
};

using Entry = std::pair<uint32_t, uint32_t>;

template <typename Find> static uint64_t look_up(Find find) {
    uint64_t state = 1, sum = 0;
    for (int i = 0; i < LOOKUPS; i++)
        sum += find(next_random(&state) % KEYS * 3);
    return sum;
}

static uint64_t run(bool after) {
    std::vector<Entry> entries(KEYS);
    for (uint32_t i = 0; i < KEYS; i++)
        entries[i] = {i * 3, i};
    if (after)
        return look_up([&](uint32_t key) {
            auto is_below = [](const Entry &entry, uint32_t bound) { return entry.first < bound; };
            return std::lower_bound(entries.begin(), entries.end(), key, is_below)->second;
        });
    std::map<uint32_t, uint32_t> map(entries.begin(), entries.end());
    return look_up([&](uint32_t key) { return map.find(key)->second; });
}
