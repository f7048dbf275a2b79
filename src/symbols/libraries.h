// The shared libraries that a program will start with.
#pragma once

#include "base/vector.h"
#include "symbols/symbols.h"

typedef VECTOR(char *) path_list;

// Asks the program's loader, as ldd does, so none of the program's code runs. False if the loader
// does not answer. The caller frees the paths in either case.
bool libraries_list(const struct image *program, path_list *paths);
