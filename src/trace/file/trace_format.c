#include "trace/file/trace_format.h"

#include "base/memory.h"
#include "base/text.h"

#include <string.h>

// A format, and the same with decimal addresses. The shape names the radix between its two parts.
#define IN_EITHER_RADIX(format, name, start, end)                                                  \
    [format] = {name, start "hex" end}, [format##_DECIMAL] = {name "-decimal", start "decima"      \
                                                                                     "l" end}
#define ONE_BYTE " address of one byte, with the rest ignored"

static const struct {
    const char *name, *shape;
} formats[TRACE_FORMAT_COUNT] = {
    [TRACE_FORMAT_NATIVE] = {"native"},
    [TRACE_FORMAT_LACKEY] = {"lackey", "I, L, S or M, a hex address, a comma and a decimal size"},
    [TRACE_FORMAT_XDIN] = {"xdin", "r, w, i, m, c or v, a hex address and a hex size"},
    IN_EITHER_RADIX(TRACE_FORMAT_DIN, "din", "a label from 0 to 5 and a ", " address"),
    IN_EITHER_RADIX(TRACE_FORMAT_SIZED, "sized", "a label such as r or w, a ",
                    " address and a decimal size, with the rest ignored"),
    IN_EITHER_RADIX(TRACE_FORMAT_UNSIZED, "unsized", "a label such as r or w and the ", ONE_BYTE),
    IN_EITHER_RADIX(TRACE_FORMAT_CORES, "cores", "a core, a label such as r or w and the ",
                    ONE_BYTE),
    IN_EITHER_RADIX(TRACE_FORMAT_NUMBERED, "numbered",
                    "a row number or a time, a label such as r or w and the ", ONE_BYTE),
    IN_EITHER_RADIX(TRACE_FORMAT_ADDRESS_FIRST, "address-first", "the ",
                    " address of one byte and a label such as R or W, with the rest ignored"),
    IN_EITHER_RADIX(TRACE_FORMAT_TABLE, "table", "the columns that the header row names, with a ",
                    " address"),
    [TRACE_FORMAT_TABLE_BINARY] = {"table-binary",
                                   "the columns that the header row names, with a binary address"},
    [TRACE_FORMAT_PINATRACE] = {"pinatrace", "an instruction's hex address, R or W, the hex "
                                             "address of its data, and maybe a decimal size"},
    [TRACE_FORMAT_ADDRESSES] = {"addresses",
                                "only addresses to load, in decimal or after 0x or 0b"},
    [TRACE_FORMAT_ADDRESSES_HEX] = {"addresses-hex", "only addresses to load, in hex"},
    [TRACE_FORMAT_ADDRESSES_BINARY] = {"addresses-binary", "only addresses to load, in binary"},
    [TRACE_FORMAT_RAMULATOR] =
        {"ramulator-cpu",
         "a count of instructions, a decimal address to read, and maybe one to write back"},
    [TRACE_FORMAT_DRCACHESIM] = {"drcachesim", "a record's number, a thread, and a marker or an "
                                               "access such as 'read 8 byte(s) @ 0x10 by PC 0x40'"},
    [TRACE_FORMAT_CHAMPSIM] = {"champsim", "an instruction's address, and those of up to four "
                                           "loads and two stores, each of one byte"},
};

bool trace_format_parse(const char *name, enum trace_format *format, struct error *error) {
    char names[512] = "", *end = names;
    for (*format = TRACE_FORMAT_NATIVE; *format < TRACE_FORMAT_COUNT; ++*format) {
        if (strcasecmp(name, formats[*format].name) == 0)
            return true;
        if (!trace_format_is_written(*format))
            end = stpcpy(stpcpy(end, end == names ? "" : ", "), formats[*format].name);
    }
    return error_set(error,
                     "no trace format is called '%s'; choose native, lackey, din or xdin, or for "
                     "reading also %s",
                     name, names);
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
    return string_format("The trace was read as %s, where a %s has %s.", formats[format].name,
                         trace_format_is_text(format) ? "line" : "record", formats[format].shape);
}
