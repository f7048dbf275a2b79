// Memory that we share with the program. It is System V memory, since the program can attach that
// without a descriptor. It goes away with its last user, however we end.
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct shared_segment {
    int id;
    uint8_t *bytes; // in our own memory
    size_t size;
};

bool segment_create(struct shared_segment *segment, size_t size, struct error *error);
// For a process that has changed its user, and so may no longer attach it. False if that does not
// change the segment's owner.
bool segment_give_to(const struct shared_segment *segment, pid_t tid);
void segment_close(struct shared_segment *segment);
