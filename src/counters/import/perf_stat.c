#include "counters/import/perf_stat.h"

#include "counters/events/event.h"
#include "counters/events/meanings.h"
#include "counters/import/local_number.h"
#include "counters/import/perf_stat_tally.h"
#include "counters/measurement/estimate.h"
#include "counters/measurement/event_name.h"

#include <ctype.h>
#include <iconv.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    MOST_EVENTS = 1000,
    LONGEST_LINE = 4096,
};

static const char heading[] = "Performance counter stats for", table_end[] = "seconds time elapsed";

struct importer {
    struct measurement *measurement;
    char **command;
    VECTOR(struct perf_stat_tally) tallies; // for the event with the same index in the measurement

    // From the first pass.
    struct number_habits habits;
    bool has_heading, has_table;

    struct perf_stat_position position;
    unsigned runs; // as the heading says
    bool after_interval, after_table_row;
    bool counts_whole_cpus;
    VECTOR(double) elapsed; // seconds, of each report that says
    double busy_seconds;    // user and sys, of all of them
    bool has_busy_seconds;
};

// PowerShell saves UTF-16, with a byte-order mark. NULL if this is not text.
static char *decode(const char *text, size_t size) {
    if (!memchr(text, '\0', size))
        return string_format("%.*s", (int)size, text);
    if (text[0] != '\xff' && text[0] != '\xfe')
        return NULL;
    size_t room = 2 * size;
    char *decoded = memory_new(room + 1, 1), *in = (char *)text, *out = decoded;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    bool done = iconv(converter, &in, &size, &out, &room) == 0 && decoded + strlen(decoded) == out;
    iconv_close(converter);
    if (done)
        return decoded;
    free(decoded);
    return NULL;
}

// Gives the various spaces and apostrophes between digit groups one spelling each, and drops
// byte-order marks and a terminal's colours.
static void normalise(char *text) {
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

static void survey_line(struct importer *importer, char *text) {
    importer->has_heading |= strcasestr(text, heading) != NULL;
    importer->has_table |= strcasestr(text, table_end) != NULL;
    struct perf_stat_line line;
    if (!perf_stat_line_split(text, &line) || !(is_summary(&line) || is_known_event(line.event)))
        return;
    importer->has_table |= line.form == PERF_STAT_TABLE && !is_summary(&line);
    local_number_learn(&importer->habits, line.value);
    local_number_learn(&importer->habits, line.variation);
    local_number_learn(&importer->habits, line.running);
}

// "Performance counter stats for './sum rows' (10 runs):"
static bool read_heading(struct importer *importer, const char *text, struct error *error) {
    const char *open = strchr(text, '\''), *close = strrchr(text, '\'');
    const char *runs = strchr(close ? close : text, '(');
    importer->runs = runs ? (unsigned)strtoul(runs + 1, NULL, 10) : 0;
    importer->position.in_report = true;
    importer->position.report += !importer->after_interval; // or else it heads their --summary
    importer->after_interval = false;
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

// NAN if perf has none.
static bool read_value(const struct importer *importer, const struct perf_stat_line *line,
                       double *value, struct error *error) {
    *value = NAN;
    if (!isdigit((unsigned char)line->value[0]))
        return true;
    double scale = nanoseconds_in(line);
    // -j prints means of counts unrounded.
    bool is_count = !line->unit[0] && scale == 1 && line->form != PERF_STAT_JSON;
    if (!local_number_parse(line->value, is_count, &importer->habits, value, error))
        return false;
    *value *= scale;
    return true;
}

static bool add_counter(struct importer *importer, const struct perf_stat_line *line,
                        struct error *error) {
    double value;
    if (!read_value(importer, line, &value, error))
        return false;
    struct measurement *measurement = importer->measurement;
    const struct measured_event *event = measurement_find(measurement, line->event);
    if (!event && measurement->events.count == MOST_EVENTS)
        return error_set(error, "there are more than %d events", MOST_EVENTS);
    if (!event)
        event = measurement_add(measurement, line->event, EVIDENCE_IMPORTED);
    size_t index = (size_t)(event - measurement->events.items);
    if (strcasestr(line->value, "not supported"))
        measurement->events.items[index].status = STATUS_NOT_SUPPORTED;
    importer->after_interval = line->is_interval;
    importer->after_table_row = line->form == PERF_STAT_TABLE;
    importer->counts_whole_cpus |= *line->place && !line->is_thread;
    return perf_stat_tally_add(vector_reach(&importer->tallies, index), line, value,
                               importer->position, error);
}

// In a table that was pasted without its heading, a row shows itself by its layout, by a name that
// is no plain word, or by following another row.
static bool is_row_without_heading(const struct importer *importer,
                                   const struct perf_stat_line *line, bool after_table_row) {
    if (importer->has_heading || !line->ends_as_perf_does)
        return false;
    bool is_compound = strpbrk(line->event, "._-:/") && !strchr(".:", strchr(line->event, 0)[-1]);
    double value;
    if (line->is_aligned && is_compound)
        return importer->has_table || read_value(importer, line, &value, &(struct error){0});
    return importer->has_table && (line->is_aligned || is_compound || after_table_row) &&
           read_value(importer, line, &value, &(struct error){0});
}

// The program's own output may be anywhere in a paste, so outside a report a line must show that it
// is perf's.
static bool is_counter(const struct importer *importer, const struct perf_stat_line *line,
                       bool after_table_row) {
    if (is_summary(line) || strlen(line->event) < 2)
        return false;
    if (importer->position.in_report || line->is_interval || line->value[0] == '<')
        return true;
    if (line->form != PERF_STAT_TABLE)
        return line->form == PERF_STAT_JSON || isdigit((unsigned char)line->running[0]) ||
               is_known_event(line->event) || strpbrk(line->event, "._-:/");
    if (importer->has_heading && line->is_thread) // such as a log's date
        return false;
    return is_known_event(line->event) || is_row_without_heading(importer, line, after_table_row);
}

// A line of -x that cannot be read must not drop out of a sum unseen. It shows itself by a known
// event, after at least a value and a unit, and before a number.
static bool is_damaged_row(const char *text) {
    for (size_t field = 0, length; text[length = strcspn(text, ",;|")]; field++) {
        char event[64];
        snprintf(event, sizeof event, "%.*s", (int)length, text);
        text += length + 1;
        if (field >= 2 && isalpha((unsigned char)*event) && !strchr(event, ' ') &&
            isdigit((unsigned char)*text) && is_known_event(event))
            return true;
    }
    return false;
}

// "0.359 +- 0.005 seconds time elapsed", and perhaps "0.3 seconds user" and "0.05 seconds sys".
static void read_seconds(struct importer *importer, const char *text) {
    bool is_elapsed = strcasestr(text, table_end);
    if (!is_elapsed && !strcasestr(text, " seconds user") && !strcasestr(text, " seconds sys"))
        return;
    char number[32];
    snprintf(number, sizeof number, "%.*s", (int)strcspn(text, " \t"), text);
    double seconds;
    if (!isdigit((unsigned char)*number) ||
        !local_number_parse(number, false, &importer->habits, &seconds, &(struct error){0}))
        return;
    if (is_elapsed) {
        vector_push(&importer->elapsed, seconds);
    } else {
        importer->busy_seconds += seconds;
        importer->has_busy_seconds = true;
    }
}

// The time sets how far a scaled count is trusted, so that of a mostly idle run is left out.
static void conclude_seconds(struct importer *importer) {
    size_t reports = importer->elapsed.count;
    struct estimate mean = estimate_mean(importer->elapsed.items, reports);
    if (!importer->has_busy_seconds || 2 * importer->busy_seconds >= mean.value * (double)reports)
        importer->measurement->seconds = mean;
    vector_free(&importer->elapsed);
}

static bool read_line(struct importer *importer, char *text, struct error *error) {
    bool after_table_row = importer->after_table_row;
    importer->after_table_row = false;
    if (strcasestr(text, heading))
        return read_heading(importer, text, error);
    if (strncmp(text, "# started on", 12) == 0) { // -o writes this, also with --append
        importer->position.report++;
        importer->after_interval = false;
    }
    read_seconds(importer, text);
    if (strcasestr(text, table_end)) {
        importer->position.in_report = false;
        importer->position.report += !importer->has_heading;
    }
    struct perf_stat_line line;
    bool is_json = strstr(text, "\"counter-value\"");
    bool is_split = perf_stat_line_split(text, &line);
    if (is_json && !is_split)
        return error_set(error, "this line is not valid JSON; give it as 'perf stat -j' wrote it");
    bool in_table = importer->has_heading ? importer->position.in_report : importer->has_table;
    if (is_split && strlen(line.event) == 1 && strchr("kKMG", line.event[0]) && in_table)
        return error_set(error, "'%s %s' is rounded; give all its digits", line.value, line.event);
    if (is_split && is_counter(importer, &line, after_table_row))
        return add_counter(importer, &line, error);
    // With a heading, the text is a table, and such a line is a command or the program's output.
    return importer->has_heading || strstr(text, "perf ") || !is_damaged_row(text) ||
           error_set(error, "this line names an event, but its count cannot be read; give it as "
                            "'perf stat -x' wrote it");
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
                survey_line(importer, strip_quoting(line));
            else if (!read_line(importer, strip_quoting(line), error))
                return error_prefix(error, "%s:%zu", name, number);
        }
    }
    return true;
}

static bool refuse_no_counts(const struct importer *importer, const char *text, const char *name,
                             struct error *error) {
    static const char *const signs_of_metrics[] = {"metric-", "retiring", "insn per cycle", "GHz",
                                                   "of all ", "tma_",     "CPUs utilized"};
    bool has_metrics = false;
    for (size_t i = 0; i < COUNT_OF(signs_of_metrics); i++)
        has_metrics |= strcasestr(text, signs_of_metrics[i]) != NULL;
    if (has_metrics || (importer->has_heading && importer->has_table))
        return error_set(error,
                         "%s: there are no counters in it: with --metric-only or --topdown, perf "
                         "prints ratios in place of counts; run 'perf stat -e EVENTS' without them",
                         name);
    return error_set(error,
                     "%s: there are no counters in it; perf stat prints them on standard error, so "
                     "save them with 'perf stat -o FILE', and without --metric-only or --topdown",
                     name);
}

bool perf_stat_parse(const char *text, size_t size, const char *name,
                     struct measurement *measurement, char **command, struct error *error) {
    *measurement = (struct measurement){.seconds = {NAN, NAN, NAN}};
    *command = NULL;
    struct importer importer = {.measurement = measurement, .command = command};
    char *decoded = decode(text, size);
    if (!decoded)
        return error_set(error, "%s: this is binary data; save the output of 'perf stat' as text",
                         name);
    normalise(decoded);
    bool done = read_lines(&importer, decoded, name, error);
    for (size_t i = 0; i < importer.tallies.count; i++) {
        perf_stat_tally_conclude(&importer.tallies.items[i], importer.runs,
                                 &measurement->events.items[i]);
        perf_stat_tally_free(&importer.tallies.items[i]);
    }
    vector_free(&importer.tallies);
    conclude_seconds(&importer);
    if (importer.counts_whole_cpus && !*command) // what the heading would say, which -x and -j lack
        *command = string_copy("system wide");
    done = done && (measurement->events.count || refuse_no_counts(&importer, decoded, name, error));
    free(decoded);
    return done;
}
