// Finds the command that the first argument names, and runs it.
#include "base/library.h"
#include "base/limit.h"
#include "base/memory.h"
#include "base/version.h"
#include "cli/options/command.h"
#include "cli/signals.h"
#include "cli/terminal/message.h"
#include "counters/kernel/interrupt.h"

#include <errno.h>
#include <jansson.h>
#include <malloc.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

// The linker gathers every COMMAND between these two.
extern const struct command *const __start_commands[] __attribute__((weak));
extern const struct command *const __stop_commands[] __attribute__((weak));

const char *argp_program_version = "cachecheck " CACHECHECK_VERSION;

static size_t command_count(void) {
    return ((uintptr_t)__stop_commands - (uintptr_t)__start_commands) / sizeof *__start_commands;
}

static int by_rank(const void *left, const void *right) {
    const struct command *const *a = left, *const *b = right;
    return (*a)->rank - (*b)->rank;
}

static void print_overview(FILE *out) {
    const struct command **commands =
        memory_copy(__start_commands, command_count(), sizeof *commands);
    qsort(commands, command_count(), sizeof *commands, by_rank);
    fputs("Usage: cachecheck COMMAND [OPTION...] [-- PROGRAM [ARG...]]\n"
          "Simulates a program's caches exactly, measures it on the real machine, and says\n"
          "where the two diverge.\n\nCommands:\n",
          out);
    for (size_t i = 0; i < command_count(); i++)
        fprintf(out, "  %-10s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\nExample:\n  cachecheck run -- ./program\n\n"
          "'cachecheck COMMAND --help' has each command's options and examples.\n",
          out);
    free(commands);
}

static const struct command *find_command(const char *name) {
    for (size_t i = 0; i < command_count(); i++)
        if (strcmp(__start_commands[i]->name, name) == 0)
            return __start_commands[i];
    if (strchr(name, '/') || name[0] == '-')
        refuse("a command must come before '%s', as in: cachecheck run -- ./program", name);
    refuse("there is no command '%s'; 'cachecheck --help' lists them", name);
}

static bool is_either(const char *word, const char *one, const char *other) {
    return strcmp(word, one) == 0 || strcmp(word, other) == 0;
}

static int dispatch(int argc, char **argv) {
    if (argc < 2) {
        print_overview(stderr);
        return EXIT_OWN_ERROR;
    }
    if (is_either(argv[1], "--version", "-V")) {
        puts(argp_program_version);
        return 0;
    }
    bool help = is_either(argv[1], "--help", "-h") || is_either(argv[1], "help", "-?");
    if (help && argc == 2) {
        print_overview(stdout);
        return 0;
    }
    const struct command *command = find_command(argv[help ? 2 : 1]);
    if (help)
        return command->run(command, 2, (char *[]){argv[2], "--help", NULL});
    return command->run(command, argc - 1, argv + 1);
}

static void run_out_of_memory(void) {
    fprintf(stderr, "cachecheck: %s\n", limit_explain_as(ENOMEM, "out of memory").text);
    _exit(EXIT_OWN_ERROR);
}

static void lack_library(const char *reason) {
    struct cause cause = limit_explain_as(errno, reason);
    notice("cannot load a library that this command needs: %s", cause.text);
    _exit(EXIT_OWN_ERROR);
}

// jansson would otherwise leave out of a result what it has no room for.
static void *allocate_json(size_t size) {
    return memory_resize(NULL, size, 1);
}

static volatile sig_atomic_t pipe_closed;

static void note_failed_write(int number) {
    pipe_closed = number == SIGPIPE;
}

// A write to a closed pipe, or past the limit on file size, should fail and not kill.
static void survive(int number) {
    if (signal(number, note_failed_write) == SIG_IGN)
        signal(number, SIG_IGN);
}

static int status_after_flushing(int status) {
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    if (pipe_closed) // as after "| head", which needs no message
        return 128 + SIGPIPE;
    struct error error;
    error_format_errno(&error, "cannot write to standard output");
    return fail(&error);
}

// argp exits by itself after --help.
static void check_success(int status, void *unused __attribute__((unused))) {
    if (status == 0 && (status = status_after_flushing(0)))
        _exit(status);
}

// malloc would raise its threshold as large blocks are freed, and then keep each array that a
// growing vector leaves behind.
static void return_large_blocks(void) {
    mallopt(M_MMAP_THRESHOLD, 256 << 10);
    mallopt(M_TRIM_THRESHOLD, 4 << 20);
}

int main(int argc, char **argv) {
    return_large_blocks();
    memory_on_exhaustion(run_out_of_memory);
    library_on_failure(lack_library);
    json_set_alloc_funcs(allocate_json, free);
    signals_install();
    survive(SIGPIPE);
    survive(SIGXFSZ);
    on_exit(check_success, NULL);
    int status = status_after_flushing(dispatch(argc, argv));
    return interrupt_deferred() && status != EXIT_OWN_ERROR ? 128 + interrupt_deferred() : status;
}
