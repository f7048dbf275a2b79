// The text of the lines that allocate.
#pragma once

#include "profile/naming/source.h"
#include "profile/profile.h"

// By file, once read. All zeroes is an empty list.
typedef VECTOR(struct source) source_list;

// The name of a line's text, cut short, or 0 if the source is not there.
uint32_t statement_at(source_list *sources, struct profile *profile, uint32_t file, uint32_t line);
void source_list_free(source_list *sources);
