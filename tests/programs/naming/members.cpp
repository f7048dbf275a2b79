// build: g++ -O2 -g
// Each walk reads one member of every element once.
#include <map>
#include <unordered_map>
#include <vector>

#define APART __attribute__((noinline))

namespace shop {
struct Item {
    long id = 0, spare[8] = {};
};

struct Order : Item {
    long price = 0, quantity = 0, tax = 0;
};
} // namespace shop

using shop::Order;

APART long walk_vector(const std::vector<Order> &orders) {
    long sum = 0;
    for (const Order &order : orders)
        sum += order.id;
    return sum;
}

APART long walk_indices(const std::vector<Order> &orders, int count) {
    long sum = 0;
    for (int i = 0; i < count; i++)
        sum += orders[i].tax;
    return sum;
}

APART long walk_map(const std::map<int, Order> &orders) {
    long sum = 0;
    for (const auto &pair : orders)
        sum += pair.second.price;
    return sum;
}

APART long walk_hash(const std::unordered_map<int, Order> &orders, int count) {
    long sum = 0;
    for (int i = 0; i < count; i++)
        sum += orders.find(i)->second.quantity;
    return sum;
}

int main(int argc, char **) {
    int count = 512 * argc;
    std::vector<Order> vector(count);
    std::map<int, Order> map;
    std::unordered_map<int, Order> hash;
    for (int i = 0; i < count; i++) {
        map[i];
        hash[i];
    }
    return walk_vector(vector) + walk_indices(vector, count) + walk_map(map) +
               walk_hash(hash, count) !=
           0;
}
