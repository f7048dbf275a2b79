#include "counters/perf_stat.h"

#include "counters/estimate.h"
#include "counters/event.h"
#include "counters/event_name.h"
#include "counters/local_number.h"
#include "counters/meanings.h"
#include "counters/perf_stat_line.h"

#include <ctype.h>
#include <iconv.h>
#include <math.h>
#include <string.h>

enum {
    MOST_EVENTS = 1000,
    LONGEST_LINE = 4096,
    RUNS_IF_UNSAID = 10, // -x and -j give the variation but not the number of runs
};

static const char heading[] = "Performance counter stats for";

// What is known of the event with the same index in the measurement.
struct tally {
    VECTOR(double) values; // one for each report, with the intervals of -I added up
    unsigned report;       // that the last value is from
    double variation, running_sum, lines;
};

struct importer {
    struct measurement *measurement;
    char **command;
    struct number_habits habits;
    VECTOR(struct tally) tallies;
    unsigned report; // counts headings
    unsigned runs;   // as the heading says
    bool in_report;  // between a heading and the time elapsed
};

// PowerShell saves UTF-16, with a byte-order mark. NULL if this is not text.
static char *decode(const char *text, size_t size) {
    if (!memchr(text, '\0', size))
        return string_format("%.*s", (int)size, text);
    if (text[0] != '\xff' && text[0] != '\xfe')
        return NULL;
    size_t room = 2 * size;
    char *plain = memory_new(room + 1, 1), *in = (char *)text, *out = plain;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    bool done = iconv(converter, &in, &size, &out, &room) == 0 && plain + strlen(plain) == out;
    iconv_close(converter);
    if (done)
        return plain;
    free(plain);
    return NULL;
}

// Gives the various spaces and apostrophes between digit groups one spelling each, and drops
// byte-order marks and a terminal's colours.
static void make_plain(char *text) {
    static const char *const spellings[][2] = {
        {"\xef\xbb\xbf", ""},  {"\xe2\x80\xaf", " "}, {"\xe2\x80\x89", " "}, {"\xc2\xa0", " "},
        {"\xe2\x80\x99", "'"}, {"\r\n", "\n"},        {"\r", "\n"},
    };
    char *out = text;
    for (const char *start = text; *text;) {
        if (text[0] == '\033' && text[1] == '[') {
            text += 2 + strspn(text + 2, "0123456789;?");
            text += isalpha((unsigned char)*text) != 0;
            continue;
        }
        // Windows-1252's spellings. After a digit, they cannot be part of a UTF-8 letter.
        if (out > start && isdigit((unsigned char)out[-1]) && (*text == '\xa0' || *text == '\x92'))
            *text = *text == '\xa0' ? ' ' : '\'';
        size_t i = (*text & 0x80) || *text == '\r' ? 0 : COUNT_OF(spellings);
        while (i < COUNT_OF(spellings) &&
               strncmp(text, spellings[i][0], strlen(spellings[i][0])) != 0)
            i++;
        if (i == COUNT_OF(spellings)) {
            *out++ = *text++;
            continue;
        }
        text += strlen(spellings[i][0]);
        if (*spellings[i][1])
            *out++ = *spellings[i][1];
    }
    *out = '\0';
}

static char *strip_quoting(char *text) {
    return text + strspn(text, "> \t");
}

// The program's own output may be anywhere in a paste, so outside a report a line must name
// something that is surely an event.
static bool is_known_event(const char *text) {
    struct event_name name = event_name_split(text);
    struct event event;
    struct error ignored;
    if (name.user || name.kernel || strncmp(name.pmu, "cpu", 3) == 0)
        return true;
    return meaning_find(name.base, CPU_ANY) ||
           (!strchr(name.base, '.') && event_parse(text, cpu_unknown(), &event, &ignored));
}

static bool is_summary(const struct perf_stat_line *line) {
    return strcasecmp(line->unit, "seconds") == 0;
}

static void learn_habits(struct importer *importer, char *text) {
    struct perf_stat_line line;
    if (!perf_stat_line_split(text, &line) || !(is_summary(&line) || is_known_event(line.event)))
        return;
    local_number_learn(&importer->habits, line.value);
    local_number_learn(&importer->habits, line.variation);
    local_number_learn(&importer->habits, line.running);
}

// "Performance counter stats for './sum rows' (10 runs):"
static bool read_heading(struct importer *importer, const char *text, struct error *error) {
    const char *open = strchr(text, '\''), *close = strrchr(text, '\'');
    const char *runs = strchr(close ? close : text, '(');
    importer->runs = runs ? (unsigned)strtoul(runs + 1, NULL, 10) : 0;
    importer->in_report = true;
    importer->report++;
    if (open == close)
        return true;
    char *command = string_format("%.*s", (int)(close - open - 1), open + 1);
    bool same = !*importer->command || strcmp(command, *importer->command) == 0;
    if (!same)
        error_format(error,
                     "this is a second report, for '%.200s' after '%.200s'; keep one in a file",
                     command, *importer->command);
    free(*importer->command);
    *importer->command = command;
    return same;
}

static double percentage(const char *text, double otherwise) {
    double value;
    struct error ignored;
    return local_number_parse(text, false, &(struct number_habits){0}, &value, &ignored)
               ? value / 100
               : otherwise;
}

static double nanoseconds_in(const struct perf_stat_line *line) {
    if (strcasecmp(line->unit, "us") == 0)
        return 1e3;
    bool in_milliseconds = strncasecmp(line->unit, "ms", 2) == 0;
    return in_milliseconds ||
                   (!line->unit[0] && event_name_is_clock(line->event) &&
                    strpbrk(line->value, ".,") && strlen(strpbrk(line->value, ".,")) == 7)
               ? 1e6
               : 1;
}

static bool add_value(struct importer *importer, struct tally *tally,
                      const struct perf_stat_line *line, struct error *error) {
    double value, scale = nanoseconds_in(line);
    bool is_count = !line->unit[0] && scale == 1 && !line->may_have_fraction;
    if (!local_number_parse(line->value, is_count, &importer->habits, &value, error))
        return false;
    bool seen = tally->values.count && tally->report == importer->report;
    if (seen && !line->is_interval && importer->in_report)
        return true; // perf was asked for the event twice, or has summed up its intervals
    if (seen && !line->is_interval && tally->lines > (double)tally->values.count)
        return true;
    if (seen && line->is_interval)
        tally->values.items[tally->values.count - 1] += value * scale;
    else
        vector_push(&tally->values, value * scale);
    tally->report = importer->report;
    tally->variation = percentage(line->variation, 0);
    tally->running_sum += percentage(line->running, 1);
    tally->lines++;
    return true;
}

static bool add_counter(struct importer *importer, const struct perf_stat_line *line,
                        struct error *error) {
    struct measurement *measurement = importer->measurement;
    const struct measured_event *event = measurement_find(measurement, line->event);
    if (!event && measurement->events.count == MOST_EVENTS)
        return error_set(error, "there are more than %d events", MOST_EVENTS);
    if (!event)
        event = measurement_add(measurement, line->event, EVIDENCE_IMPORTED);
    size_t index = (size_t)(event - measurement->events.items);
    struct tally *tally = vector_reach(&importer->tallies, index);
    if (strcasestr(line->value, "not supported"))
        measurement->events.items[index].status = STATUS_NOT_SUPPORTED;
    return !isdigit((unsigned char)line->value[0]) || add_value(importer, tally, line, error);
}

static bool read_line(struct importer *importer, char *text, struct error *error) {
    if (strcasestr(text, heading))
        return read_heading(importer, text, error);
    if (strcasestr(text, "seconds time elapsed"))
        importer->in_report = false;
    if (strncmp(text, "CPU", 3) == 0 && isdigit((unsigned char)text[3]) && importer->in_report)
        return error_set(error,
                         "these counts are for whole CPUs; run 'perf stat' without -a and -A");
    struct perf_stat_line line;
    bool is_json = strstr(text, "\"counter-value\"");
    if (!perf_stat_line_split(text, &line))
        return !is_json ||
               error_set(error, "this line is not valid JSON; give it as 'perf stat -j' wrote it");
    if (is_summary(&line))
        return true;
    if (strlen(line.event) == 1 && strchr("kKMG", line.event[0]) && importer->in_report)
        return error_set(error, "'%s %s' is rounded; give all its digits", line.value, line.event);
    bool has_name = strlen(line.event) > 1 && strcasecmp(line.event, "seconds") != 0;
    if (!(importer->in_report && has_name) && !is_known_event(line.event))
        return true;
    return add_counter(importer, &line, error);
}

static void conclude(const struct importer *importer, const struct tally *tally,
                     struct measured_event *event) {
    event->running_share = tally->lines ? fmin(1, tally->running_sum / tally->lines) : 0;
    if (!tally->values.count || (!event->running_share && !tally->values.items[0])) {
        event->reason = string_copy(event->status == STATUS_NOT_SUPPORTED
                                        ? "perf says that the measured machine lacks this event"
                                        : "perf never got a counter for it; ask for fewer events");
        return;
    }
    event->status = event->running_share < 1 ? STATUS_SCALED : STATUS_COUNTED;
    event->runs = (unsigned)tally->values.count;
    event->count = estimate_mean(tally->values.items, tally->values.count);
    if (tally->values.count > 1 || !(tally->variation || importer->runs))
        return;
    event->runs = importer->runs > 1 ? importer->runs : RUNS_IF_UNSAID;
    event->count =
        estimate_from_error(event->count.value, event->count.value * tally->variation, event->runs);
}

// The first pass learns how the text writes numbers, and the second reads them.
static bool read_lines(struct importer *importer, const char *text, const char *name,
                       struct error *error) {
    for (int pass = 0; pass < 2; pass++) {
        size_t number = 1;
        for (const char *start = text; *start; number++) {
            size_t length = strcspn(start, "\n");
            char line[LONGEST_LINE];
            *stpncpy(line, start, length < sizeof line ? length : 0) = '\0';
            start += length + (start[length] == '\n');
            if (pass == 0)
                learn_habits(importer, strip_quoting(line));
            else if (!read_line(importer, strip_quoting(line), error))
                return error_prefix(error, "%s:%zu", name, number);
        }
    }
    return true;
}

bool perf_stat_parse(const char *text, size_t size, const char *name,
                     struct measurement *measurement, char **command, struct error *error) {
    *measurement = (struct measurement){.seconds = {NAN, NAN, NAN}};
    *command = NULL;
    struct importer importer = {.measurement = measurement, .command = command};
    char *plain = decode(text, size);
    if (!plain)
        return error_set(error, "%s: this is binary data; save the output of 'perf stat' as text",
                         name);
    make_plain(plain);
    bool done = read_lines(&importer, plain, name, error);
    for (size_t i = 0; i < importer.tallies.count; i++) {
        conclude(&importer, &importer.tallies.items[i], &measurement->events.items[i]);
        vector_free(&importer.tallies.items[i].values);
    }
    vector_free(&importer.tallies);
    free(plain);
    if (done && !measurement->events.count)
        return error_set(error,
                         "%s: there are no counters in it; perf stat prints them on standard "
                         "error, so save them with 'perf stat -o FILE'",
                         name);
    return done;
}
