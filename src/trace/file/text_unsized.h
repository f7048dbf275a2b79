// The text formats that give no sizes, so that each access is one byte: unsized, addresses and
// ramulator-cpu.
#pragma once

#include "trace/file/block_builder.h"
#include "trace/file/trace_format.h"

// Whether the line is one of this format. Its accesses go to the builder, unless that is NULL.
// `fault` is set only if more can be said of the line than that it is malformed.
bool unsized_read_line(const uint8_t *line, enum trace_format format, struct block_builder *builder,
                       const char **fault);
// Decimal, unless it starts with 0x or 0b. Gives the place after it, or NULL.
const uint8_t *unsized_read_number(const uint8_t *at, uint64_t *value);
