#include "trace/file/text_drcachesim.h"

#include "trace/file/text_token.h"

enum {
    LEAST_INDENT = 24 // of the rest of an instruction's bytes
};

INLINE const uint8_t *skip_gap(const uint8_t *at) {
    at = skip_range(at, ' ', ' ');
    return is_of(*at, CLASS_ALPHANUMERIC) ? at : read_any_separator(at, NULL) ?: at;
}

INLINE const uint8_t *read_text(const uint8_t *at, const char *text) {
    return at && memcmp(at, text, strlen(text)) == 0 ? at + strlen(text) : NULL;
}

// Two words with a separator between them.
INLINE const uint8_t *read_words(const uint8_t *at, const char *first, const char *second) {
    if (!(at = read_text(at, first)))
        return NULL;
    return read_text(at[0] == ' ' && at[1] == (uint8_t)*second ? at + 1 : skip_gap(at), second);
}

const uint8_t *drcachesim_read_thread(const uint8_t *at, uint64_t *thread) {
    if (!is_of(*at, CLASS_DIGIT))
        return NULL;
    if (*(at = skip_range(at, ' ', '9')) != ':' &&
        *(at = skip_range(skip_gap(at), '0', '9')) != ':')
        return NULL;
    at = skip_gap(at + 1);
    uint64_t workload = 0;
    if (*at == 'W' && !(at = read_text(read_count(at + 1, 10, &workload), ".")))
        return NULL;
    if ((at = read_few_digits(at + (*at == 'T'), 10, thread)))
        *thread += workload << 32;
    return at;
}

const uint8_t *drcachesim_read_unit(const uint8_t *at) {
    return read_words(at, "byte(s)", "@");
}

const uint8_t *drcachesim_read_origin(const uint8_t *at, bool is_fetch, uint64_t *instruction) {
    if (is_fetch)
        return read_text(at, "non-fetched") ? NULL : line_end(at);
    at = read_words(at, "by", "PC");
    return at && (at = read_separator(at, NULL)) ? read_hex(at, instruction) : NULL;
}

bool drcachesim_is_note(const uint8_t *line) {
    uint64_t number;
    const uint8_t *start = skip_blanks(line);
    if (read_text(start, "View tool results:") ||
        read_text(skip_blanks(skip_range(start, '0', '9')), ": total "))
        return true;
    const uint8_t *after = drcachesim_read_thread(start, &number) ?: line, *at = skip_gap(after);
    return *at == '<' || read_text(at, "pref") || read_text(at, "iflush") ||
           (at - after >= LEAST_INDENT && is_of(at[0], CLASS_HEX) && is_of(at[1], CLASS_HEX)) ||
           (read_text(at, "ifetch") && memmem(at, (size_t)(line_end(at) - at), "non-fetched", 11));
}
