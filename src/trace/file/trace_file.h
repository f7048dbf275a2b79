// Traces in files: a stream is saved by a sink, and later given to any other. docs/traces.md
// describes the formats.
#pragma once

#include "trace/file/trace_format.h"

#include <stdio.h>

struct trace_reader;

// "-" is standard input. Compressed files are unpacked on the way.
struct trace_reader *trace_reader_open(const char *path, enum trace_format format,
                                       struct error *error);
void trace_reader_close(struct trace_reader *reader);
// Before playing: the addresses count words of so many bytes. Only those of a text trace can.
bool trace_reader_count_words(struct trace_reader *reader, unsigned bytes, struct error *error);
enum trace_format trace_reader_format(const struct trace_reader *reader);
// Valid until the reader is closed.
const struct trace_origin *trace_reader_origin(const struct trace_reader *reader);
// Does what trace_program does, once. Calls and objects are passed on if the options ask for them
// and the trace has them. Asking for a region other than the recorded one is a failure.
bool trace_reader_play(struct trace_reader *reader, const struct trace_options *options,
                       struct stream_sink *sink, struct trace_outcome *outcome,
                       struct error *error);
// After playing: a module whose file is no longer the one that was traced, or NULL. Such modules
// are given to the sink under another path, so that their code is not misnamed.
const char *trace_reader_changed_module(const struct trace_reader *reader);

struct trace_writer;

// `name` is for messages, and its ending (.gz, .xz or .zst) chooses a compression.
struct trace_writer *trace_writer_new(FILE *file, const char *name, enum trace_format format,
                                      const struct trace_origin *origin, struct error *error);
struct stream_sink *trace_writer_sink(struct trace_writer *writer);
// Ends the trace, and reports any failure to write since the start. The file stays open.
bool trace_writer_finish(struct trace_writer *writer, const struct trace_outcome *outcome,
                         struct error *error);
void trace_writer_delete(struct trace_writer *writer);
