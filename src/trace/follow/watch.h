// Follows a thread's stack frames, for the events that are produced on request: a region's entries
// and exits, calls and returns, and data objects. Both engines report to it in stream order.
#pragma once

#include "trace/follow/probes.h"
#include "trace/follow/space.h"

struct function_entry {
    uint64_t sp, return_address;
    uint64_t arguments[3];
};

enum frame_change {
    FRAME_SAME,
    FRAME_CALL,
    FRAME_RETURN,
    FRAME_SWITCH, // the stack pointer was loaded, as by longjmp or an exception
};

// Whether watch_frame needs to hear of this kind of instruction.
bool watch_wants(const struct tracer *tracer, enum frame_change change);

// Before a probed instruction runs. Hearing of it twice does no harm.
void watch_enter(struct thread *thread, struct probe probe, const struct function_entry *entry);
// After the instruction at `site` has retired. Only a call needs its site.
void watch_frame(struct thread *thread, enum frame_change change, const struct stream_site *site,
                 uint64_t sp, uint64_t return_value);
void watch_handler_entered(struct thread *thread, uint64_t interrupted_pc, uint64_t sp);
void watch_handler_returned(struct thread *thread, uint64_t sp);

// The least and the greatest stack pointer of the thread's frames.
struct frame_bounds {
    uint64_t lowest, highest;
};
static const struct frame_bounds no_frames = {INT64_MAX, 0};
struct frame_bounds watch_frame_bounds(const struct thread *thread);
// The stack pointer with which the thread entered the region, or 0 if it is outside.
uint64_t watch_region_sp(const struct thread *thread);

// A forked child goes on in its parent's frames.
void watch_forked(struct thread *child, const struct thread *parent);
// At an exec, and at the thread's end.
void watch_forget_frames(struct thread *thread);
void watch_mapped(struct thread *thread, uint64_t start, uint64_t length, bool from_file);
