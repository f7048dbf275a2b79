// Whether addresses that have no 0x are hex or decimal.
#pragma once

#include "trace/file/text_sample.h"

enum radix_verdict {
    RADIX_SAME, // it makes no difference
    RADIX_HEX,
    RADIX_DECIMAL,
    RADIX_BINARY,
    RADIX_OPEN,
    RADIX_MAYBE_BINARY,
    RADIX_MAYBE_NAMES, // such as A and B
};

struct radix_evidence {
    enum radix_verdict verdict;
    const struct numbered_line *line; // the first where it makes a difference
};

// The same format in the other radix, or TRACE_FORMAT_UNKNOWN.
enum trace_format radix_twin(enum trace_format format);
// The format must fit the sample.
struct radix_evidence radix_judge(const struct text_sample *sample, enum trace_format format);
