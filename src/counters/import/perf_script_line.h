// Splits one line of `perf script`. Any field may be absent, and the text does not say which are.
// Those that are there come in this order:
//
//   COMMAND PID/TID [CPU] TIME: PERIOD EVENT: PAYLOAD ADDRESS SOURCE|... WEIGHT IP SYMBOL (MODULE)
//
// With call stacks, the last three are on lines of their own, the innermost first.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

// A part of the line. It is empty if the field is absent.
struct field {
    const char *start;
    size_t length;
};

struct script_location {
    bool exists;
    uint64_t address;
    struct field symbol, module; // empty for "[unknown]" too
    bool has_offset;
    uint64_t offset; // in the symbol
    bool is_inlined;
};

struct script_heading {
    bool has_time;
    bool has_payload; // a tracepoint's, which may be any text
    struct field command, event;
    uint32_t process, thread; // the same, if the line has only one number
    uint64_t period;          // or 0
    const char *record;       // such as "PERF_RECORD_MMAP ...", if the line is no sample
    struct script_location code;
    bool code_may_be_data; // it is the line's only address, and stands where a data address would
    bool has_data;
    uint64_t data_address, data_source, weight; // perf's addr, data_src and weight, or 0
};

// False if the line has no time, event or code address. `heading` then has what else was found.
bool script_heading_split(const char *line, struct script_heading *heading);
bool script_frame_split(const char *line, struct script_location *frame);
// What -F +srcline puts below a location. `file` is empty if perf found no line.
bool script_source_split(const char *line, struct field *file, uint32_t *number, bool *is_inlined);

static inline bool field_is(struct field field, const char *text) {
    return field.length == strlen(text) && (!*text || memcmp(field.start, text, field.length) == 0);
}
