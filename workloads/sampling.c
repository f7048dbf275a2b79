// Programs whose true profile is known, because each times itself. After about SECONDS, it prints
// the steps of work that it did, and then a line for each function with the seconds spent there.
#include "workload.h"

#include <fcntl.h>
#include <time.h>
#include <unistd.h>

#define INLINED static inline __attribute__((always_inline))

// Arithmetic that touches no memory. It is a macro so that its instructions are its user's own.
#define WORK(count)                                                                                \
    for (size_t left = (count), value = 1; left; left--) {                                         \
        value = value * 6364136223846793005 + 1;                                                   \
        __asm__ volatile("" : "+r"(value));                                                        \
    }

struct part {
    const char *name;
    double seconds;
};

static struct part parts[4];
static size_t steps;
static clockid_t clock_used = CLOCK_THREAD_CPUTIME_ID;
static double last_reading;

static double now(void) {
    struct timespec time;
    clock_gettime(clock_used, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

// Gives the time since the last call to one of the parts.
static void charge(int part, const char *name) {
    double reading = now();
    parts[part] = (struct part){name, parts[part].seconds + reading - last_reading};
    last_reading = reading;
}

// Starts the stopwatch, and gives the time at which to stop.
static double start(double seconds) {
    last_reading = now();
    return last_reading + seconds;
}

// Rounds differ in length, so that no sampling rate can fall in step with them.
static size_t about(size_t count) {
    return 1 + (size_t)random() % (2 * count);
}

KERNEL void largest(size_t round){WORK(round * 25)}

KERNEL void large(size_t round){WORK(round * 10)}

KERNEL void small(size_t round){WORK(round * 4)}

KERNEL void smallest(size_t round) {
    WORK(round)
}

// 62.5, 25, 10 and 2.5% of the work, in rounds of about 10 ms.
static void shares(double seconds) {
    for (double end = start(seconds); last_reading < end;) {
        size_t round = about(200000);
        largest(round);
        charge(0, "largest");
        large(round);
        charge(1, "large");
        small(round);
        charge(2, "small");
        smallest(round);
        charge(3, "smallest");
        steps += 40 * round;
    }
}

KERNEL void tick(double until) {
    while (now() < until)
        WORK(5000)
}

KERNEL void between_ticks(double until) {
    while (now() < until)
        WORK(5000)
}

// The first tenth of every millisecond goes to one function.
static void periodic(double seconds) {
    for (double end = start(seconds), cycle = last_reading; cycle < end; steps++) {
        tick(cycle + 0.0001);
        charge(0, "tick");
        cycle += 0.001;
        between_ticks(cycle);
        charge(1, "between_ticks");
    }
}

struct link {
    struct link *volatile next;
    char rest_of_line[56];
};

// One ring through all the links, in an order that few prefetchers follow.
static struct link *ring_of(size_t count) {
    struct link *links = allocate(count * sizeof *links);
    for (size_t i = 0, step = scattering_step(count); i < count; i++)
        links[i].next = &links[(i + step) % count];
    return links;
}

INLINED struct link *load(const struct link *link) {
    return link->next;
}

KERNEL struct link *chase(struct link *link, size_t count) {
    while (count--)
        link = load(link);
    return link;
}

// The loop is timed without its load too. What is missing from that time is the load's.
KERNEL void chase_nothing(size_t count) {
    while (count--)
        __asm__ volatile("");
}

static void skid(double seconds) {
    struct link *ring = ring_of(1 << 18), *link = ring;
    for (double end = start(seconds); last_reading < end; steps += 50000) {
        link = chase(link, 50000);
        charge(0, "load");
        chase_nothing(50000);
        charge(1, "chase");
    }
    parts[0].seconds -= parts[1].seconds;
    free(ring);
}

KERNEL void compute(size_t count) {
    WORK(count)
    steps += count;
}

// This one alone is timed by the clock on the wall.
static void sleeping(double seconds) {
    clock_used = CLOCK_MONOTONIC;
    for (double end = start(seconds); last_reading < end;) {
        compute(about(2000000));
        charge(0, "compute");
        usleep(8000);
        charge(1, "usleep");
    }
}

static void system_calls(double seconds) {
    static char buffer[1 << 20];
    int zeroes = open("/dev/zero", O_RDONLY);
    for (double end = start(seconds); last_reading < end;) {
        compute(about(1000000));
        charge(0, "compute");
        for (double until = 3 * parts[0].seconds; parts[1].seconds < until; charge(1, "read"))
            for (int i = 0; i < 4; i++)
                if (read(zeroes, buffer, sizeof buffer) < 0) {
                    perror("/dev/zero");
                    exit(1);
                }
    }
    close(zeroes);
}

INLINED void inner(size_t count){WORK(count)}

KERNEL void outer(size_t count) {
    inner(4 * count);
    charge(0, "inner");
    WORK(count)
    charge(1, "outer");
    steps += 5 * count;
}

static void inlining(double seconds) {
    for (double end = start(seconds); last_reading < end;)
        outer(about(500000));
}

static void steady(double seconds) {
    for (double end = start(seconds); last_reading < end; charge(0, "compute"))
        compute(100000);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(double seconds);
    } modes[] = {{"shares", shares},     {"periodic", periodic},         {"skid", skid},
                 {"sleeping", sleeping}, {"system-calls", system_calls}, {"inlining", inlining},
                 {"steady", steady}};
    srandom((unsigned)getpid());
    for (size_t i = 0; argc == 3 && i < sizeof modes / sizeof *modes; i++) {
        if (!chosen(argc, argv, modes[i].name))
            continue;
        modes[i].run(strtod(argv[2], NULL));
        printf("%zu\n", steps);
        for (int part = 0; part < 4 && parts[part].name; part++)
            printf("%s %.9f\n", parts[part].name, parts[part].seconds);
        return 0;
    }
    usage("sampling shares|periodic|skid|sleeping|system-calls|inlining|steady SECONDS");
}
