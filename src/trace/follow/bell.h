// What the supervisor sleeps on. Its own signal handlers ring it, and so does translated code.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

// To ring it: set `rung`, and then, if `sleeping` is set, wake the futex at `rung`.
struct bell {
    _Atomic uint32_t rung, sleeping;
};

// From now on the bell is this one, in shared memory; or with NULL, a private one.
void bell_place(struct bell *bell);
// Safe in a signal handler.
void bell_ring(void);
// Call it before looking for work, so that no ring is missed.
void bell_silence(void);
// False if it does not ring within that time.
bool bell_spin(double seconds);
void bell_sleep(double seconds);

void futex_wake(_Atomic uint32_t *word);
