// One line on standard error that is redrawn during long work. It appears only on a terminal, only
// in the foreground, and only after the first second.
#pragma once

#include <stdbool.h>
#include <stdint.h>

void progress_show(const char *format, ...) __attribute__((format(printf, 1, 2)));
void progress_clear(void);

// Shows the instructions so far and their rate, or clears the line.
void progress_instructions(uint64_t instructions, bool done);
