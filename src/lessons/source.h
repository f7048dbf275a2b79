// Gives a student a workload's source.
#pragma once

#include "lessons/lesson.h"

// Writes the source and its header into a folder, which is made if need be. A file that is there
// already, and differs, is a student's work: that is a failure, and the file stays.
bool workload_save_source(const struct workload *workload, const char *folder, struct error *error);
