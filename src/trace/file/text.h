// The text formats. Those with sizes can also be written: lackey, din and xdin.
#pragma once

#include "trace/file/bytes.h"
#include "trace/file/trace_format.h"

// Refuses a file that does not start as UTF-8 text does.
bool text_check(const struct byte_reader *input, struct error *error);
// Tells the format from the lines in the buffer, without using them up. Refuses to guess between
// two likely readings.
bool text_detect(const struct byte_reader *input, enum trace_format *format, struct error *error);
bool text_play(struct byte_reader *input, enum trace_format format, struct stream_sink *sink,
               struct error *error);

struct stream_sink *text_writer_new(struct byte_writer *output, enum trace_format format);
void text_writer_finish(struct stream_sink *sink);
void text_writer_delete(struct stream_sink *sink);
