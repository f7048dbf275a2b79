// Says before a run what is wrong with the name given to --in, as far as the files tell.
#pragma once

// `region` may be NULL.
void warn_of_region(const char *region, char *const *argv);
