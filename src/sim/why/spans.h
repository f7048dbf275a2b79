// Notes every range of addresses that each object has had, in any process, in bounded room.
#pragma once

#include "sim/counts/result.h"

struct span_log *span_log_new(void);
void span_log_add(struct span_log *log, struct sim_span span);
// Lists the spans in the result, and frees the log.
void span_log_finish(struct span_log *log, struct sim_result *result);
