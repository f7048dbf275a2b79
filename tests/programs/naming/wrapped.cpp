// build: c++ -O0 -g
// Allocates through functions that are not inlined. The tests know the lines of main by number.
#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <string>
#include <vector>

static const size_t bytes = 256 << 10;

static void *xmalloc(size_t size) {
    void *block = malloc(size);
    if (!block)
        abort();
    return block;
}

int main() {
    std::vector<long> first(bytes / sizeof(long), 1);
    std::vector<long> second(bytes / sizeof(long), 2);
    auto unique = std::make_unique<long[]>(bytes / sizeof(long));
    std::string text(bytes, 'x');
    void *raw = memset(xmalloc(bytes), 1, bytes);
    std::for_each(first.begin(), first.begin() + 1, [](long) {
        free(memset(malloc(bytes), 1, bytes)); // the library is only passing through
    });
    free(raw);
    return 0;
}
