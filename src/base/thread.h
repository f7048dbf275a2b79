// Threads that work in the background.
#pragma once

#include <pthread.h>

// The thread blocks every signal, which leaves them all to the main one. Returns 0, or an errno.
int thread_start(pthread_t *thread, void *(*work)(void *), void *argument);
