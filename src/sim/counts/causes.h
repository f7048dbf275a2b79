// The parts of a result that say where misses come from: data objects, sharing and call stacks.
// A `site` here is an index for sim_result_site, and an `object` an index into `objects`.
#pragma once

#include "base/vector.h"
#include "sim/stream/stream.h"

// The first two objects stand for no STREAM_OBJECT, and only their names mean anything.
enum {
    SIM_OBJECT_UNKNOWN, // "[unknown]"
    SIM_OBJECT_CODE,    // "[code]": what fetches miss
    SIM_FIRST_OBJECT,
};

// One variable, all heap blocks from one call, all stacks, or all mappings of one file.
struct sim_object {
    enum object_kind kind;
    char *name;              // a variable's symbol as mangled, or a file's path; otherwise NULL
    uint32_t module;         // of a variable
    struct stream_site site; // of a heap block's call
    uint64_t size;           // of the largest block
    uint64_t blocks;
    // Those of a call's blocks that one chain led to are an object too, and a part of the whole.
    uint32_t chain; // an index into `chains`, or 0 in a whole
    uint32_t whole; // of a part
};

// Calls, from the innermost outwards.
typedef VECTOR(struct stream_site) sim_chain;

enum {
    SIM_MOST_SPANS = 16384 // beyond the first of each object
};

// Addresses that an object had at some time, in some process. A span includes the gaps between
// neighbouring blocks, and as much wider ones as it takes to keep to the limit.
struct sim_span {
    uint64_t start, end;
    uint32_t object;
};

// What an instruction wants of a line that it misses once more. These numbers are in users' files.
enum refetch {
    REFETCH_UNKNOWN,      // in a result that was saved without it
    REFETCH_NONE,         // too rare to tell
    REFETCH_SAME_BYTES,   // as in passes over one field of records
    REFETCH_OTHER_THREAD, // other bytes, but only in another thread
    REFETCH_OTHER_BYTES,  // as in a walk down columns
    REFETCH_KINDS,
};

// What one instruction did to one object. The figures besides `counts` concern l1d.
struct sim_data_row {
    uint32_t site, object;
    uint32_t counts; // for sim_result_counts

    // The commonest distance in bytes, at a miss, from the instruction's previous access, and at
    // least how many misses had it.
    int64_t stride;
    uint64_t stride_misses;
    uint64_t last_address; // that the instruction accessed, in any object
    uint64_t first_offset; // in the variable or block, of the access that began the row
    enum refetch refetch;  // from a sample of its lines
    bool huge_pages;       // most misses were in them; or with one size, where they were asked for
    // Of the lines that this row's misses fetched: their bytes, and how many of those any
    // instruction used before the line left.
    uint64_t fetched_bytes, used_bytes;
    // The object that most often evicted those lines, at least how often it did, and out of how
    // many evictions.
    uint32_t evictor;
    uint64_t evictor_count, evicted_count;
};

// A thread's use of a shared line, while its process had more than one thread.
struct sim_sharer {
    uint32_t thread;
    uint32_t site, object; // these three are of its busiest offset
    uint64_t object_offset;
    uint64_t touched, written; // a bit for each byte of the line, or each 64th of a longer one
    uint64_t accesses, stores;
};

// A thread's accesses that start in one sixteenth of a shared line: 4 bytes of 64.
struct sim_shared_offset {
    uint32_t sharer;
    uint32_t site, object;  // of a store, or of a load if there is none
    uint64_t object_offset; // of the first byte that it touched, within the variable or block
    uint64_t loads, stores;
    // A store can take the line from another thread once for each use that the other makes of it.
    // Of the stores that can, these are the ones that padding would relieve, and the rest. They do
    // not depend on how the threads were interleaved, but only on which were alive together.
    uint64_t false_stores, true_stores;
};

// An l1d line that several threads used often, at least one of them storing to it.
struct sim_shared_line {
    uint32_t process;
    uint64_t address;
    bool falsely; // its offsets have more false stores than true ones
    uint64_t accesses;
    uint64_t invalidations;                   // in the model's interleaving
    VECTOR(struct sim_sharer) sharers;        // by thread
    VECTOR(struct sim_shared_offset) offsets; // by sharer, then by address
};

// A call stack is a chain of frames. Frame 0 is the empty stack; a parent precedes its children.
struct sim_frame {
    uint32_t parent;
    struct stream_site call;
};

// Self counts of the function that holds `site`, when called through `frame`. The rows add up to
// the totals.
struct sim_stack_row {
    uint32_t frame, site;
    uint32_t counts; // for sim_result_counts
};
