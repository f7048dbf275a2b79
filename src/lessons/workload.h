// The embedded workloads, as files.
#pragma once

#include "lessons/lesson.h"

// Writes the program into a new temporary folder, and gives its path.
char *workload_unpack(const struct workload *workload, struct error *error);
// Removes the program and its folder, and frees the path.
void workload_remove(char *path);

// Writes the source and its header into a folder, which is made if need be. A file that is there
// already, and differs, is a student's work: that is a failure, and the file stays.
bool workload_save_source(const struct workload *workload, const char *folder, struct error *error);
