// An event that children inherit cannot share one ring between CPUs, so there is one for each.
#include "counters/sampling/sampler.h"

#include "counters/events/counter.h"
#include "counters/events/load_sampling.h"
#include "counters/sampling/ring.h"
#include "counters/sampling/unwind_registers.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    LARGEST_RING = 4 << 20,
    ALL_RINGS = 64 << 20,
    WAKE_AT_BYTES = 32 << 10,
    STACK_COPY_BYTES = 8192,
    WITHOUT_SKID = 2, // the precision
};

struct timed_record {
    uint64_t time, arrival;
    struct perf_event_header *record;
};

struct sampler {
    struct perf_event_attr attr;
    struct sample_sink *sink;
    bool (*wanted)(void *context, pid_t thread);
    void *context;
    VECTOR(struct pollfd) descriptors;
    VECTOR(int) leaders;
    struct ring *rings;
    bool only_loads, only_user;
    VECTOR(struct timed_record) queue;
    uint64_t arrivals, latest_time, events_delivered;
    uint64_t user_samples, inexact_samples; // of those delivered
    struct sampler_totals totals;
};

static struct perf_event_attr sampling_attr(const struct sampling *sampling) {
    struct perf_event_attr attr = counter_attr_for_cores(&sampling->event);
    attr.disabled = attr.enable_on_exec = attr.inherit = 1;
    attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.task = attr.sample_id_all = 1;
    attr.watermark = 1;
    attr.wakeup_watermark = WAKE_AT_BYTES;
    attr.read_format = PERF_FORMAT_LOST;
    attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
    attr.mmap_data = sampling->data_addresses;
    attr.sample_period = sampling->period;
    if (sampling->frequency) {
        uint64_t limit = (uint64_t)perf_setting("perf_event_max_sample_rate", 1000);
        attr.freq = 1;
        attr.sample_freq = sampling->frequency < limit ? sampling->frequency : limit;
        // With a fixed period, asking for this would make software events sample every hit.
        attr.sample_type |= PERF_SAMPLE_PERIOD;
    }
    if (sampling->call_graph == CALL_GRAPH_FP) {
        attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
        attr.exclude_callchain_kernel = 1;
    } else if (sampling->call_graph == CALL_GRAPH_DWARF) {
        attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
        attr.sample_regs_user = unwind_register_mask();
        attr.sample_stack_user = STACK_COPY_BYTES;
    }
    // The timer would accept any precision, and has none.
    unsigned most = sampling->event.evidence == EVIDENCE_PMU ? perf_most_precision(&attr) : 0;
    if (attr.precise_ip > most)
        attr.precise_ip = most & 3;
    if (load_mechanism_of(&attr))
        load_sampling_adapt(load_mechanism_of(&attr), &attr);
    return attr;
}

// Gives up precision a step at a time, and PERF_FORMAT_LOST, which came with Linux 6.0.
// Without any precision, load latency would open and give neither addresses nor levels.
static int open_best(struct perf_event_attr *attr, pid_t process, int cpu, int group) {
    unsigned least = load_mechanism_of(attr) == MECHANISM_LATENCY;
    if (attr->precise_ip < least) {
        errno = EOPNOTSUPP;
        return -1;
    }
    for (struct perf_event_attr tried = *attr;;) {
        int descriptor = perf_open(tried, process, cpu, group);
        if (descriptor >= 0) {
            *attr = tried;
            return descriptor;
        }
        if (tried.precise_ip > least) {
            tried.precise_ip--;
        } else if (tried.read_format && errno == EINVAL) {
            tried = *attr;
            tried.read_format = 0;
        } else {
            return -1;
        }
    }
}

static int open_on_cpu(struct sampler *sampler, pid_t process, int cpu) {
    struct perf_event_attr leader;
    int group = -1;
    if (load_sampling_leader(&sampler->attr, &leader)) {
        if ((group = perf_open(leader, process, cpu, -1)) < 0)
            return -1;
        vector_push(&sampler->leaders, group);
    }
    return open_best(&sampler->attr, process, cpu, group);
}

// CPUs that are offline, or of a hybrid's other kind, refuse; the program does not run there.
static bool open_on_each_cpu(struct sampler *sampler, pid_t process, struct error *error) {
    int cause = ENODEV;
    for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_CONF) && cause != EMFILE; cpu++) {
        int descriptor = open_on_cpu(sampler, process, cpu);
        if (descriptor >= 0)
            vector_push(&sampler->descriptors, (struct pollfd){descriptor, POLLIN, 0});
        else if (errno != ENODEV && (cause == ENODEV || errno == EMFILE))
            cause = errno;
    }
    if (sampler->descriptors.count && cause != EMFILE)
        return true;
    char *reason = load_sampling_explain(&sampler->attr, cause);
    error_format(error, "%s", reason);
    free(reason);
    return false;
}

// The memory that a user may lock is shared by all rings, so they shrink together.
static bool map_rings(struct sampler *sampler, struct error *error) {
    size_t count = sampler->descriptors.count;
    for (size_t size = LARGEST_RING; size >= (size_t)getpagesize(); size /= 2) {
        size_t mapped = 0;
        while (size * count <= ALL_RINGS && mapped < count &&
               ring_map(&sampler->rings[mapped], sampler->descriptors.items[mapped].fd, size))
            mapped++;
        if (mapped == count)
            return true;
        while (mapped)
            ring_unmap(&sampler->rings[--mapped]);
    }
    return error_set(error, "cannot map a buffer for samples; raise 'ulimit -l' or "
                            "kernel.perf_event_mlock_kb");
}

static void sampler_free(struct sampler *sampler) {
    for (size_t i = 0; i < sampler->descriptors.count; i++) {
        ring_unmap(&sampler->rings[i]);
        close(sampler->descriptors.items[i].fd);
    }
    vector_each (leader, &sampler->leaders)
        close(*leader);
    vector_free(&sampler->leaders);
    vector_free(&sampler->descriptors);
    vector_free(&sampler->queue);
    free(sampler->rings);
    free(sampler);
}

struct sampler *sampler_open(const struct sampling *sampling, pid_t process,
                             struct sample_sink *sink, struct error *error) {
    if (sampling->call_graph == CALL_GRAPH_DWARF && !unwind_register_mask()) {
        error_format(error, "--call-graph dwarf needs x86-64 or AArch64; use --call-graph fp");
        return NULL;
    }
    struct sampler *sampler = memory_new(1, sizeof *sampler);
    sampler->attr = sampling_attr(sampling);
    sampler->sink = sink;
    sampler->only_loads = load_mechanism_of(&sampler->attr);
    sampler->only_user = sampling->event.attr.exclude_kernel && !sampler->attr.exclude_kernel;
    bool opened = open_on_each_cpu(sampler, process, error);
    sampler->rings = memory_new(sampler->descriptors.count, sizeof *sampler->rings);
    if (opened && map_rings(sampler, error))
        return sampler;
    sampler_free(sampler);
    return NULL;
}

bool sampler_check(const struct sampling *sampling, struct error *error) {
    struct rlimit limit = perf_allow_many_descriptors();
    struct sampler *sampler = sampler_open(sampling, 0, NULL, error);
    bool opened = sampler;
    if (opened)
        sampler_free(sampler);
    setrlimit(RLIMIT_NOFILE, &limit);
    return opened;
}

void sampler_filter(struct sampler *sampler, bool (*wanted)(void *context, pid_t thread),
                    void *context) {
    sampler->wanted = wanted;
    sampler->context = context;
}

struct pollfd *sampler_descriptors(struct sampler *sampler, size_t *count) {
    *count = sampler->descriptors.count;
    return sampler->descriptors.items;
}

// The layouts that sampling_attr asks for.
struct sample_record {
    struct perf_event_header header;
    uint64_t address;
    pid_t process, thread;
    uint64_t time, data_address;
    uint64_t optional[];
};

struct map_record {
    struct perf_event_header header;
    pid_t process, thread;
    uint64_t start, length, offset, file_identity[3];
    uint32_t protection, flags;
    char path[];
};

// Of a fork. That of an exec starts with the process too.
struct task_record {
    struct perf_event_header header;
    pid_t process, parent;
};

static void read_callers(const uint64_t *words, struct sample *sample) {
    size_t count = *words++;
    for (; count && *words >= PERF_CONTEXT_MAX; count--)
        words++;
    size_t itself = count && !sample->in_kernel;
    sample->caller_count = count - itself;
    sample->callers = words + itself;
}

static void read_user_state(const uint64_t *words, uint64_t mask, struct sample *sample) {
    if (*words++ != PERF_SAMPLE_REGS_ABI_64)
        return;
    sample->registers = words;
    words += __builtin_popcountll(mask);
    uint64_t room = *words++;
    sample->stack = (const char *)words;
    sample->stack_size = room ? words[room / sizeof *words] : 0;
}

// The weight and the source end the record. False if the operation is no load.
static bool read_load(const struct sample_record *record, struct sample *sample) {
    const uint64_t *end = (const uint64_t *)record + record->header.size / sizeof(uint64_t);
    sample->latency = (uint32_t)end[-2];
    sample->source = data_source_decode(end[-1]);
    return data_source_is_load(end[-1]);
}

static void deliver_sample(struct sampler *sampler, const struct sample_record *record) {
    const uint64_t *words = record->optional;
    struct sample sample = {
        .process = record->process,
        .thread = record->thread,
        .address = record->address,
        .data_address = record->data_address,
        .events = sampler->attr.freq ? *words++ : sampler->attr.sample_period,
        .in_kernel = (record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER,
    };
    if ((sampler->only_loads && !read_load(record, &sample)) ||
        (sampler->only_user && sample.in_kernel) ||
        (sampler->wanted && !sampler->wanted(sampler->context, record->thread))) {
        sampler->totals.filtered_out++;
        return;
    }
    sampler->events_delivered += sample.events;
    sampler->user_samples += !sample.in_kernel;
    sampler->inexact_samples +=
        !sample.in_kernel && !(record->header.misc & PERF_RECORD_MISC_EXACT_IP);
    if (sampler->attr.sample_type & PERF_SAMPLE_CALLCHAIN)
        read_callers(words, &sample);
    if (sampler->attr.sample_type & PERF_SAMPLE_REGS_USER)
        read_user_state(words, sampler->attr.sample_regs_user, &sample);
    sampler->sink->sample(sampler->sink, &sample);
}

static void deliver(struct sampler *sampler, const struct perf_event_header *record) {
    struct sample_sink *sink = sampler->sink;
    const struct map_record *map = (const void *)record;
    const struct task_record *task = (const void *)record;
    if (record->type == PERF_RECORD_SAMPLE)
        deliver_sample(sampler, (const void *)record);
    else if (record->type == PERF_RECORD_MMAP2)
        sink->map(sink, map->process,
                  &(struct sampled_mapping){map->start, map->length, map->offset, map->path,
                                            map->flags & MAP_SHARED});
    else if (record->type == PERF_RECORD_FORK && task->process != task->parent)
        sink->start(sink, task->process, task->parent);
    else if (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC)
        sink->start(sink, task->process, 0);
    else if (record->type == PERF_RECORD_LOST && !sampler->attr.read_format)
        sampler->totals.lost += ((const uint64_t *)(record + 1))[1];
    else if (record->type == PERF_RECORD_THROTTLE)
        sampler->totals.throttled++;
}

static uint64_t time_of(const struct perf_event_header *record) {
    if (record->type == PERF_RECORD_SAMPLE)
        return ((const struct sample_record *)record)->time;
    return ((const uint64_t *)record)[record->size / sizeof(uint64_t) - 1];
}

static int by_time(const void *first, const void *second) {
    const struct timed_record *a = first, *b = second;
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    return a->arrival < b->arrival ? -1 : 1;
}

void sampler_drain(struct sampler *sampler, bool everything) {
    uint64_t settled = everything ? UINT64_MAX : sampler->latest_time;
    for (size_t i = 0; i < sampler->descriptors.count; i++)
        for (struct perf_event_header *record; (record = ring_take(&sampler->rings[i]));)
            vector_push(&sampler->queue,
                        (struct timed_record){time_of(record), sampler->arrivals++, record});
    vector_sort(&sampler->queue, by_time);
    size_t kept = 0;
    vector_each (entry, &sampler->queue) {
        sampler->latest_time = entry->time;
        if (entry->time > settled) {
            sampler->queue.items[kept++] = *entry;
            continue;
        }
        deliver(sampler, entry->record);
        free(entry->record);
    }
    sampler->queue.count = kept;
}

// That the event opened proves nothing: each sample says whether its address is exact.
static unsigned achieved_precision(const struct sampler *sampler) {
    bool had_skid = sampler->inexact_samples > sampler->user_samples / 100;
    return sampler->attr.precise_ip >= WITHOUT_SKID && had_skid ? 0 : sampler->attr.precise_ip;
}

struct sampler_totals sampler_close(struct sampler *sampler) {
    sampler_drain(sampler, true);
    struct sampler_totals totals = sampler->totals;
    totals.precision = achieved_precision(sampler);
    vector_each (descriptor, &sampler->descriptors) {
        uint64_t counted_and_lost[2] = {0};
        if (read(descriptor->fd, counted_and_lost, sizeof counted_and_lost) > 0) {
            totals.events += counted_and_lost[0];
            totals.lost += counted_and_lost[1];
        }
    }
    if (sampler->wanted || sampler->only_loads)
        totals.events = sampler->events_delivered;
    sampler_free(sampler);
    return totals;
}
