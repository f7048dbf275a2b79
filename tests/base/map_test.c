#include "base/map.h"
#include "support/test.h"

TEST(equals_an_array_under_random_changes) {
    enum {
        KEYS = 300
    };
    uint64_t seed = 1, expected[KEYS] = {0};
    struct map map = {0};
    for (int round = 0; round < 20000; round++) {
        uint64_t key = test_random(&seed) % KEYS, probe = test_random(&seed) % KEYS;
        expected[key] = test_random(&seed) % 3;
        map_set(&map, key << 12, expected[key]);
        assert_int_equal(map_get(&map, probe << 12), expected[probe]);
    }
    size_t present = 0, visited = 0;
    for (int key = 0; key < KEYS; key++)
        present += expected[key] != 0;
    map_each (entry, &map) {
        assert_int_equal(entry->value, expected[entry->key >> 12]);
        visited++;
    }
    assert_int_equal(visited, present);
    assert_int_equal(map.count, present);
    map_free(&map);
}
