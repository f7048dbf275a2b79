// Works through the standard library. The tests know these lines by number.
#include <atomic>
#include <cstring>
#include <map>
#include <pthread.h>
#include <thread>

alignas(64) static std::atomic<long> counters[2];
alignas(64) static char small_block[16 << 10], large_block[48 << 10];
static void *(*volatile fill)(void *, int, size_t) = memset;

__attribute__((noinline)) static int look_up(const std::map<int, int> &book) {
    int found = 0;
    for (int i = 0; i < 4000; i++)
        found += book.lower_bound(i * 769 % 2000) != book.end();
    return found;
}

int main() {
    fill(small_block, 1, sizeof small_block);
    fill(large_block, 1, sizeof large_block);
    std::map<int, int> book;
    for (int i = 0; i < 2000; i++)
        book[i] = i;
    auto count = [](int which, const char *name) {
        pthread_setname_np(pthread_self(), name);
        for (int i = 0; i < 20000; i++)
            counters[which].fetch_add(1);
    };
    std::thread first(count, 0, "matcher"), second(count, 1, "auditor");
    first.join();
    second.join();
    return look_up(book) != 4000;
}
