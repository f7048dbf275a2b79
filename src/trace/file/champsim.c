#include "trace/file/champsim.h"

#include "trace/file/block_builder.h"

#include <endian.h>
#include <string.h>

// Little-endian. An address of 0 is an unused place.
struct champsim_record {
    uint64_t instruction;
    uint8_t is_branch, is_taken, registers[6];
    uint64_t stores[2], loads[4];
};
_Static_assert(sizeof(struct champsim_record) == 64, "it has no padding");

static bool read_record(const uint8_t *at, struct champsim_record *record) {
    memcpy(record, at, sizeof *record);
    return record->instruction && record->is_branch <= 1 && record->is_taken <= 1;
}

static bool holds_record(const struct byte_reader *input, const uint8_t *at) {
    return (size_t)(input->end - at) >= sizeof(struct champsim_record);
}

bool champsim_detect(const struct byte_reader *input) {
    struct champsim_record record;
    for (const uint8_t *at = input->next; holds_record(input, at); at += sizeof record)
        if (!read_record(at, &record))
            return false;
    return holds_record(input, input->next);
}

static void add_accesses(struct block_builder *builder, const uint64_t *addresses, size_t count,
                         enum access_kind kind) {
    for (size_t i = 0; i < count; i++)
        if (addresses[i])
            block_builder_access(builder, le64toh(addresses[i]), 1, kind);
}

static bool play_records(struct byte_reader *input, struct block_builder *builder,
                         struct error *error) {
    struct champsim_record record;
    for (unsigned long long number = 1;; number++, input->next += sizeof record) {
        if (!holds_record(input, input->next) && !byte_reader_fill(input, error))
            return false;
        if (input->next == input->end && number > 1)
            return true;
        if (!holds_record(input, input->next))
            return error_set(error, "%s is cut short in record %llu; copy or record it again",
                             input->name, number);
        if (!read_record(input->next, &record))
            return error_set(error, "%s: record %llu is not one of ChampSim's records of 64 bytes",
                             input->name, number);
        block_builder_fetch(builder, le64toh(record.instruction), 1);
        add_accesses(builder, record.loads, COUNT_OF(record.loads), ACCESS_LOAD);
        add_accesses(builder, record.stores, COUNT_OF(record.stores), ACCESS_STORE);
    }
}

bool champsim_play(struct byte_reader *input, struct stream_sink *sink, struct error *error) {
    struct block_builder builder;
    block_builder_open(&builder, sink, 1);
    bool played = play_records(input, &builder, error);
    block_builder_close(&builder);
    return played;
}
