// What this machine lets us measure, and how to get more. Nothing here changes a setting.
#pragma once

#include "base/vector.h"

struct diagnosis_item {
    const char *subject;
    char *state;
    char *remedy; // NULL if all is well
};

struct diagnosis {
    VECTOR(struct diagnosis_item) items;
};

struct diagnosis diagnose_machine(void);
// Copies `state` and `remedy`.
void diagnosis_add(struct diagnosis *diagnosis, const char *subject, const char *state,
                   const char *remedy);
void diagnosis_free(struct diagnosis *diagnosis);
