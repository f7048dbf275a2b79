// What the programs for x86-64 share.
#pragma once

#include "programs/check.h"

static inline greg_t *registers_in(void *context) {
    return ((ucontext_t *)context)->uc_mcontext.gregs;
}
