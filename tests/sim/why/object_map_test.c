#include "sim/why/object_map.h"
#include "support/test.h"

enum {
    BYTES = 1 << 18,
    BASE = 1 << 30,
};

// Against an array with an object for each byte. Small objects lie on top of large ones.
TEST(searches_stay_right_while_objects_come_and_go) {
    static uint32_t large[BYTES], small[BYTES];
    struct object_map *map = object_map_new(NULL);
    uint64_t seed = 1;
    for (uint32_t object = SIM_FIRST_OBJECT; object < 3000; object++) {
        bool is_large = test_random(&seed) % 50 == 0, clears = test_random(&seed) % 4 == 0;
        uint64_t length = is_large ? 70000 : 1 + test_random(&seed) % (object % 9 ? 200 : 9000);
        uint64_t start = test_random(&seed) % (BYTES - length);
        object_map_set(map, BASE + start, BASE + start + length, clears ? 0 : object);
        for (uint64_t at = start; at < start + length; at++) {
            small[at] = is_large || clears ? 0 : object;
            large[at] = clears ? 0 : is_large ? object : large[at];
        }
        for (int i = 0; i < 50; i++) {
            uint64_t at = (i % 2 ? test_random(&seed) : start + length - 25 + i) % BYTES;
            uint32_t expected = small[at] ? small[at] : large[at];
            assert_int_equal(object_map_object(map, BASE + at), expected);
            assert_int_equal(object_map_find(map, BASE + at).object, expected);
        }
    }
    object_map_delete(map);
}
