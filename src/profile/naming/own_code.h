// What a profile notes of the user's own code, once its sites have their lines.
#pragma once

#include "profile/profile.h"

// Labels each library function that a lambda was inlined into, such as a std::thread's.
void own_code_label_functions(struct profile *profile);
// Fills `lines`.
void own_code_add_checksums(struct profile *profile);
