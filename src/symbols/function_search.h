// Looks for a function, by the name that a user typed, in a program that has not started yet.
#pragma once

#include "base/vector.h"

#include <stdbool.h>

struct function_search {
    bool found;             // it has a symbol, and so can be called
    bool inlined;           // the debug data shows a copy of it inside another function
    bool indirect;          // an IFUNC has that name
    bool stripped;          // the program has no names for its own functions
    VECTOR(char *) nearest; // if there is no sign of it: the few names that are spelt most alike
};

// Searches the command's program, any argument that is a program too (as after env or taskset), and
// their libraries. False if that cannot tell, as for a script; there is then nothing to free.
bool function_search_run(struct function_search *search, char *const *argv, const char *wanted);
void function_search_free(struct function_search *search);
