// Heap blocks that only their chains of calls tell apart. The tests know its lines by number.
#include <csetjmp>
#include <cstdlib>
#include <string>
#include <thread>
#include <unordered_map>
#include <vector>

// Its stores are to lines that nothing has used, so each misses once.
static void touch(char *bytes, size_t lines) {
    for (size_t line = 1; line <= lines; line++)
        *(volatile char *)&bytes[256 * line] = 1;
}

struct Image {
    char *pixels;
    explicit Image(size_t lines) : pixels(new char[256 * (lines + 2)]) { // 17
        touch(pixels, lines);
    }
};

struct Tree {
    Tree *left, *right;
    char bytes[768];
};

static Tree *grow(int depth) {
    Tree *tree = new Tree; // 28
    touch(tree->bytes, 1);
    tree->left = depth ? grow(depth - 1) : nullptr;
    tree->right = depth ? grow(depth - 1) : nullptr;
    return tree;
}

static jmp_buf back;

__attribute__((noinline)) static void leave() {
    longjmp(back, 1);
}

int main(int count, char ** /*arguments*/) {
    Image first(10);         // 42
    Image second(20);        // 43
    Image left(3), right(4); // 44
    grow(4 + count);         // 45
    if (!setjmp(back))
        leave();
    Image after_jump(30); // 48

    // Its chain ends at the thread's start.
    std::thread([] { Image in_thread(40); }).join(); // 51
    std::unordered_map<std::string, int> map;
    std::string key(600, 'k');
    for (int i = 0; i < 500; i++) {
        key[i] = 'x';
        map[key] = i; // 56
    }
    _Exit(0);
}
