#include "sim/x86_64/paths.h"

const struct path *path_vector(enum sim_path which) {
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2"))
        return NULL;
    if (which == SIM_PATH_AVX2)
        return &path_avx2;
    return which == SIM_PATH_AVX512 && __builtin_cpu_supports("avx512f") ? &path_avx512 : NULL;
}
