// As cases.inc, in C++.
#include <cstring>
#include <map>
#include <memory>
#include <vector>

#define CASE static __attribute__((noinline)) long

namespace shop {
#if FIXED
struct OrderHot {
    long price;
    int quantity;
};
struct Order {
    long id;
    char customer[72];
    char note[36];
};
#else
struct Order {
    long id;
    long price;
    char customer[72];
    int quantity;
    char note[36];
};
using OrderHot = Order;
#endif

struct Entity {
    long id = 0;
    virtual ~Entity() = default;
};

struct Account : Entity {
#if FIXED
    long balance = 1, limit = 2;
    char owner[120];
#else
    long balance = 1;
    char owner[120];
    long limit = 2;
#endif
    Account() {}
};

struct Item {
#if FIXED
    long stock = 1, sold = 2;
    char title[144];
#else
    long stock = 1;
    char title[144];
    long sold = 2;
#endif
    Item() {}
};
} // namespace shop

CASE turnover(const std::vector<shop::OrderHot> &orders) {
    long sum = 0;
    for (const shop::OrderHot &order : orders)
        sum += order.price * order.quantity;
    return sum;
}

CASE orders() {
    std::vector<shop::Order> all(20000);
#if FIXED
    std::vector<shop::OrderHot> hot(all.size());
#else
    std::vector<shop::Order> &hot = all;
#endif
    long sum = 0;
    for (int pass = 0; pass < 32; pass++) {
        hot[0].price++;
        sum += turnover(hot);
    }
    return sum + all[1].id;
}

CASE credit(const std::vector<std::unique_ptr<shop::Account>> &accounts) {
    long sum = 0;
    for (const auto &each : accounts) {
        const shop::Account &account = *each;
        sum += account.balance + account.limit;
    }
    return sum;
}

CASE accounts() {
    std::vector<std::unique_ptr<shop::Account>> all(6000);
    for (auto &account : all)
        account.reset(new shop::Account);
    long sum = 0;
    for (int pass = 0; pass < 48; pass++) {
        all[0]->balance++;
        sum += credit(all);
    }
    return sum;
}

CASE matrix() {
    const size_t rows = 128, length = 512, pitch = length + (FIXED ? 8 : 0);
    std::vector<long> cells(rows * pitch, 1); // matrix
    long sum = 0;
    for (int pass = 0; pass < 4; pass++)
        for (size_t j = 0; j < length; j++)
            for (size_t i = 0; i < rows; i++)
                sum += cells[i * pitch + j]++;
    return sum;
}

CASE catalogue() {
    std::map<long, shop::Item> items;
    for (long i = 0; i < 1000; i++)
        items[i * 389 % 1000].stock = i;
    long sum = 0;
    for (int pass = 0; pass < 48; pass++)
        for (auto &entry : items) {
            shop::Item &item = entry.second;
            sum += item.sold++ + item.stock;
        }
    return sum;
}

static volatile long result;

int main(int argc, char **argv) {
    const struct {
        const char *name;
        long (*run)();
    } cases[] = {
        {"orders", orders}, {"accounts", accounts}, {"matrix", matrix}, {"catalogue", catalogue}};
    for (const auto &each : cases)
        if (argc > 1 && std::strcmp(argv[1], each.name) == 0) {
            result = each.run();
            return 0;
        }
    return 2;
}
