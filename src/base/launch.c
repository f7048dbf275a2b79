#include "base/launch.h"

#include "base/limit.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SPARE_DESCRIPTORS = 3
};

static void send_number(int channel, int number) {
    send(channel, &number, sizeof number, MSG_NOSIGNAL);
}

static bool receive_number(int channel, int *number) {
    return TEMP_FAILURE_RETRY(recv(channel, number, sizeof *number, MSG_WAITALL)) == sizeof *number;
}

static bool turn_randomisation_off(void) {
    int current = personality(0xffffffff);
    return current != -1 && personality((unsigned)current | ADDR_NO_RANDOMIZE) != -1;
}

// The C library's sigaction refuses the signals that it keeps for itself. A program can inherit
// those ignored too, and our first thread puts a handler on one.
struct kernel_action {
    void (*handler)(int);
    uint64_t flags, restorer, mask;
};

static bool ignored_at_start[NSIG];

__attribute__((constructor)) static void note_ignored_signals(void) {
    for (int number = 1; number < NSIG; number++) {
        struct kernel_action action = {.handler = SIG_DFL};
        syscall(SYS_rt_sigaction, number, NULL, &action, sizeof action.mask);
        ignored_at_start[number] = action.handler == SIG_IGN;
    }
}

bool child_ignores_signal(int number) {
    return ignored_at_start[number];
}

// This also keeps a handler of ours from swallowing a signal that comes before the exec.
static void restore_signal_actions(void) {
    for (int number = 1; number < NSIG; number++) {
        struct kernel_action action = {.handler = ignored_at_start[number] ? SIG_IGN : SIG_DFL};
        syscall(SYS_rt_sigaction, number, &action, NULL, sizeof action.mask);
    }
}

// Goes by way of copies, since one of the descriptors may be another's destination.
static bool install_stdio(const int *stdio) {
    int copies[3];
    for (int fd = 0; fd < 3; fd++) {
        bool in_the_way = stdio[fd] != fd && stdio[fd] < 3;
        if ((copies[fd] = in_the_way ? fcntl(stdio[fd], F_DUPFD_CLOEXEC, 3) : stdio[fd]) < 0)
            return false;
    }
    for (int fd = 0; fd < 3; fd++)
        if (stdio[fd] != fd && dup2(copies[fd], fd) < 0)
            return false;
    return true;
}

// SPEC_ALLOW keeps older kernels from turning on mitigations that would slow the program. Those
// before 4.17 do not know it.
static bool refuse_rseq(void) {
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_rseq, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    if (syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, &filter) ==
            0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0)
        return true;
    int cause = errno;
    bool is_refused_anyway = syscall(SYS_rseq, NULL, 0, 0, 0) != 0 && errno == ENOSYS;
    errno = cause;
    return is_refused_anyway;
}

void launch_limit_pages(const struct launch *launch) {
    enum {
        EXCEPT_ADVISED = 2 // from a kernel that may be newer than our headers
    };
    bool is_forbidden = prctl(PR_GET_THP_DISABLE, 0, 0, 0, 0) == 1; // by whoever started us
    if (launch->small_pages && !is_forbidden)
        prctl(PR_SET_THP_DISABLE, 1, launch->unless_advised ? EXCEPT_ADVISED : 0, 0, 0);
}

static _Noreturn void become_program(const struct launch *launch, int channel) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    restore_signal_actions();
    launch_limit_pages(launch);
    send_number(channel, launch->without_rseq && !refuse_rseq() ? errno : 0);
    send_number(channel, !turn_randomisation_off());
    int released;
    if (!receive_number(channel, &released))
        _exit(125);
    if (!launch->stdio || install_stdio(launch->stdio))
        execvp(launch->argv[0], launch->argv);
    send_number(channel, errno);
    _exit(127);
}

// Whoever attends to the child opens files in /proc and the program's own, and could not tell one
// that is missing from one that there was no descriptor for.
static bool open_channel(int ends[2]) {
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    int spare[SPARE_DESCRIPTORS], count = 0;
    while (count < SPARE_DESCRIPTORS && (spare[count] = fcntl(ends[0], F_DUPFD_CLOEXEC, 0)) >= 0)
        count++;
    for (int i = 0; i < count; i++)
        close(spare[i]);
    if (count == SPARE_DESCRIPTORS)
        return true;
    close(ends[0]);
    close(ends[1]);
    errno = EMFILE;
    return false;
}

bool child_start(struct child *child, const struct launch *launch, struct error *error) {
    int ends[2];
    if (!open_channel(ends))
        return error_set_errno(error, "cannot start '%s'", launch->argv[0]);
    pid_t pid = fork();
    if (pid == 0) {
        close(ends[0]);
        become_program(launch, ends[1]);
    }
    if (pid < 0) {
        error_format_errno(error, "cannot start '%s'", launch->argv[0]);
        close(ends[0]);
        close(ends[1]);
        return false;
    }
    close(ends[1]);
    int unfiltered = 0, randomised = 0;
    receive_number(ends[0], &unfiltered);
    receive_number(ends[0], &randomised);
    *child = (struct child){pid, launch->argv[0], ends[0], randomised};
    if (!unfiltered)
        return true;
    child_kill(child);
    child_close(child);
    return error_set(error,
                     "a seccomp filter was refused (%s), and without one a native run takes "
                     "another path through the C library than a traced one; 'cachecheck count' "
                     "needs none",
                     strerror(unfiltered));
}

void child_release(struct child *child) {
    send_number(child->channel, 1);
}

static void describe_missing(const char *name, struct error *error) {
    bool has_folder = strchr(name, '/');
    if (has_folder && access(name, F_OK) == 0) {
        error_format(error,
                     "cannot run '%s': the interpreter or loader that it names is missing; "
                     "check its '#!' line, and that it was built for this machine",
                     name);
        error->kind = ERROR_CANNOT_RUN;
        return;
    }
    if (has_folder)
        error_format(error, "cannot find the program '%s'; check the path, or build it", name);
    else if (access(name, X_OK) == 0)
        error_format(error,
                     "cannot find the program '%s' on PATH; for the one in this folder, "
                     "write './%s'",
                     name, name);
    else
        error_format(error, "cannot find the program '%s' on PATH; install it, or give its path",
                     name);
    error->kind = ERROR_NOT_FOUND;
}

bool child_check_exec(struct child *child, struct error *error) {
    int cause;
    if (!receive_number(child->channel, &cause))
        return true;
    if (cause == ENOENT || cause == ENOTDIR) {
        describe_missing(child->name, error);
        return false;
    }
    struct cause explained = limit_explain(cause);
    error_format(error, "cannot run '%s': %s%s", child->name, explained.text,
                 cause == EACCES ? "; it must be a file that you may execute (chmod +x)" : "");
    error->kind = explained.is_limit ? ERROR_LIMIT : ERROR_CANNOT_RUN;
    return false;
}

void child_kill(struct child *child) {
    kill(child->pid, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(child->pid, NULL, 0));
}

void child_close(struct child *child) {
    close(child->channel);
    child->channel = -1;
}

static bool is_program(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

char *launch_find_program(const char *name) {
    if (strchr(name, '/'))
        return is_program(name) ? string_copy(name) : NULL;
    char *folders = string_copy(getenv("PATH") ?: "/bin:/usr/bin"), *rest = folders, *found = NULL;
    for (const char *folder; !found && (folder = strsep(&rest, ":"));) {
        char *path = string_format("%s/%s", *folder ? folder : ".", name);
        if (is_program(path))
            found = path;
        else
            free(path);
    }
    free(folders);
    return found;
}

struct ending ending_from_wait(int wait_status) {
    if (WIFSIGNALED(wait_status))
        return (struct ending){128 + WTERMSIG(wait_status), WTERMSIG(wait_status)};
    return (struct ending){WEXITSTATUS(wait_status), 0};
}

bool ending_is_crash(struct ending ending) {
    int signal = ending.signal;
    return signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE || signal == SIGILL ||
           signal == SIGTRAP || signal == SIGABRT;
}
