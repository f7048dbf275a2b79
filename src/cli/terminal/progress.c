#include "cli/terminal/progress.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/terminal/message.h"

#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#define ERASE_REST "\033[K"
#define SAVE_CURSOR "\0337"
#define RESTORE_CURSOR "\0338"
#define MOVE_RIGHT "\033[%zuC"
#define UNWRAPPED(text) "\033[?7l" text "\033[?7h"

static const double quiet_seconds = 1;

static double first_call; // since the line was last cleared, or 0
static bool shown;

static bool has_terminal(void) {
    const char *kind = getenv("TERM");
    pid_t foreground = tcgetpgrp(STDERR_FILENO); // fails on a terminal that does not control us
    return isatty(STDERR_FILENO) && (foreground <= 0 || foreground == getpgrp()) &&
           !(kind && strcmp(kind, "dumb") == 0);
}

void progress_show(const char *format, ...) {
    if (first_call == 0)
        first_call = clock_seconds();
    if (clock_seconds() - first_call < quiet_seconds || !has_terminal())
        return;
    char line[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    char *fitted = text_fit(line, TEXT_COLUMNS - 2);
    // The program shares the terminal. Whatever it has written to this line, such as a prompt, is
    // left of the cursor, and what it writes next goes there too.
    fprintf(stderr, SAVE_CURSOR ERASE_REST MOVE_RIGHT UNWRAPPED("%s") RESTORE_CURSOR,
            TEXT_COLUMNS - 1 - text_width(fitted), fitted);
    free(fitted);
    shown = true;
}

void progress_clear(void) {
    if (shown)
        fputs(ERASE_REST, stderr);
    shown = false;
    first_call = 0;
}

void progress_instructions(uint64_t instructions, bool done) {
    static uint64_t at_first_call, at_last_call;
    // A program that has stopped may be waiting at a prompt.
    bool idle = instructions == at_last_call;
    at_last_call = instructions;
    if (done || idle) {
        progress_clear();
        return;
    }
    if (first_call == 0)
        at_first_call = instructions;
    double rate = (double)(instructions - at_first_call) / (clock_seconds() - first_call);
    progress_show("%s instructions, %.*f million a second", text_count(instructions).text,
                  rate < 1e7 ? 2 : 0, rate / 1e6);
}
