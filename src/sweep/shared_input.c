#include "sweep/shared_input.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PIECE = 1 << 16,
};

static int temporary_file(void) {
    FILE *file = tmpfile();
    int descriptor = file ? fcntl(fileno(file), F_DUPFD_CLOEXEC, 0) : -1;
    if (file)
        fclose(file);
    return descriptor;
}

void shared_input_open(struct shared_input *input) {
    struct stat status = {0};
    fstat(STDIN_FILENO, &status);
    *input = (struct shared_input){.kept = -1};
    if (S_ISREG(status.st_mode)) {
        input->kept = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
        input->start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    } else if (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)) {
        input->kept = temporary_file();
        input->piped = true;
    }
}

void shared_input_close(struct shared_input *input) {
    if (input->kept >= 0)
        close(input->kept);
}

static int reopen(const struct shared_input *input) {
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", input->kept);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0)
        lseek(descriptor, input->start, SEEK_SET);
    return descriptor;
}

int shared_input_connect(const struct shared_input *input, struct feed *feed) {
    if (feed)
        *feed = (struct feed){.pipe = -1};
    if (!input->piped && input->kept < 0)
        return fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    if (!input->piped || !feed)
        return reopen(input);
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return -1;
    fcntl(feed->pipe = ends[1], F_SETFL, O_NONBLOCK);
    return ends[0];
}

static bool is_starved(const struct shared_input *input, const struct feed *feed) {
    return feed->pipe >= 0 && feed->sent == input->size && !input->ended;
}

struct pollfd feed_wants(const struct shared_input *input, const struct feed *feed) {
    return is_starved(input, feed) ? (struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}
                                   : (struct pollfd){.fd = feed->pipe, .events = POLLOUT};
}

// Another feed may have taken what was ready, so this looks again.
static bool read_more(struct shared_input *input) {
    char piece[PIECE];
    if (poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, 0) <= 0)
        return true;
    ssize_t got = read(STDIN_FILENO, piece, sizeof piece);
    if (got < 0)
        return errno == EINTR || errno == EAGAIN;
    input->ended = got == 0;
    if (pwrite(input->kept, piece, (size_t)got, input->size) != got)
        return false;
    input->size += got;
    return true;
}

bool feed_advance(struct shared_input *input, struct feed *feed) {
    if (is_starved(input, feed))
        return read_more(input);
    char piece[PIECE];
    ssize_t got = pread(input->kept, piece, sizeof piece, feed->sent);
    ssize_t sent = got > 0 ? write(feed->pipe, piece, (size_t)got) : 0;
    if (sent > 0)
        feed->sent += sent;
    else if (sent == 0 || (errno != EAGAIN && errno != EINTR))
        feed_close(feed);
    return got >= 0;
}

void feed_close(struct feed *feed) {
    if (feed->pipe >= 0)
        close(feed->pipe);
    feed->pipe = -1;
}
