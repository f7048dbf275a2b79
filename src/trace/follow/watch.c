// The part of watch.h that keeps a shadow of each thread's stack.
#include "trace/follow/watch.h"
#include "trace/follow/allocators.h"
#include "trace/follow/callers.h"

#include <string.h>

enum frame_kind {
    FRAME_OF_CALL,
    FRAME_OF_REGION,
    FRAME_OF_ALLOCATOR,
    FRAME_OF_WRAPPER,
    FRAME_OF_HANDLER
};

// It ends when the stack pointer rises above `sp`.
struct shadow_frame {
    uint64_t sp;
    enum frame_kind kind;
    struct stream_site site;
};

struct frames {
    VECTOR(struct shadow_frame) stack;
    bool in_region;
    enum allocator allocator; // the outermost one that is running; those that it calls are ignored
    uint64_t arguments[3];
    struct block_origin origin;
    struct stream_event call_event; // reused, since clearing a new one would take half of the time
};

// A stack pointer this far below a handler's frame is on another stack.
static const uint64_t stack_distance = 1 << 20;

static struct frames *frames_of(struct thread *thread) {
    if (!thread->frames)
        thread->frames = memory_new(1, sizeof *thread->frames);
    return thread->frames;
}

static bool is_call(const struct thread *thread, enum frame_kind kind) {
    return thread->tracer->options->calls && (kind == FRAME_OF_CALL || kind == FRAME_OF_HANDLER);
}

// A struct assignment would use wide loads, which stall after the narrow stores that made the site.
static inline void copy_site(struct stream_site *to, const volatile struct stream_site *from) {
    to->address = from->address;
    to->offset = from->offset;
    to->module = from->module;
}

// A return has no site.
static inline void tell_call_event(struct thread *thread, enum stream_event_kind kind,
                                   const struct stream_site *site) {
    struct stream_event *event = &thread->frames->call_event;
    event->kind = kind;
    event->thread = thread->number;
    event->process = thread->process;
    copy_site(&event->site, site ? site : &(struct stream_site){0});
    thread->tracer->sink->event(thread->tracer->sink, event);
}

static inline void push(struct thread *thread, uint64_t sp, enum frame_kind kind,
                        const struct stream_site *site) {
    struct frames *frames = frames_of(thread);
    struct shadow_frame *frame = vector_push(&frames->stack, (struct shadow_frame){0});
    frame->sp = sp;
    frame->kind = kind;
    copy_site(&frame->site, site);
    if (is_call(thread, kind))
        tell_call_event(thread, STREAM_CALL, site);
    if (kind == FRAME_OF_REGION) {
        frames->in_region = thread->tracer->region_entered = true;
        thread_tell(thread, (struct stream_event){.kind = STREAM_REGION_ENTER});
    }
}

// `result` is NULL unless the frame ends by returning.
static void pop(struct thread *thread, const uint64_t *result) {
    struct frames *frames = thread->frames;
    const struct shadow_frame *frame = &vector_pop(&frames->stack);
    if (is_call(thread, frame->kind))
        tell_call_event(thread, STREAM_RETURN, NULL);
    if (frame->kind == FRAME_OF_REGION) {
        frames->in_region = false;
        thread_tell(thread, (struct stream_event){.kind = STREAM_REGION_LEAVE});
    } else if (frame->kind == FRAME_OF_ALLOCATOR) {
        if (result)
            allocator_returned(thread, frames->allocator, frames->arguments, *result,
                               &frames->origin);
        frames->allocator = ALLOCATOR_NONE;
    }
}

static void unwind(struct thread *thread, uint64_t sp, const uint64_t *result) {
    struct frames *frames = frames_of(thread);
    while (frames->stack.count && frames->stack.items[frames->stack.count - 1].sp < sp)
        pop(thread, result);
}

// A handler may run on a stack above the one that it interrupted, so that leaving it lowers the
// stack pointer. Ends the innermost handler's frames if that one lies at or above `lowest`.
static void leave_handler(struct thread *thread, uint64_t lowest) {
    struct frames *frames = frames_of(thread);
    size_t depth = frames->stack.count;
    while (depth && frames->stack.items[depth - 1].kind != FRAME_OF_HANDLER)
        depth--;
    if (depth && frames->stack.items[depth - 1].sp >= lowest) {
        while (frames->stack.count >= depth)
            pop(thread, NULL);
    }
}

bool watch_wants(const struct tracer *tracer, enum frame_change change) {
    const struct trace_options *options = tracer->options;
    if (change == FRAME_SAME)
        return false;
    return options->calls || (change != FRAME_CALL && (options->region || options->objects));
}

static const struct shadow_frame *innermost_wrapper(const struct frames *frames) {
    size_t count = frames->stack.count;
    // Only the call that it has made, and a region that this began, can lie above it.
    for (size_t i = count; i > 0 && i + 3 > count; i--) {
        if (frames->stack.items[i - 1].kind == FRAME_OF_WRAPPER)
            return &frames->stack.items[i - 1];
    }
    return NULL;
}

// The call that a function's blocks go by: its own, or if a wrapper made that, the wrapper's.
static struct stream_site allocating_site(struct thread *thread, uint64_t return_address) {
    const struct shadow_frame *wrapper = innermost_wrapper(thread->frames);
    const struct code_range *code = wrapper ? space_find_code(thread, return_address - 1) : NULL;
    return code && probes_is_in_wrapper(code, return_address - 1)
               ? wrapper->site
               : space_site(thread, return_address - 1);
}

void watch_enter(struct thread *thread, struct probe probe, const struct function_entry *entry) {
    struct frames *frames = frames_of(thread);
    if (probe.region && !frames->in_region)
        push(thread, entry->sp, FRAME_OF_REGION, &(struct stream_site){0});
    if (!probe.allocator || frames->allocator)
        return;
    if (probe.allocator == ALLOCATOR_FREE) {
        heap_block_freed(thread, entry->arguments[0]);
        return;
    }
    struct stream_site site = allocating_site(thread, entry->return_address);
    if (probe.allocator == ALLOCATOR_WRAPPER) {
        const struct shadow_frame *wrapper = innermost_wrapper(frames);
        if (!wrapper || wrapper->sp != entry->sp)
            push(thread, entry->sp, FRAME_OF_WRAPPER, &site);
        return;
    }
    frames->allocator = probe.allocator;
    frames->origin = (struct block_origin){
        site, callers_chain(thread, allocator_size(probe.allocator, entry->arguments))};
    memcpy(frames->arguments, entry->arguments, sizeof frames->arguments);
    push(thread, entry->sp, FRAME_OF_ALLOCATOR, &site);
}

void watch_frame(struct thread *thread, enum frame_change change, const struct stream_site *site,
                 uint64_t sp, uint64_t return_value) {
    if (change == FRAME_CALL) {
        unwind(thread, sp + 1, NULL);
        push(thread, sp, FRAME_OF_CALL, site);
    } else if (change == FRAME_RETURN) {
        unwind(thread, sp, &return_value);
    } else {
        leave_handler(thread, sp + stack_distance);
        unwind(thread, sp, NULL);
        if (thread->callers)
            callers_unwind(thread->callers, sp);
    }
}

// The frame outlasts the handler's own return, which only leads to the call of sigreturn.
void watch_handler_entered(struct thread *thread, uint64_t interrupted_pc, uint64_t sp) {
    if (!watch_wants(thread->tracer, FRAME_RETURN))
        return;
    struct stream_site site = space_site(thread, interrupted_pc);
    push(thread, sp + sizeof sp, FRAME_OF_HANDLER, &site);
}

void watch_handler_returned(struct thread *thread, uint64_t sp) {
    if (!thread->frames)
        return;
    leave_handler(thread, 0);
    unwind(thread, sp, NULL);
}

struct frame_bounds watch_frame_bounds(const struct thread *thread) {
    struct frame_bounds bounds = no_frames;
    if (thread->frames)
        vector_each (frame, &thread->frames->stack) {
            bounds.lowest = frame->sp < bounds.lowest ? frame->sp : bounds.lowest;
            bounds.highest = frame->sp > bounds.highest ? frame->sp : bounds.highest;
        }
    return bounds;
}

uint64_t watch_region_sp(const struct thread *thread) {
    if (thread->frames && thread->frames->in_region)
        vector_each (frame, &thread->frames->stack)
            if (frame->kind == FRAME_OF_REGION)
                return frame->sp;
    return 0;
}

void watch_forked(struct thread *child, const struct thread *parent) {
    callers_forked(child, parent);
    if (!parent->frames)
        return;
    vector_each (frame, &parent->frames->stack) {
        if (frame->kind != FRAME_OF_ALLOCATOR)
            push(child, frame->sp, frame->kind, &frame->site);
    }
}

void watch_forget_frames(struct thread *thread) {
    callers_forget(thread);
    if (!thread->frames)
        return;
    while (thread->frames->stack.count)
        pop(thread, NULL);
    vector_free(&thread->frames->stack);
    free(thread->frames);
    thread->frames = NULL;
}

void watch_mapped(struct thread *thread, uint64_t start, uint64_t length, bool from_file) {
    if (!thread->tracer->options->objects)
        return;
    if (!from_file) {
        if (frames_of(thread)->allocator == ALLOCATOR_MMAP)
            heap_block_made(thread, start, length, &thread->frames->origin);
        return;
    }
    mapping_list maps = maps_read(thread->tid);
    const struct mapping *mapping = maps_find(&maps, start);
    if (mapping)
        thread_tell(thread,
                    (struct stream_event){STREAM_OBJECT, .path = mapping->path, .start = start,
                                          .length = length, .object = OBJECT_FILE});
    maps_free(&maps);
}
