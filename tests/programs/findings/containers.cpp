// build: c++ -O2 -g
// Walks over the standard containers, chosen by name.
#include <list>
#include <string>
#include <unordered_map>
#include <vector>

static volatile long sum;

// Evenly spaced keys, which the standard hash of an integer leaves evenly spaced.
static void hash_map() {
    std::unordered_map<unsigned, int> counts;
    for (unsigned i = 0; i < 300000; i++)
        counts[i * 7919 % 100003]++;
}

static void nested_vectors() {
    std::vector<std::vector<int>> matrix(1500, std::vector<int>(600, 1));
    for (int column = 0; column < 600; column++)
        for (int row = 0; row < 1500; row++)
            sum += matrix[row][column];
}

static void list() {
    std::list<int> numbers(100000, 1);
    for (int round = 0; round < 10; round++)
        for (int number : numbers)
            sum += number;
}

int main(int, char **argv) {
    std::string name = argv[1];
    (name == "hash_map" ? hash_map : name == "list" ? list : nested_vectors)();
}
