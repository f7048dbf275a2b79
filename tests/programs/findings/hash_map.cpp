// build: c++ -O2 -g
// Evenly spaced keys, which the standard hash of an integer leaves evenly spaced.
#include <unordered_map>

int main() {
    std::unordered_map<int, int> counts;
    for (unsigned i = 0; i < 300000; i++)
        counts[i * 7919 % 100003]++;
    return counts.empty();
}
