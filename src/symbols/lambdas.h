// C++ lambdas and Rust closures, which have no name but the place where they are written.
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>

// Of a function or an inlined call.
// As in "lambda at sum.cpp:12", which the caller frees. NULL for any other function.
char *lambda_name(Dwarf_Die *function);
bool name_is_of_lambda(const char *name);
