#include "cli/terminal/progress.h"
#include "support/test.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

// What a terminal is sent when progress is shown and then cleared.
static void capture(char *sent, size_t size) {
    int master = posix_openpt(O_RDWR | O_NOCTTY);
    if (master < 0 || unlockpt(master) != 0)
        skip_because("there is no pseudo-terminal");
    int terminal = open(ptsname(master), O_WRONLY | O_NOCTTY), kept = dup(STDERR_FILENO);
    setenv("TERM", "xterm", 1);
    dup2(terminal, STDERR_FILENO);
    progress_show("too early");
    usleep(1100 * 1000);
    progress_show("halfway");
    progress_clear();
    dup2(kept, STDERR_FILENO);
    close(terminal);
    size_t length = 0;
    for (ssize_t got; (got = read(master, sent + length, size - 1 - length)) > 0;)
        length += (size_t)got;
    sent[length] = '\0';
    close(master);
    close(kept);
}

TEST(progress_leaves_a_prompt_and_its_cursor_alone) {
    char sent[256];
    capture(sent, sizeof sent);
    assert_null(strstr(sent, "too early"));
    assert_null(strpbrk(sent, "\r\n\b"));
    const char *text = strstr(sent, "halfway");
    assert_non_null(text);
    assert_memory_equal(sent, "\0337", 2); // saves the cursor
    assert_contains(text, "\0338\033[K");  // restores it, and erases only to its right
}
