// The program behind "make test-pmu".
#include "pmu/check.h"

int main(int argc, char **argv) {
    if (argc < 2 || argc > 3) {
        fputs("usage: check FILE [KNOWN_LOADS]\n", stderr);
        return 2;
    }
    return !pmu_check(lessons, argv[2], argv[1], stdout);
}
