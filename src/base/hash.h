// FNV-1a. Result files keep it as the checksum of a source file, so it must not change.
#pragma once

#include <stdint.h>
#include <string.h>

static inline uint64_t hash_bytes(const void *bytes, size_t size) {
    uint64_t hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * 0x100000001b3;
    return hash;
}

static inline uint64_t hash_text(const char *text) {
    return hash_bytes(text, strlen(text));
}
