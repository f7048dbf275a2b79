// Runs a sweep's jobs. The tracer takes over its process's signals and children, so jobs that run
// side by side each get a process. Measuring comes last, when the machine is quiet again.
#include "base/cpus.h"
#include "sweep/job.h"

#include "counters/kernel/interrupt.h"
#include "sweep/shared_input.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST_WORKERS = 64,
    PROGRESS_MILLISECONDS = 250,
};

struct worker {
    pid_t pid;
    size_t job;
    int lifeline; // a pipe that the worker holds open until it ends
    int input;    // held open here too, so that feeding it never raises SIGPIPE
    struct feed feed;
};

struct crew {
    struct sweep *sweep;
    struct shared_input input;
    struct worker workers[MOST_WORKERS];
    size_t count, done;
    unsigned threads; // for each worker
};

static _Noreturn void work(struct crew *crew, struct worker *worker) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    interrupt_release();
    feed_close(&worker->feed);
    for (size_t i = 0; i < crew->count; i++)
        feed_close(&crew->workers[i].feed);
    crew->sweep->progress = NULL;
    job_simulate(crew->sweep, worker->job, worker->input, crew->threads);
    _exit(0);
}

static void release(struct worker *worker) {
    feed_close(&worker->feed);
    close(worker->input);
    close(worker->lifeline);
}

static void start(struct crew *crew, size_t job) {
    struct worker worker = {.pid = -1, .job = job};
    int ends[2] = {-1, -1};
    worker.input = shared_input_connect(&crew->input, &worker.feed);
    if (worker.input >= 0 && pipe2(ends, O_CLOEXEC) == 0)
        worker.pid = fork();
    worker.lifeline = ends[0];
    if (worker.pid == 0)
        work(crew, &worker);
    if (worker.pid > 0) {
        crew->workers[crew->count++] = worker;
    } else {
        struct error error;
        error_format_errno(&error, "cannot start a process for it");
        job_fail(crew->sweep, job, &error);
        release(&worker);
    }
    close(ends[1]);
}

static void finish(struct crew *crew, struct worker *worker) {
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(worker->pid, &status, 0));
    if (!crew->sweep->jobs[worker->job].played && !interrupt_count()) {
        struct error error;
        error_format(&error, "the simulation ended early, with status %d",
                     ending_from_wait(status).status);
        job_fail(crew->sweep, worker->job, &error);
    }
    release(worker);
    *worker = crew->workers[--crew->count];
    crew->done++;
}

static void lose_input(struct crew *crew, struct worker *worker) {
    struct error error;
    error_format_errno(&error, "cannot keep standard input for every run");
    job_fail(crew->sweep, worker->job, &error);
    feed_close(&worker->feed);
    kill(worker->pid, SIGKILL);
}

static void attend(struct crew *crew) {
    struct pollfd waits[2 * MOST_WORKERS];
    for (size_t i = 0; i < crew->count; i++) {
        waits[2 * i] = (struct pollfd){.fd = crew->workers[i].lifeline, .events = POLLIN};
        waits[2 * i + 1] = feed_wants(&crew->input, &crew->workers[i].feed);
    }
    if (poll(waits, 2 * crew->count, PROGRESS_MILLISECONDS) <= 0)
        return;
    for (size_t i = crew->count; i--;) {
        struct worker *worker = &crew->workers[i];
        if (waits[2 * i].revents)
            finish(crew, worker);
        else if (waits[2 * i + 1].revents && !feed_advance(&crew->input, &worker->feed))
            lose_input(crew, worker);
    }
}

static void simulate_side_by_side(struct crew *crew) {
    struct sweep *sweep = crew->sweep;
    size_t cores = cpus_allowed(), most = cores < sweep->job_count ? cores : sweep->job_count;
    most = most < MOST_WORKERS ? most : MOST_WORKERS;
    crew->threads = (unsigned)(cores / most);
    interrupt_catch();
    for (size_t next = 0; crew->count || (next < sweep->job_count && !sweep->signal);) {
        if (crew->count < most && next < sweep->job_count && !sweep->signal)
            start(crew, next++);
        else
            attend(crew);
        if (interrupt_count() && !sweep->signal) {
            sweep->signal = interrupt_signal();
            for (size_t i = 0; i < crew->count; i++)
                kill(crew->workers[i].pid, SIGKILL);
        }
        if (sweep->progress)
            sweep->progress("simulating", crew->done, sweep->job_count, 0);
    }
    interrupt_release();
}

// A program that fails with some arguments and not with others has not done its work there. One
// that always exits in the same way is taken at its word.
static void fail_unfinished_jobs(struct sweep *sweep) {
    bool any_succeeded = false;
    for (size_t i = 0; i < sweep->job_count; i++)
        any_succeeded |= sweep->jobs[i].played && !sweep->jobs[i].outcome.ending.status;
    for (size_t i = 0; i < sweep->job_count; i++) {
        const struct sweep_job *job = &sweep->jobs[i];
        struct error error;
        if (!job->played)
            error_format(&error, "interrupted");
        else if (job->outcome.ending.signal && sweep->job_count > 1)
            error_format(&error, "the program was killed by signal %d (%s)",
                         job->outcome.ending.signal, strsignal(job->outcome.ending.signal));
        else if (job->outcome.ending.status && any_succeeded)
            error_format(&error, "the program exited with status %d", job->outcome.ending.status);
        else
            continue;
        job_fail(sweep, i, &error);
    }
}

void sweep_run(struct sweep *sweep) {
    struct crew crew = {.sweep = sweep};
    shared_input_open(&crew.input);
    if (sweep->job_count == 1 && !sweep->repeats) {
        job_simulate(sweep, 0, STDIN_FILENO, cpus_allowed());
        sweep->signal = sweep->jobs[0].outcome.interrupted_by;
    } else {
        simulate_side_by_side(&crew);
    }
    fail_unfinished_jobs(sweep);
    for (size_t job = 0; sweep->repeats && job < sweep->job_count && !sweep->signal; job++) {
        if (sweep->progress)
            sweep->progress("measuring", job, sweep->job_count, 0);
        int input = shared_input_connect(&crew.input, NULL);
        job_measure(sweep, job, input);
        close(input);
    }
    shared_input_close(&crew.input);
}
