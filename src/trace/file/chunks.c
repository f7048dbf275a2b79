#include "trace/file/chunks.h"

#include "base/hash.h"
#include "trace/file/native.h"

#include <endian.h>
#include <string.h>

enum {
    USUAL_CHUNK = 1 << 16,
};

void chunk_writer_open(struct chunk_writer *writer, struct byte_writer *output) {
    *writer = (struct chunk_writer){.output = output, .checksum = NATIVE_VERSION};
    uint32_t version = htole32(NATIVE_VERSION);
    byte_writer_write(output, NATIVE_MAGIC, NATIVE_MAGIC_SIZE);
    byte_writer_write(output, &version, sizeof version);
}

void chunk_writer_flush(struct chunk_writer *writer) {
    writer->checksum = hash_more(writer->checksum, writer->bytes.items, writer->bytes.count);
    uint32_t size = htole32((uint32_t)writer->bytes.count);
    uint64_t checksum = htole64(writer->checksum);
    byte_writer_write(writer->output, &size, sizeof size);
    byte_writer_write(writer->output, writer->bytes.items, writer->bytes.count);
    byte_writer_write(writer->output, &checksum, sizeof checksum);
    writer->bytes.count = 0;
}

void chunk_writer_close(struct chunk_writer *writer) {
    vector_free(&writer->bytes);
}

void chunk_start_item(struct chunk_writer *writer) {
    if (writer->bytes.count >= USUAL_CHUNK)
        chunk_writer_flush(writer);
}

void chunk_put_string(struct chunk_writer *writer, const char *text) {
    chunk_put(writer, strlen(text));
    for (; *text; text++)
        vector_push(&writer->bytes, (uint8_t)*text);
}

bool chunk_reader_open(struct chunk_reader *reader, struct byte_reader *input,
                       struct error *error) {
    struct {
        char magic[NATIVE_MAGIC_SIZE];
        uint32_t version;
    } header;
    *reader = (struct chunk_reader){.input = input, .following = sizeof header};
    if (!byte_reader_take(input, &header, sizeof header, error))
        return false;
    if (memcmp(header.magic, NATIVE_MAGIC, NATIVE_MAGIC_SIZE) != 0)
        return error_set(error, "%s is not a native trace; leave out --trace-format", input->name);
    reader->checksum = le32toh(header.version);
    if (reader->checksum > NATIVE_VERSION)
        return error_set(error,
                         "%s is a version %u trace, and this cachecheck reads up to version %d; "
                         "use a newer one",
                         input->name, le32toh(header.version), NATIVE_VERSION);
    return true;
}

bool chunk_reader_next(struct chunk_reader *reader, struct error *error) {
    uint32_t size;
    uint64_t checksum;
    reader->start = reader->following;
    if (!byte_reader_take(reader->input, &size, sizeof size, error))
        return false;
    size = le32toh(size);
    if (size == 0 || size > NATIVE_MAX_CHUNK)
        return chunk_refuse(reader, error);
    reader->next = reader->bytes = memory_resize(reader->bytes, size, 1);
    reader->end = reader->next + size;
    reader->following += sizeof size + size + sizeof checksum;
    if (!byte_reader_take(reader->input, reader->bytes, size, error) ||
        !byte_reader_take(reader->input, &checksum, sizeof checksum, error))
        return false;
    reader->checksum = hash_more(reader->checksum, reader->bytes, size);
    return reader->checksum == le64toh(checksum) || chunk_refuse(reader, error);
}

void chunk_reader_close(struct chunk_reader *reader) {
    free(reader->bytes);
}

bool chunk_refuse(const struct chunk_reader *reader, struct error *error) {
    return error_set(error, "%s is damaged after byte %llu; copy or record it again",
                     reader->input->name, (unsigned long long)reader->start);
}

char *chunk_get_string(struct chunk_reader *reader) {
    uint32_t length = chunk_get_count(reader);
    char *text = memcpy(memory_new(length + 1, 1), reader->next, length);
    reader->next += length;
    return text;
}
