// A thread moves the bytes, because a tracer would reap a helper process. Input that cannot be
// rewound is copied to a temporary file as the program takes it. A run first gets that record and
// then whatever else arrives, so nothing ever waits for input that the program does not want.
#include "base/replay.h"

#include "base/memory.h"
#include "base/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum kind {
    KIND_CLOSED,
    KIND_DEVICE,
    KIND_FILE,
    KIND_PIPE,
    KIND_SOCKET,
    KIND_TERMINAL,
};

enum {
    CHUNK = 1 << 16,
    PIPE_CAPACITY = 1 << 20,
    IDLE_MS = 200, // then a terminal is looked at again
};

struct channel {
    int original;
    enum kind kind;
    int ours; // our end of this run's stand-in, or -1
};

struct replay {
    struct channel channels[3];
    int given[3]; // to this run
    unsigned runs;
    off_t file_start, file_after_first_run;

    FILE *record;
    off_t recorded, fed;
    bool input_ended, feeding, piecemeal;
    int record_failure; // an errno

    pthread_t thread;
    int stop; // an eventfd, or -1 while no thread runs
};

static enum kind kind_of(int descriptor) {
    struct stat status;
    // One that closes on exec is a file of ours that took the number of a closed descriptor.
    if (fstat(descriptor, &status) != 0 || (descriptor < 3 && fcntl(descriptor, F_GETFD)))
        return KIND_CLOSED;
    if (isatty(descriptor))
        return KIND_TERMINAL;
    return S_ISREG(status.st_mode) || S_ISBLK(status.st_mode) ? KIND_FILE
           : S_ISFIFO(status.st_mode)                         ? KIND_PIPE
           : S_ISSOCK(status.st_mode)                         ? KIND_SOCKET
                                                              : KIND_DEVICE;
}

struct replay *replay_new(const int *stdio) {
    struct replay *replay = memory_new(1, sizeof *replay);
    for (int i = 0; i < 3; i++) {
        int original = stdio ? stdio[i] : i;
        replay->channels[i] = (struct channel){original, kind_of(original), -1};
    }
    replay->file_start = lseek(replay->channels[0].original, 0, SEEK_CUR);
    replay->stop = -1;
    return replay;
}

static FILE *open_temporary(void) {
    FILE *file = tmpfile();
    if (file)
        fcntl(fileno(file), F_SETFD, FD_CLOEXEC);
    return file;
}

static bool open_terminal(int original, int *ours, int *theirs) {
    struct termios modes = {0};
    struct winsize size = {0};
    tcgetattr(original, &modes);
    ioctl(original, TIOCGWINSZ, &size);
    // The real terminal has already echoed the input.
    modes.c_lflag = (modes.c_lflag | ICANON) & ~(tcflag_t)(ECHO | ECHONL);
    if (openpty(ours, theirs, NULL, &modes, &size) != 0)
        return false;
    fcntl(*ours, F_SETFD, FD_CLOEXEC);
    fcntl(*theirs, F_SETFD, FD_CLOEXEC);
    return true;
}

static bool open_pair(struct channel *channel, bool is_input, int *theirs) {
    int ends[2]; // the reader's and the writer's
    bool opened = channel->kind == KIND_TERMINAL
                      ? open_terminal(channel->original, &ends[is_input], &ends[!is_input])
                  : channel->kind == KIND_SOCKET
                      ? socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0
                      : pipe2(ends, O_CLOEXEC) == 0;
    if (!opened)
        return false;
    channel->ours = ends[is_input];
    *theirs = ends[!is_input];
    fcntl(channel->ours, F_SETFL, O_NONBLOCK);
    if (is_input)
        fcntl(channel->ours, F_SETPIPE_SZ, PIPE_CAPACITY);
    return true;
}

static bool open_input(struct replay *replay) {
    struct channel *input = &replay->channels[0];
    if (input->kind == KIND_FILE)
        lseek(input->original, replay->file_start, SEEK_SET);
    if (input->kind < KIND_PIPE)
        return true;
    if (!replay->record && !(replay->record = open_temporary()))
        return false;
    replay->fed = 0;
    replay->feeding = open_pair(input, true, &replay->given[0]);
    return replay->feeding;
}

static bool open_output(struct channel *output, int *theirs) {
    if (output->kind == KIND_CLOSED)
        return true;
    if (output->kind >= KIND_PIPE)
        return open_pair(output, false, theirs);
    FILE *file = output->kind == KIND_FILE ? open_temporary() : fopen("/dev/null", "we");
    if (!file)
        return false;
    *theirs = fcntl(fileno(file), F_DUPFD_CLOEXEC, 3);
    fclose(file);
    return *theirs >= 0;
}

static void close_ours(struct channel *channel) {
    if (channel->ours >= 0)
        close(channel->ours);
    channel->ours = -1;
}

// A job in the background would be stopped for reading its terminal.
static bool may_read(const struct channel *input) {
    pid_t foreground = input->kind == KIND_TERMINAL ? tcgetpgrp(input->original) : -1;
    return foreground < 0 || foreground == getpgrp();
}

static bool record_more(struct replay *replay) {
    struct pollfd source = {replay->channels[0].original, POLLIN, 0};
    if (!may_read(&replay->channels[0]) || poll(&source, 1, 0) <= 0)
        return false;
    char buffer[CHUNK];
    ssize_t count = read(source.fd, buffer, sizeof buffer);
    if (count < 0 && (errno == EAGAIN || errno == EINTR))
        return false;
    errno = ENOSPC; // a short write sets none
    if (count > 0 && write(fileno(replay->record), buffer, (size_t)count) != count)
        replay->record_failure = errno;
    if (count > 0 && !replay->record_failure)
        replay->recorded += count;
    else
        replay->input_ended = true;
    return true;
}

static bool feed_record(struct replay *replay) {
    char buffer[CHUNK];
    ssize_t count = pread(fileno(replay->record), buffer, sizeof buffer, replay->fed);
    if (count > 0)
        count = write(replay->channels[0].ours, buffer, (size_t)count);
    replay->fed += count > 0 ? count : 0;
    return count > 0;
}

static bool type_end_of_file(const struct channel *input) {
    struct termios modes;
    return tcgetattr(input->ours, &modes) == 0 && write(input->ours, &modes.c_cc[VEOF], 1) == 1;
}

static bool feed_end(struct replay *replay) {
    struct channel *input = &replay->channels[0];
    if (input->kind != KIND_TERMINAL)
        close_ours(input);
    else if (!type_end_of_file(input))
        return false;
    replay->feeding = false;
    return true;
}

// Does one step that needs no waiting, if there is one.
static bool feed(struct replay *replay) {
    if (!replay->feeding)
        return false;
    if (replay->fed < replay->recorded)
        return feed_record(replay);
    return replay->input_ended ? feed_end(replay) : record_more(replay);
}

static struct pollfd feeding_awaits(const struct replay *replay) {
    const struct channel *input = &replay->channels[0];
    if (replay->feeding && (replay->fed < replay->recorded || replay->input_ended))
        return (struct pollfd){input->ours, POLLOUT, 0};
    return (struct pollfd){replay->feeding && may_read(input) ? input->original : -1, POLLIN, 0};
}

static void *move_bytes(void *argument) {
    struct replay *replay = argument;
    for (;;) {
        struct pollfd awaited[] = {feeding_awaits(replay),
                                   {replay->channels[1].ours, POLLIN, 0},
                                   {replay->channels[2].ours, POLLIN, 0},
                                   {replay->stop, POLLIN, 0}};
        bool idle = poll(awaited, COUNT_OF(awaited), IDLE_MS) == 0;
        // A terminal does not stay at its end, and one typed early is lost to a line editor.
        if (idle && !replay->feeding && replay->channels[0].kind == KIND_TERMINAL)
            type_end_of_file(&replay->channels[0]);
        if (awaited[3].revents)
            return NULL;
        off_t fed = replay->fed;
        if (awaited[0].revents)
            feed(replay);
        replay->piecemeal |= replay->fed != fed && replay->channels[0].kind != KIND_TERMINAL;
        char discarded[CHUNK];
        for (int i = 1; i <= 2; i++)
            if (awaited[i].revents && read(awaited[i].fd, discarded, sizeof discarded) == 0)
                close_ours(&replay->channels[i]);
    }
}

static bool start_thread(struct replay *replay) {
    if ((replay->stop = eventfd(0, EFD_CLOEXEC)) < 0)
        return false;
    int failure = thread_start(&replay->thread, move_bytes, replay);
    if (failure) {
        close(replay->stop);
        replay->stop = -1;
        errno = failure;
    }
    return !failure;
}

static void close_stand_ins(struct replay *replay) {
    for (int i = 0; i < 3; i++) {
        close_ours(&replay->channels[i]);
        if (replay->given[i] != replay->channels[i].original)
            close(replay->given[i]);
    }
}

const int *replay_begin(struct replay *replay, struct error *error) {
    for (int i = 0; i < 3; i++)
        replay->given[i] = replay->channels[i].original;
    bool opened = open_input(replay);
    for (int i = 1; opened && replay->runs && i <= 2; i++)
        opened = open_output(&replay->channels[i], &replay->given[i]);
    // What is ready goes in before the program starts, so that every run reads the same pieces.
    while (opened && feed(replay))
        continue;
    if (opened && start_thread(replay))
        return replay->given;
    error_format_errno(error, "cannot prepare the program's input and output for a run");
    close_stand_ins(replay);
    return NULL;
}

bool replay_end(struct replay *replay, struct error *error) {
    eventfd_write(replay->stop, 1);
    pthread_join(replay->thread, NULL);
    close(replay->stop);
    replay->stop = -1;
    close_stand_ins(replay);
    const struct channel *input = &replay->channels[0];
    if (replay->runs++ == 0)
        replay->file_after_first_run = lseek(input->original, 0, SEEK_CUR);
    else if (input->kind == KIND_FILE)
        lseek(input->original, replay->file_after_first_run, SEEK_SET);
    errno = replay->record_failure;
    return !errno || error_set_errno(error, "cannot keep standard input in /tmp for the next run; "
                                            "redirect it from a file instead");
}

bool replay_input_was_piecemeal(const struct replay *replay) {
    return replay->piecemeal;
}

void replay_delete(struct replay *replay) {
    if (replay && replay->record)
        fclose(replay->record);
    free(replay);
}
