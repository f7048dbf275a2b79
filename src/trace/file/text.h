// The text formats. Three of them can also be written: lackey, din and xdin.
#pragma once

#include "trace/file/bytes.h"
#include "trace/file/text_layout.h"

// Refuses a file that does not start as UTF-8 text does.
bool text_check(const struct byte_reader *input, struct error *error);
// Uses up the titles and the header row. Unless the format is given, it tells it from the lines in
// the buffer, and refuses to guess between two likely readings.
bool text_open(struct byte_reader *input, enum trace_format format, struct text_reading *reading,
               struct error *error);
// Addresses count words of so many bytes, unless `word` is 0.
bool text_play(struct byte_reader *input, const struct text_reading *reading, unsigned word,
               struct stream_sink *sink, struct error *error);

struct stream_sink *text_writer_new(struct byte_writer *output, enum trace_format format);
void text_writer_finish(struct stream_sink *sink);
void text_writer_delete(struct stream_sink *sink);
