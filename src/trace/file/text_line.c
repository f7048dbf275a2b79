#include "trace/file/text_line.h"

uint8_t *whole_lines_end(const struct byte_reader *input) {
    uint8_t *end = input->end;
    if (input->ended) {
        *end = '\n';
        return end;
    }
    if (end[-1] == '\r') // its '\n' may be yet to come
        end--;
    while (end > input->next && !is_line_end(end[-1]))
        end--;
    return end;
}

// Valgrind's own lines start with ==PID==, --PID-- or **PID**.
static bool is_valgrind_line(const uint8_t *at) {
    return (at[0] == '=' || at[0] == '-' || at[0] == '*') && at[1] == at[0];
}

// Lackey's superblocks start with SB, which courses write for the store of a byte. While the format
// is open, lackey's eight digits tell them apart.
static bool is_superblock(const uint8_t *at, const struct text_layout *layout) {
    if (memcmp(at, "SB ", 3) != 0 || layout->label_words)
        return false;
    uint64_t address;
    const uint8_t *end = read_digits(at + 3, 16, &address);
    return end && ends_line(end) && (layout->labels || end - (at + 3) >= 8);
}

// "#N/A" and "#REF!" stand where a formula has failed.
static bool is_spreadsheet_error(const uint8_t *at) {
    if (*at != '#')
        return false;
    const uint8_t *end = skip_range(at + 1, 'A', 'Z');
    return end > at + 1 && (*end == '/' || *end == '!' || *end == '?');
}

bool line_is_skipped(const uint8_t *line, const struct text_layout *layout) {
    const uint8_t *at = skip_empty_cells(line);
    while (layout->delimiter == ';' && *at == ';')
        at = skip_blanks(at + 1);
    if (layout->delimiter && is_spreadsheet_error(at))
        return false;
    return ends_line(at) || is_valgrind_line(at) || is_superblock(at, layout) ||
           (layout->is_list && ends_line(skip_list_marks(at))) ||
           (layout->fields[0] == FIELD_THREAD && drcachesim_is_note(line));
}

// Unless the number starts a cell, "16,384" may as well be two numbers.
const char *fault_of_digit_groups(const uint8_t *start, const uint8_t *end, bool is_cell) {
    const uint8_t *next = *end == ',' || *end == ' ' ? end + 1 : *end == 0xc2 ? end + 2 : NULL;
    uint64_t group;
    bool grouped = next && end - start <= 2 + is_cell && *start != '0' &&
                   (is_cell || *next == '0') && read_digits(start, 10, &group) == end &&
                   read_digits(next, 10, &group) == next + 3;
    return grouped ? "a number seems to have its digits in groups; write 1024, not 1,024" : NULL;
}
