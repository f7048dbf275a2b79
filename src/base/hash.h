// Hashes of bytes and of numbers.
#pragma once

#include <stdint.h>
#include <string.h>

// FNV-1a. Result files and traces keep it as a checksum, so it must not change.
static inline uint64_t hash_more(uint64_t hash, const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * 0x100000001b3;
    return hash;
}

static inline uint64_t hash_bytes(const void *bytes, size_t size) {
    return hash_more(0xcbf29ce484222325, bytes, size);
}

static inline uint64_t hash_text(const char *text) {
    return hash_bytes(text, strlen(text));
}

// Neighbouring numbers get neighbouring hashes, which spares the host's cache.
static inline uint64_t hash_near(uint64_t number) {
    return number + ((number >> 4) * 0x9e3779b97f4a7c15 >> 36);
}
