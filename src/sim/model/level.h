// Rare operations on one level of a core, whichever form the level has. Lines are numbered at that
// level's size. On a plain machine, no lines may be on their way down. They reach every member of a
// fleet, which also sees to its own write-backs, so that no line seems dirty.
#pragma once

#include "sim/model/model.h"

enum removal {
    REMOVAL_FLUSH,
    REMOVAL_INCLUSION, // or exclusion
    REMOVAL_COHERENCE,
};

// Returns whether the line was there and dirty.
bool level_remove(struct core *core, enum cache_level level, uint64_t line, enum removal reason);
bool level_clean(struct core *core, enum cache_level level, uint64_t line);
// Returns whether the line is there.
bool level_make_dirty(struct core *core, enum cache_level level, uint64_t line);

// Every line that the level holds, perhaps more than once. The caller frees the vector.
struct line_list level_lines(struct core *core, enum cache_level level);
