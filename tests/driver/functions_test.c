#include "driver/functions.h"
#include "support/tool.h"
#include "symbols/symbols.h"

static uint64_t key_at(struct function_finder *finder, const char *path, uint32_t module,
                       uint64_t offset) {
    return finder->function_of(finder, path, &(struct stream_site){0, offset, module});
}

TEST(sites_share_a_key_exactly_if_they_share_a_function) {
    const char *path = TEST_PROGRAM("naming/inlining");
    struct error error;
    struct image *image = image_open(path, &error);
    assert_succeeds(image, &error);
    struct symbol_list functions = image_functions(image);
    assert_true(functions.count > 2);
    struct function_finder *finder = function_finder_new();
    uint64_t previous = 0;
    for (size_t i = 0; i < functions.count; i++) {
        const struct symbol *symbol = &functions.items[i];
        uint64_t offset = 0;
        assert_true(image_offset_of(image, symbol->address, &offset));
        uint64_t key = key_at(finder, path, 0, offset + symbol->size - 1);
        assert_int_equal(key_at(finder, path, 0, offset), key);
        if (i > 0)
            assert_int_equal(key == previous, symbol->address == symbol[-1].address);
        previous = key;
    }
    function_finder_delete(finder);
    image_close(image);
}

TEST(sites_without_a_file_stay_apart) {
    struct function_finder *finder = function_finder_new();
    assert_int_not_equal(key_at(finder, "[generated:1]", 0, 0x1000),
                         key_at(finder, "[generated:1]", 0, 0x1001));
    assert_int_not_equal(key_at(finder, NULL, 1, 0x1000), key_at(finder, NULL, 1, 0x1001));
    function_finder_delete(finder);
}
