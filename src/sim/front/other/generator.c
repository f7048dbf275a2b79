// Every block is interpreted.
#include "sim/front/generator.h"

struct code_generator *generator_new(const struct front_end *front) {
    (void)front;
    return NULL;
}
