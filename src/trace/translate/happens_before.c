#include "trace/translate/happens_before.h"

#include "trace/follow/syscalls.h"

#include <linux/futex.h>
#include <string.h>
#include <sys/syscall.h>

// From kernels that may be newer than our headers.
enum {
    LOCK_PI2 = 13
};

// Item 0 of both vectors is unused, and `by_address` holds a list's index plus one.
enum {
    NO_LIST = 1
};

static bool is_futex_wait(uint32_t operation) {
    operation &= (uint32_t)FUTEX_CMD_MASK;
    return operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET ||
           operation == FUTEX_WAIT_REQUEUE_PI || operation == FUTEX_LOCK_PI ||
           operation == LOCK_PI2 || operation == FUTEX_TRYLOCK_PI;
}

static struct sync_operation operation_of_call(const struct timestamp *before) {
    switch (before->eax) {
    case SYS_futex:
        return (struct sync_operation){before->address, !is_futex_wait(before->esi),
                                       is_futex_wait(before->esi)};
    case SYS_write:
    case SYS_writev:
    case SYS_sendto:
    case SYS_sendmsg:
    case SYS_sendmmsg:
    case SYS_connect:
    case SYS_shutdown:
    case SYS_close:
    case SYS_msgsnd:
    case SYS_mq_timedsend:
    case SYS_kill:
    case SYS_tgkill:
    case SYS_rt_sigqueueinfo:
    case SYS_rt_tgsigqueueinfo:
    case SYS_epoll_ctl:
        return (struct sync_operation){KERNEL_CHANNEL, .releases = true};
    case SYS_read:
    case SYS_readv:
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_recvmmsg:
    case SYS_accept:
    case SYS_accept4:
    case SYS_msgrcv:
    case SYS_mq_timedreceive:
    case SYS_rt_sigtimedwait:
    case SYS_poll:
    case SYS_ppoll:
    case SYS_select:
    case SYS_pselect6:
    case SYS_epoll_wait:
    case SYS_epoll_pwait:
    case SYSCALL_EPOLL_PWAIT2:
        return (struct sync_operation){KERNEL_CHANNEL, .acquires = true};
    case SYS_semop:
    case SYS_semtimedop:
    case SYS_flock:
    case SYS_fcntl:
        return (struct sync_operation){KERNEL_CHANNEL, true, true};
    default:
        return (struct sync_operation){0};
    }
}

struct sync_operation sync_operation_of(enum sync_kind kind, const struct timestamp *before) {
    return kind == SYNC_SYSTEM_CALL
               ? operation_of_call(before)
               : (struct sync_operation){before->address, kind != SYNC_LOAD, true};
}

static uint8_t *filter_entry(struct release_index *index, uint64_t address) {
    return &index->filter[(address >> 2 ^ address >> 14) % sizeof index->filter];
}

static void watch_address(struct release_index *index, uint64_t address) {
    *filter_entry(index, address) = true;
    map_set(&index->by_address, address, NO_LIST);
}

// Returns the time of the last one, or 0.
static uint64_t watch_acquires(struct release_index *index, const struct pending_records *thread) {
    uint64_t latest = 0, watched = UINT64_MAX;
    bool acquiring = thread->operation.acquires;
    if (acquiring)
        watch_address(index, thread->operation.address);
    struct ring_iterator at = ring_begin(thread->cache);
    while (at.end < thread->horizon && ring_next(&at)) {
        if (at.type->kind == RECORD_TIME_BEFORE) {
            struct timestamp stamp = ring_timestamp(&at);
            struct sync_operation operation = sync_operation_of(at.type->sync, &stamp);
            acquiring = operation.acquires;
            if (acquiring && operation.address != watched)
                watch_address(index, watched = operation.address);
        } else if (at.type->kind == RECORD_TIME_AFTER && acquiring) {
            latest = ring_timestamp(&at).time;
        }
    }
    return latest;
}

static void add_release(struct release_index *index, struct pending_records *thread,
                        uint64_t address, struct release release) {
    uint64_t entry = map_get(&index->by_address, address);
    if (!entry)
        return;
    struct release_list *list = &index->lists.items[entry - 1];
    uint32_t added = (uint32_t)index->releases.count;
    if (list->owner != thread) {
        vector_push(&index->lists,
                    (struct release_list){thread, added, added, (uint32_t)entry - 1});
        map_set(&index->by_address, address, index->lists.count);
    } else if (index->releases.items[list->last].time == release.time) {
        index->releases.items[list->last].position = release.position;
        return;
    } else {
        index->releases.items[list->last].next = added;
        list->last = added;
    }
    vector_push(&index->releases, release);
}

// A plain store has no timestamp of its own, and takes the one before it.
static void add_releases(struct release_index *index, struct pending_records *thread,
                         uint64_t until) {
    uint64_t time = thread->time;
    const struct scalar_store *stores = thread->cache->numbers.stores.items;
    size_t store_count = thread->cache->numbers.stores.count;
    for (struct ring_iterator at = ring_begin(thread->cache); time < until && ring_next(&at);) {
        const struct record_type *type = at.type;
        if (record_is_timestamp(type)) {
            struct timestamp stamp = ring_timestamp(&at);
            struct sync_operation operation = sync_operation_of(type->sync, &stamp);
            time = stamp.time;
            if (type->kind == RECORD_TIME_BEFORE && operation.releases)
                add_release(index, thread, operation.address, (struct release){time, at.end, 0});
        } else if (record_is_for_sink(type)) {
            size_t end = (size_t)type->first_store + type->store_count;
            for (size_t i = type->first_store; i < end && i < store_count; i++) {
                uint64_t address =
                    stores[i].offset + (stores[i].slot ? at.record[stores[i].slot] : 0);
                if (*filter_entry(index, address))
                    add_release(index, thread, address, (struct release){time, at.end, 0});
            }
        }
    }
}

void release_index_build(struct release_index *index, struct pending_records *const *threads,
                         size_t count) {
    map_free(&index->by_address);
    if (count < 2)
        return;
    memset(index->filter, 0, sizeof index->filter);
    index->releases.count = index->lists.count = 0;
    vector_reach(&index->releases, 0);
    vector_reach(&index->lists, 0);
    // A thread's releases matter until the last acquire by any other.
    uint64_t latest = 0, second_latest = 0;
    size_t latest_thread = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t time = watch_acquires(index, threads[i]);
        if (time > latest) {
            second_latest = latest;
            latest = time;
            latest_thread = i;
        } else if (time > second_latest) {
            second_latest = time;
        }
    }
    for (size_t i = 0; i < count; i++)
        add_releases(index, threads[i], i == latest_thread ? second_latest : latest);
}

struct pending_records *release_index_find(struct release_index *index,
                                           const struct pending_records *acquirer, uint64_t time,
                                           uint64_t *position) {
    const struct release *releases = index->releases.items;
    uint64_t entry = map_get(&index->by_address, acquirer->operation.address);
    for (uint32_t i = entry ? (uint32_t)entry - 1 : 0; i; i = index->lists.items[i].next) {
        struct release_list *list = &index->lists.items[i];
        if (list->owner == acquirer)
            continue;
        while (list->first && releases[list->first].position <= list->owner->cache->position)
            list->first = releases[list->first].next;
        *position = 0;
        for (uint32_t at = list->first; at && releases[at].time < time; at = releases[at].next)
            *position = releases[at].position;
        if (*position)
            return list->owner;
    }
    return NULL;
}

void release_index_free(struct release_index *index) {
    vector_free(&index->releases);
    vector_free(&index->lists);
    map_free(&index->by_address);
}
