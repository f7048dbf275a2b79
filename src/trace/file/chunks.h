// The native format's outer layer: numbers and strings, in chunks that each carry a checksum. No
// item is divided between chunks.
#pragma once

#include "base/vector.h"
#include "trace/file/bytes.h"

struct chunk_writer {
    struct byte_writer *output;
    VECTOR(uint8_t) bytes;
    uint64_t checksum;
};

// Writes the file's header.
void chunk_writer_open(struct chunk_writer *writer, struct byte_writer *output);
void chunk_writer_flush(struct chunk_writer *writer);
void chunk_writer_close(struct chunk_writer *writer);
// Before each item: ends the chunk if it has grown large.
void chunk_start_item(struct chunk_writer *writer);
void chunk_put_string(struct chunk_writer *writer, const char *text);

// Seven bits a byte, lowest first.
static inline void chunk_put(struct chunk_writer *writer, uint64_t number) {
    for (; number >= 0x80; number >>= 7)
        vector_push(&writer->bytes, (uint8_t)(number | 0x80));
    vector_push(&writer->bytes, (uint8_t)number);
}

struct chunk_reader {
    struct byte_reader *input;
    uint8_t *bytes;
    const uint8_t *next, *end;
    uint64_t checksum;
    uint64_t start, following; // where this chunk and the next begin in the file
    bool damaged;              // something was out of range; reads then give 0
};

// Checks the file's header. Close the reader even if this fails.
bool chunk_reader_open(struct chunk_reader *reader, struct byte_reader *input, struct error *error);
bool chunk_reader_next(struct chunk_reader *reader, struct error *error);
void chunk_reader_close(struct chunk_reader *reader);
// Always false.
bool chunk_refuse(const struct chunk_reader *reader, struct error *error);
// The caller frees it.
char *chunk_get_string(struct chunk_reader *reader);

static inline uint64_t chunk_get(struct chunk_reader *reader) {
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64 && reader->next < reader->end; shift += 7) {
        uint8_t byte = *reader->next++;
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
    reader->damaged = true;
    return 0;
}

static inline uint32_t chunk_get_at_most(struct chunk_reader *reader, uint64_t most) {
    uint64_t number = chunk_get(reader);
    reader->damaged |= number > most;
    return reader->damaged ? 0 : (uint32_t)number;
}

// A number of things that follow, each of which takes a byte at least.
static inline uint32_t chunk_get_count(struct chunk_reader *reader) {
    uint32_t count = chunk_get_at_most(reader, UINT32_MAX);
    reader->damaged |= count > (size_t)(reader->end - reader->next);
    return reader->damaged ? 0 : count;
}
