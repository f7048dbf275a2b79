// A member of a struct, as C or C++ would declare it.
#pragma once

#include <elfutils/libdw.h>

// As in "char *names[4]". The caller frees it.
char *declaration_of(Dwarf_Die *member, const char *name);
