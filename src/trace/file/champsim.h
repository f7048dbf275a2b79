// ChampSim's traces: a record of 64 bytes for each instruction, with no header.
#pragma once

#include "sim/stream/stream.h"
#include "trace/file/bytes.h"

// Whether the buffer holds at least one record, and nothing that cannot be one.
bool champsim_detect(const struct byte_reader *input);
bool champsim_play(struct byte_reader *input, struct stream_sink *sink, struct error *error);
