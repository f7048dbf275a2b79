// The added code of a *counting* translation, which records no address and so leaves the caches
// almost as a native run does. r11 is then a countdown of loads, and the load at which it reaches
// zero is timed.
//
// Each block is written twice. The ordinary copy subtracts its loads before each exit. Once fewer
// than 64 are to go, its entry turns to the *sampling copy*, which tests before each load. Sampling
// copies lead straight to each other: by way of an ordinary entry, a wrongly predicted branch
// would make the load before it could be timed.
#pragma once

#include "trace/translate/recording.h"
#include "trace/translate/routine_entries.h"

// What a sample leaves in the ring.
struct timed_load_record {
    uint64_t header; // SAMPLE_RECORD
    uint64_t pc, address;
    struct load_clock clock;
    struct sampling_state state;
};

enum {
    SAMPLE_WORDS = sizeof(struct timed_load_record) / 8
};

// Where the entry of the next block will be, if it is written at `offset`.
uint32_t counting_entry(uint32_t offset);
// The entries of the two copies.
void put_counting_entry(struct assembler *as, const struct plan *plan, uint32_t sampling_copy);
void put_sampling_entry(struct assembler *as, uint32_t entry);

// Subtracts loads that have been made.
void put_countdown(struct assembler *as, struct reserved_registers reserved, unsigned loads);
// Before a load of a sampling copy. The jump is taken if that load is to be timed, and must land
// on put_sample_call's code.
uint32_t put_sample_test(struct assembler *as, struct reserved_registers reserved,
                         const struct operand *load);
void put_sample_call(struct assembler *as, const struct routines *routines,
                     struct reserved_registers reserved, const struct operand *load);
// Returns its entry.
uint32_t put_sample_routine(struct assembler *as, const struct routines *routines);

// A block that may write a record begins with this.
void put_room_test(struct assembler *as, const struct routines *routines);

// Marking every return would stream records through the caches. So only those are marked whose
// stack pointer has the low bits of one with which the region was entered.
void put_region_entry(struct assembler *as);
void counting_note_region(struct control *control, uint64_t sp);
// After a return, with rcx spilled. The short jump is taken if it needs no mark.
uint32_t put_region_test(struct assembler *as);

void counting_set_period(struct control *control, uint32_t period);
uint32_t counting_period(struct sampling_state state);
// For a new cache.
void counting_start(struct control *control, uint32_t period, uint64_t seed);
