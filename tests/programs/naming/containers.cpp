// build: c++ -O2 -g
// Allocates through code that is inlined from the standard library's headers.
#include <vector>

namespace shapes {
template <typename T> __attribute__((noinline)) T total(const std::vector<T> &values) {
    T sum = 0;
    for (T value : values)
        sum += value;
    return sum;
}
} // namespace shapes

int main() {
    std::vector<long> values(1 << 17, 1); // the tests know this as line 15
    return shapes::total(values) != 1 << 17;
}
