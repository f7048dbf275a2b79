// Every block is interpreted.
#include "sim/front/compiler.h"

struct compiler *compiler_new(struct front_end *front) {
    (void)front;
    return NULL;
}

void compiler_delete(struct compiler *compiler) {
    (void)compiler;
}

void compiler_forget_code(struct compiler *compiler) {
    (void)compiler;
}

const void *compiler_visit(struct compiler *compiler, struct block *block, const uint64_t *record) {
    (void)compiler, (void)block, (void)record;
    return NULL;
}

const uint64_t *compiler_run(const struct compiler *compiler, struct core *core,
                             const uint64_t *words, const uint64_t *limit) {
    (void)compiler, (void)core, (void)limit;
    return words;
}
