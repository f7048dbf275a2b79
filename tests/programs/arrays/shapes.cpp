// build: c++ -O1 -g -pthread
// Two threads each read every element of four arrays once, in `walk`.
#include <array>
#include <thread>
#include <vector>

namespace data {
std::array<std::array<short, 24>, 10> nested;
}

using Rows = std::vector<std::vector<double>>;

template <typename Row> static inline __attribute__((always_inline)) void read(const Row &row) {
    for (const volatile auto &element : row) {
        auto copy = element;
        (void)copy;
    }
}

extern "C" __attribute__((noinline)) void walk(const Rows *rows, const std::vector<int> *flat) {
    static float local[3][5][7];
    for (const auto &row : data::nested)
        read(row);
    for (const auto &plane : local)
        for (const auto &row : plane)
            read(row);
    for (const auto &row : *rows)
        read(row);
    read(*flat);
}

int main() {
    Rows rows(12, std::vector<double>(40));
    std::vector<int> flat(400);
    std::thread other(walk, &rows, &flat);
    walk(&rows, &flat);
    other.join();
}
