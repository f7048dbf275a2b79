#include "time_model/operation.h"

#include <stdlib.h>

const bool operations_known = false;

struct operation operation_decode(const uint8_t *code, size_t length) {
    (void)code, (void)length;
    abort();
}

bool operation_is_branch(const uint8_t *code, size_t length) {
    (void)code, (void)length;
    abort();
}
