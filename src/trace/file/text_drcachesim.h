// What only the text of drcachesim's view tool has:
//
//      47743       37770:     2765543 ifetch       5 byte(s) @ 0x404a7e 48 8b 5c 24 08   mov ...
//      47744       37770:     2765543 read         8 byte(s) @ 0x7fdf64e2adc8 by PC 0x404a7e
//
// Other versions have one number before the colon, and name a thread T2765543 or W0.T2765543.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Each of these gives the place after what it has read, or NULL.
const uint8_t *drcachesim_read_thread(const uint8_t *at, uint64_t *thread);
const uint8_t *drcachesim_read_unit(const uint8_t *at);
// What follows an address. A fetch leaves `instruction` alone. NULL too for a round of a `rep`,
// which is not fetched.
const uint8_t *drcachesim_read_origin(const uint8_t *at, bool is_fetch, uint64_t *instruction);

// Whether the line is one of the tool's that hold no reference: a marker, a prefetch, the rest of
// a long instruction's bytes, or the summary.
bool drcachesim_is_note(const uint8_t *line);
