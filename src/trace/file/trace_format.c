#include "trace/file/trace_format.h"

#include "base/memory.h"
#include "base/text.h"

#include <string.h>

static const struct {
    const char *name, *shape;
} formats[TRACE_FORMAT_COUNT] = {
    [TRACE_FORMAT_NATIVE] = {"native"},
    [TRACE_FORMAT_LACKEY] = {"lackey", "I, L, S or M, a hex address, a comma and a decimal size"},
    [TRACE_FORMAT_DIN] = {"din", "a label from 0 to 5 and a hex address"},
    [TRACE_FORMAT_XDIN] = {"xdin", "r, w, i, m, c or v, a hex address and a hex size"},
    [TRACE_FORMAT_UNSIZED] =
        {"unsized", "l, s, r or w and the hex address of one byte, with the rest ignored"},
    [TRACE_FORMAT_RAMULATOR] =
        {"ramulator-cpu",
         "a count of instructions, a decimal address to read, and maybe one to write back"},
    [TRACE_FORMAT_ADDRESSES] = {"addresses",
                                "only addresses to load, in decimal or after 0x or 0b"},
};

bool trace_format_parse(const char *name, enum trace_format *format, struct error *error) {
    for (*format = TRACE_FORMAT_NATIVE; *format < TRACE_FORMAT_COUNT; ++*format)
        if (strcasecmp(name, formats[*format].name) == 0)
            return true;
    return error_set(error,
                     "no trace format is called '%s'; choose native, lackey, din or xdin, or for "
                     "reading also unsized, ramulator-cpu or addresses",
                     name);
}

const char *trace_format_name(enum trace_format format) {
    return formats[format].name;
}

const char *trace_format_shape(enum trace_format format) {
    return formats[format].shape;
}

char *trace_format_notice(const char *name) {
    enum trace_format format;
    if (!name || !trace_format_parse(name, &format, &(struct error){0}) || !formats[format].shape)
        return NULL;
    return string_format("The trace was read as %s, where a line has %s.", formats[format].name,
                         formats[format].shape);
}
