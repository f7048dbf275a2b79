#include "sim/run/path.h"

const struct path *path_vector(enum sim_path which) {
    (void)which;
    return NULL;
}
