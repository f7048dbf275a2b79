#include "counters/import/perf_script_line.h"

#include <ctype.h>
#include <stdlib.h>

enum {
    ADDRESS_COLUMNS = 16, // perf pads to these widths
    PERIOD_COLUMNS = 10,
    MOST_LEADING_WORDS = 20, // up to the event; a command has at most 15 bytes
    SHORTEST_DATA_ADDRESS = 6,
};

static const char digits[] = "0123456789", hex_digits[] = "0123456789abcdefABCDEF";

struct word {
    const char *start, *end;
    size_t columns; // with the spaces before it
};

static bool is_space(char letter) {
    return letter == ' ' || letter == '\t';
}

// An empty word at the end of the line.
static struct word word_at(const char *from) {
    struct word word = {from, NULL, 0};
    while (is_space(*word.start))
        word.start++;
    for (word.end = word.start; *word.end && !is_space(*word.end);)
        word.end++;
    word.columns = (size_t)(word.end - from);
    return word;
}

static size_t length_of(struct word word) {
    return (size_t)(word.end - word.start);
}

static struct field trimmed(const char *start, const char *end) {
    while (start < end && is_space(*start))
        start++;
    while (end > start && is_space(end[-1]))
        end--;
    return (struct field){start, end > start ? (size_t)(end - start) : 0};
}

static bool word_is(struct word word, const char *text) {
    return field_is((struct field){word.start, length_of(word)}, text);
}

static bool consists_of(struct word word, const char *letters) {
    return length_of(word) && strspn(word.start, letters) >= length_of(word);
}

static bool is_hex(struct word word) {
    word.start += length_of(word) > 2 && word.start[0] == '0' && word.start[1] == 'x' ? 2 : 0;
    const char *at = word.start;
    while (isxdigit((unsigned char)*at))
        at++;
    return at == word.end && at > word.start && length_of(word) <= ADDRESS_COLUMNS;
}

static bool is_padded_address(struct word word) {
    return word.columns >= ADDRESS_COLUMNS && is_hex(word);
}

// A symbol such as "add" is hexadecimal too.
static bool is_number(struct word word) {
    return is_hex(word) && (isdigit((unsigned char)*word.start) || length_of(word) >= 8 ||
                            word.columns >= ADDRESS_COLUMNS);
}

static bool is_time(struct word word, size_t fewest_decimals) {
    if (!isdigit((unsigned char)*word.start) || word.end[-1] != ':')
        return false;
    const char *point = word.start + strspn(word.start, digits);
    size_t decimals = *point == '.' || *point == ',' ? strspn(point + 1, digits) : 0;
    return decimals >= fewest_decimals && point + decimals + 2 == word.end;
}

static bool is_cpu(struct word word) {
    return *word.start == '[' && word.end[-1] == ']' && consists_of(word, "[]-0123456789");
}

static bool is_thread(struct word word) {
    return consists_of(word, "-/0123456789") && isdigit((unsigned char)word.end[-1]);
}

// These follow the location.
static bool is_trailer(struct word word) {
    return word_is(word, "ilen:") || word_is(word, "insn:") || word_is(word, "IPC:") ||
           strncmp(word.start, "ABI:", 4) == 0;
}

static bool is_event(struct word word) {
    return length_of(word) > 1 && word.end[-1] == ':' && !is_trailer(word);
}

static bool is_record(struct word word) {
    return strncmp(word.start, "PERF_RECORD_", 12) == 0;
}

// "sched:sched_switch", but not "cycles:u" or "mem:0x404040:w".
static bool is_tracepoint(struct field event) {
    const char *colon = event.length ? memchr(event.start, ':', event.length) : NULL;
    if (!colon || memchr(event.start, '/', event.length) || isdigit((unsigned char)colon[1]))
        return false;
    return colon[1 + strspn(colon + 1, "ukhpPGHISDWebR")] != ':';
}

// Where the last "(MODULE)" opens, or NULL. A symbol and a path may both hold parentheses.
static const char *find_module(const char *text) {
    const char *found = NULL, *last = NULL;
    for (const char *at = text; (at = strchr(at, '(')); at++) {
        if (at == text || !is_space(at[-1]))
            continue;
        last = at;
        if (at[1] == '/' || at[1] == '[' || strncmp(at + 1, "inlined)", 8) == 0)
            found = at;
    }
    if (!last || (found && !memchr(found, ')', (size_t)(last - found))) ||
        strcmp(last + 1 + strcspn(last + 1, " ,()*&"), ")") != 0)
        return found;
    return found && !strstr(found, ") ") ? found : last; // a bare name, such as "(vmlinux)"
}

static struct field module_at(const char *open) {
    const char *close = open;
    for (int depth = 0; *close && (depth += (*close == '(') - (*close == ')')) > 0;)
        close++;
    if (!*close || (close[1] && !is_space(close[1])))
        close = strrchr(open, ')') ?: strchr(open, '\0');
    struct field module = trimmed(open + 1, close);
    static const char deleted[] = " (deleted)";
    size_t extra = sizeof deleted - 1;
    if (module.length > extra && !memcmp(module.start + module.length - extra, deleted, extra))
        module.length -= extra;
    return module;
}

// The symbol reaches from the address to `end`, where the module opens if there is one.
static struct script_location locate(struct word address, const char *end) {
    struct script_location location = {.exists = true,
                                       .address = strtoull(address.start, NULL, 16),
                                       .symbol = trimmed(address.end, end)};
    struct field *symbol = &location.symbol;
    const char *plus = symbol->length ? memrchr(symbol->start, '+', symbol->length) : NULL;
    if (plus && plus[1] == '0' && plus[2] == 'x' &&
        plus + 3 + strspn(plus + 3, hex_digits) == symbol->start + symbol->length) {
        location.has_offset = true;
        location.offset = strtoull(plus + 1, NULL, 16);
        symbol->length = (size_t)(plus - symbol->start);
    }
    if (*end == '(')
        location.module = module_at(end);
    location.is_inlined = field_is(location.module, "inlined");
    if (location.is_inlined || field_is(location.module, "[unknown]"))
        location.module.length = 0;
    if (field_is(*symbol, "[unknown]"))
        symbol->length = 0;
    location.has_offset &= symbol->length > 0;
    return location;
}

bool script_frame_split(const char *line, struct script_location *frame) {
    struct word address = word_at(line);
    if (!is_hex(address))
        return false;
    *frame = locate(address, find_module(address.end) ?: strchr(line, '\0'));
    return true;
}

// Without a module to end it, a symbol ends where the next field starts.
static const char *end_of_symbol(struct word address, const char *end) {
    for (struct word word = word_at(address.end); word.start < end; word = word_at(word.end))
        if (is_trailer(word) || (word.columns > length_of(word) + 1 && is_number(word)))
            return word.start;
    return end;
}

// The code address is the last of a run of numbers. A later one wins if perf padded it, or if a
// data address's module came between.
static struct word find_code_address(const char *from, const char *end, bool only_padded) {
    struct word found = {0}, before = {0};
    bool open = !only_padded;
    for (struct word word = word_at(from); word.start < end && !is_trailer(word);
         before = word, word = word_at(word.end)) {
        bool ends_line = !*word_at(word.end).start;
        if (found.start && before.start == found.start
                ? is_number(word)
                : (open && is_number(word)) ||
                      (is_padded_address(word) && (!found.start || !ends_line))) {
            found = word;
            open = false;
        } else if (word.end[-1] == ')' && (word.start[0] == '(') && !only_padded) {
            open = word.start[1] == '/' || word.start[1] == '[';
        }
    }
    return found;
}

// Gives where the decoded text of the data source ends, or `from` if there is none.
static const char *take_data_source(const char *from, struct word *source) {
    const char *snoop = strstr(from, "|SNP "), *lock = snoop ? strstr(snoop, "|LCK ") : NULL;
    if (!lock)
        return from;
    for (struct word word = word_at(from); word.end < snoop; word = word_at(word.end))
        if (is_number(word))
            *source = word;
    return word_at(lock).end;
}

// The first number after the data source, unless that is the code address.
static uint64_t find_weight(const char *from) {
    struct word word = word_at(from);
    while (*word.start && !is_number(word))
        word = word_at(word.end);
    struct word next = word_at(word.end);
    bool is_weight = consists_of(word, digits) && length_of(word) < SHORTEST_DATA_ADDRESS &&
                     (!*next.start || is_number(next));
    return is_weight ? strtoull(word.start, NULL, 10) : 0;
}

static void take_places(const char *from, struct script_heading *heading) {
    struct word first = word_at(from), source = {0};
    const char *rest = take_data_source(from, &source);
    heading->data_source = source.start ? strtoull(source.start, NULL, 16) : 0;
    const char *module = find_module(rest), *end = module ?: strchr(rest, '\0');
    if (source.start)
        heading->weight = find_weight(rest);
    bool has_payload = heading->has_payload = is_tracepoint(heading->event);
    struct word code = find_code_address(rest, end, has_payload);
    if (!code.start && module && !has_payload && is_hex(word_at(rest)))
        code = word_at(rest);
    // A number in a payload is no address.
    bool is_unambiguous =
        module || (code.start == first.start && (is_padded_address(code) || !has_payload)) ||
        (!has_payload && (source.start || is_number(first) || is_padded_address(code)));
    if (code.start && is_unambiguous)
        heading->code = locate(code, end_of_symbol(code, end));
    if (has_payload || !is_number(first) || first.start == source.start)
        return;
    heading->code_may_be_data = first.start == code.start && first.columns == ADDRESS_COLUMNS + 1;
    // A weight is short, and stands here if the address does not.
    heading->has_data =
        source.start || length_of(first) >= SHORTEST_DATA_ADDRESS || word_is(first, "0");
    heading->data_address = heading->has_data ? strtoull(first.start, NULL, 16) : 0;
    heading->has_data &= first.start != code.start;
}

// What precedes the time, or the event, is read from its end, since a command may hold anything.
static void take_owner(const char *line, const struct word *words, size_t count,
                       struct script_heading *heading) {
    if (count && !heading->has_time && consists_of(words[count - 1], digits) &&
        (words[count - 1].columns >= PERIOD_COLUMNS + (count > 1) ||
         (count > 1 && is_cpu(words[count - 2]))))
        heading->period = strtoull(words[--count].start, NULL, 10);
    if (count > 2 && consists_of(words[count - 1], ":.0123456789") &&
        memchr(words[count - 1].start, ':', length_of(words[count - 1])))
        count -= 2; // the date and time of day
    if (count > 1 && consists_of(words[count - 1], "KUHGgMESp") &&
        (is_cpu(words[count - 2]) || is_thread(words[count - 2])))
        count--; // the processor's mode
    count -= count && is_cpu(words[count - 1]);
    if (count && is_thread(words[count - 1])) {
        char *slash;
        heading->process = (uint32_t)strtol(words[--count].start, &slash, 10);
        heading->thread = *slash == '/' ? (uint32_t)strtol(slash + 1, NULL, 10) : heading->process;
    }
    if (count)
        heading->command = trimmed(line, words[count - 1].end);
}

// Gives where the rest starts.
static const char *take_event(struct word word, const char *from, struct script_heading *heading) {
    if (is_record(word) || word_is(word, "metric:")) { // -F +metric adds that below a sample
        heading->record = word.start;
        return strchr(word.start, '\0');
    }
    if (word_is(word, "raw") && is_event(word_at(word.end))) // "raw 0x8d1:", in older versions
        word.end = word_at(word.end).end;
    if (!is_event(word))
        return from;
    heading->event = (struct field){word.start, length_of(word) - 1};
    return word.end;
}

static const char *take_period_and_event(const char *from, struct script_heading *heading) {
    struct word word = word_at(from), next = word_at(word.end);
    bool before_event = is_event(next) || word_is(next, "raw");
    if (consists_of(word, digits) &&
        (before_event || (word.columns < ADDRESS_COLUMNS && (is_number(next) || !*next.start)))) {
        heading->period = strtoull(word.start, NULL, 10);
        return take_event(next, word.end, heading);
    }
    return take_event(word, from, heading);
}

static size_t find_time(const struct word *words, size_t count) {
    for (size_t decimals = 6;; decimals = 1) {
        size_t i = 0;
        while (i < count && !is_time(words[i], decimals))
            i++;
        if (i < count || decimals == 1)
            return i;
    }
}

// A command such as "tmux: server" looks like an event, but follows no number. A symbol may too,
// but follows an address.
static size_t find_event(const struct word *words, size_t count) {
    size_t found = count;
    for (size_t i = 0; i < count && !is_padded_address(words[i]); i++) {
        if (!is_event(words[i]) && !is_record(words[i]))
            continue;
        found = i - (i && word_is(words[i - 1], "raw"));
        if (is_record(words[i]) ||
            is_tracepoint((struct field){words[i].start, length_of(words[i]) - 1}) ||
            (found && (is_thread(words[found - 1]) || is_cpu(words[found - 1]))))
            break;
    }
    return found;
}

// Only its padding tells an address from a thread or a period.
static size_t find_address(const struct word *words, size_t count) {
    size_t i = 0;
    while (i < count && !(is_padded_address(words[i]) &&
                          (i || (length_of(words[i]) > 4 && is_number(words[i])))))
        i++;
    return i;
}

bool script_heading_split(const char *line, struct script_heading *heading) {
    *heading = (struct script_heading){0};
    struct word words[MOST_LEADING_WORDS];
    size_t count = 0;
    for (struct word word = word_at(line); *word.start && count < MOST_LEADING_WORDS;
         word = word_at(word.end)) {
        words[count++] = word;
        if (is_time(word, 6))
            break;
    }
    const char *rest = NULL;
    size_t at = find_time(words, count);
    if ((heading->has_time = at < count))
        rest = take_period_and_event(words[at].end, heading);
    else if ((at = find_event(words, count)) < count)
        rest = take_event(words[at], words[at].end, heading);
    else if ((at = find_address(words, count)) < count)
        rest = words[at].end - words[at].columns;
    take_owner(line, words, at, heading);
    if (rest)
        take_places(rest, heading);
    heading->code_may_be_data &= heading->has_time || heading->event.length;
    return rest != NULL;
}

bool script_source_split(const char *line, struct field *file, uint32_t *number, bool *is_inlined) {
    const char *end = strchr(line, '\0');
    static const char *const remarks[] = {" (inlined)", " (discriminator ",
                                          " ilen:", " insn:", " ABI:"};
    for (size_t i = 0; i < sizeof remarks / sizeof *remarks; i++) {
        const char *remark = strstr(line, remarks[i]);
        end = remark && remark < end ? remark : end;
    }
    *is_inlined = strstr(line, remarks[0]) != NULL;
    struct field text = trimmed(line, end);
    *file = (struct field){text.start, 0};
    *number = 0;
    if (!text.length)
        return false;
    const char *last = text.start + text.length - 1, *mark = last;
    if (*last == ']') { // MODULE[ADDRESS]
        mark = memrchr(text.start, '[', text.length);
        return mark && mark > text.start && !is_space(mark[-1]) &&
               mark + 1 + strspn(mark + 1, hex_digits) == last;
    }
    while (mark > text.start && (isdigit((unsigned char)*mark) || *mark == '?'))
        mark--;
    if (mark == last || (*mark != ':' && *mark != '+')) // SYMBOL+OFFSET
        return false;
    *number = *mark == ':' ? (uint32_t)strtoul(mark + 1, NULL, 10) : 0;
    file->length = *number && *text.start != '?' ? (size_t)(mark - text.start) : 0;
    return true;
}
