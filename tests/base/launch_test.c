// Each case runs in a child of the test, under a seccomp filter that plays a stricter kernel.
#include "base/launch.h"
#include "support/test.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum answer {
    STARTED,
    FILTER_BLAMED,
    FAILED_OTHERWISE,
    NO_SECCOMP,
};

static bool forbid(unsigned call) {
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | (call == SYS_rseq ? ENOSYS : EINVAL)),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
                 &(struct sock_fprog){COUNT_OF(steps), steps}) == 0;
}

static enum answer try_start(const unsigned *forbidden) {
    for (; *forbidden; forbidden++)
        if (!forbid(*forbidden))
            return NO_SECCOMP;
    struct child child;
    struct error error;
    struct launch launch = {.argv = (char *[]){"true", NULL}, .without_rseq = true};
    if (!child_start(&child, &launch, &error))
        return strstr(error.message, "seccomp filter") ? FILTER_BLAMED : FAILED_OTHERWISE;
    child_kill(&child);
    return STARTED;
}

static int start_without(const unsigned *calls) {
    pid_t pid = fork();
    if (pid == 0)
        _exit((int)try_start(calls));
    int status;
    assert_int_equal(waitpid(pid, &status, 0), pid);
    if (ending_from_wait(status).status == NO_SECCOMP)
        skip_because("seccomp filters cannot be installed here");
    return ending_from_wait(status).status;
}

TEST(a_filter_that_cannot_be_installed_is_an_error) {
    if (syscall(SYS_rseq, NULL, 0, 0, 0) != 0 && errno == ENOSYS)
        skip_because("this kernel has no rseq to refuse");
    assert_int_equal(start_without((unsigned[]){SYS_seccomp, SYS_prctl, 0}), FILTER_BLAMED);
}

TEST(an_old_kernel_takes_the_filter_through_prctl) {
    assert_int_equal(start_without((unsigned[]){SYS_seccomp, 0}), STARTED);
}

TEST(a_kernel_without_rseq_needs_no_filter) {
    assert_int_equal(start_without((unsigned[]){SYS_rseq, SYS_seccomp, SYS_prctl, 0}), STARTED);
}
