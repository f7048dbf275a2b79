// build: cc -O1
// A million loads, each with a software prefetch if there is an argument.
static volatile char bytes[4096];

int main(int argc, char **argv) {
    (void)argv;
    for (int i = 0; i < 1000000 && argc == 1; i++)
        (void)bytes[i % 4096];
    for (int i = 0; i < 1000000 && argc > 1; i++) {
        __builtin_prefetch((const char *)&bytes[i % 2048]);
        (void)bytes[i % 4096];
    }
    return 0;
}
