// libFuzzer's entry. The environment variable FUZZ_TARGET names the target.
#include "fuzz/targets.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    const struct fuzz_target *target = fuzz_targets;
    while (target->name && strcmp(target->name, getenv("FUZZ_TARGET") ?: "") != 0)
        target++;
    expect(target->name);
    fuzz_run(target, bytes, size);
    return 0;
}
