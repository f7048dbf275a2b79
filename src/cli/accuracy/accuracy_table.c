#include "base/text.h"
#include "cli/accuracy/accuracy_report.h"
#include "cli/terminal/message.h"
#include "cli/terminal/table.h"
#include "counters/kernel/perf.h"
#include "symbols/symbols.h"

#include <math.h>

enum {
    NAME_ROOM = 34
};

static const double busy_below = 0.8; // of a core

static struct numeral whole(double number) {
    return text_count((uint64_t)llround(number));
}

// The format takes the value times 100.
static void add_hundredths(struct table *table, const char *format, double value) {
    if (isnan(value))
        table_text(table, "-");
    else
        table_format(table, format, 100 * value);
}

static void add_interval(struct table *table, struct estimate estimate) {
    if (isnan(estimate.low))
        table_text(table, "-");
    else
        table_format(table, "%.2f to %.2f", 100 * estimate.low, 100 * estimate.high);
}

static void add_share_columns(struct table *table, const char *truth) {
    table_column(table, truth, COLUMN_NUMBER);
    table_column(table, "sampled", COLUMN_NUMBER);
    table_column(table, "95% interval", COLUMN_NUMBER);
}

static void add_share(struct table *table, const struct known_share *share) {
    add_hundredths(table, "%.2f%%", share->truth);
    add_hundredths(table, "%.2f%%", share->sampled.value);
    add_interval(table, share->sampled);
}

static void add_error(struct table *table, const struct known_share *share) {
    add_hundredths(table, "%+.2f", share->sampled.value - share->truth);
    table_text(table, isnan(share->sampled.value) || known_share_is_covered(share) ? "" : "*");
}

static bool any_uncovered(const struct known_share *shares, size_t count) {
    bool any = false;
    for (size_t i = 0; i < count; i++)
        any |= !isnan(shares[i].sampled.value) && !known_share_is_covered(&shares[i]);
    return any;
}

static void print_rate_shares(FILE *out, const struct rates *rates) {
    struct table table = {0};
    table_column(&table, "Hz", COLUMN_NUMBER);
    table_column(&table, "function", COLUMN_WORD);
    add_share_columns(&table, "true");
    table_column(&table, "error", COLUMN_NUMBER);
    table_column(&table, "", COLUMN_WORD);
    bool uncovered = false;
    for (const struct rate_study *study = rates->studies; study < rates->studies + rates->count;
         study++) {
        for (size_t i = 0; i < study->total.part_count; i++) {
            table_text(&table, i ? "" : text_count(study->requested).text);
            table_text(&table, study->shares[i].name);
            add_share(&table, &study->shares[i]);
            add_error(&table, &study->shares[i]);
        }
        uncovered |= any_uncovered(study->shares, study->total.part_count);
    }
    table_print(&table, out);
    if (uncovered)
        fputs("* The interval misses the truth.\n", out);
}

static void add_rate_summary(struct table *table, const struct rate_study *study) {
    const struct estimate *overhead = &study->overhead;
    table_count(table, study->requested);
    table_text(table, whole(study->achieved).text);
    table_text(table, whole(study->total.sum.samples).text);
    add_hundredths(table, "%.2f",
                   known_shares_largest_error(study->shares, study->total.part_count));
    table_format(table, "%u of %u", study->covering, study->intervals);
    if (isnan(overhead->high))
        table_format(table, "%+.1f%%", 100 * overhead->value);
    else
        table_format(table, "%+.1f%% +- %.1f", 100 * overhead->value,
                     100 * (overhead->high - overhead->value));
    uint64_t limit = (uint64_t)perf_setting("perf_event_max_sample_rate", 1000);
    if (study->requested > limit)
        table_note(table, "kernel.perf_event_max_sample_rate allows only %s",
                   text_count(limit).text);
    if (study->total.lost || study->total.throttled)
        table_note(table, "the kernel lost %s samples, and throttled %s times",
                   text_count(study->total.lost).text, text_count(study->total.throttled).text);
}

void print_rates(FILE *out, const struct rates *rates) {
    paragraph(out, "",
              "Four functions with 62.5, 25, 10 and 2.5%% of the work, sampled by the kernel's "
              "timer in %s at each rate. The true shares are from the program's own CPU "
              "clock, and errors are in percentage points.",
              text_counted(rates->runs, "run").text);
    putc('\n', out);
    print_rate_shares(out, rates);
    putc('\n', out);
    static const char *const titles[] = {"Hz",      "achieved", "samples", "largest error",
                                         "covered", "overhead"};
    struct table table = {0};
    for (size_t i = 0; i < COUNT_OF(titles); i++)
        table_column(&table, titles[i], COLUMN_NUMBER);
    for (size_t i = 0; i < rates->count; i++)
        add_rate_summary(&table, &rates->studies[i]);
    table_print(&table, out);
    putc('\n', out);
    paragraph(out, "",
              "'covered' counts the single runs' intervals that hold the truth. 'overhead' is the "
              "rise in CPU time for the same work. A timer that ticks several times in each "
              "function spreads its samples evenly, and so beats the 1/sqrt(n) of independent "
              "ones.");
    if (rates->cpu_share < busy_below)
        paragraph(out, "",
                  "The machine is busy: the program had %.0f%% of a core. The true shares still "
                  "hold, but errors and overheads are not those of a quiet machine.",
                  100 * rates->cpu_share);
    if (rates->runs < rates->wanted_runs)
        paragraph(out, "", "There was time for only %u of %u runs; -r %u waits for all.",
                  rates->runs, rates->wanted_runs, rates->wanted_runs);
}

void print_demonstration(FILE *out, const struct demonstration *shown, bool first) {
    if (first)
        fputs("How sampling lies\n", out);
    putc('\n', out);
    paragraph(out, "", "%s: %s", shown->pitfall->name, shown->pitfall->subject);
    struct table table = {0};
    table_column(&table, "", COLUMN_WORD);
    add_share_columns(&table, "true");
    table_column(&table, "", COLUMN_WORD);
    for (size_t i = 0; i < shown->count; i++) {
        table_format(&table, "  %-28s", shown->sightings[i].share.name);
        add_share(&table, &shown->sightings[i].share);
        table_text(&table, sighting_verdict(&shown->sightings[i]));
    }
    table_print(&table, out);
    paragraph(out, "  ", "%s%s%s", shown->pitfall->explanation, *shown->remark ? " " : "",
              shown->remark);
}

static void print_ranked_shares(FILE *out, const struct ranking *ranking) {
    struct table table = {0};
    table_column(&table, "function", COLUMN_NAME);
    add_share_columns(&table, "simulated");
    table_column(&table, "error", COLUMN_NUMBER);
    table_column(&table, "", COLUMN_WORD);
    vector_each (share, &ranking->shares) {
        char *name = symbol_shorten(share->name, NAME_ROOM);
        table_text(&table, name);
        free(name);
        add_share(&table, share);
        add_error(&table, share);
    }
    table_print(&table, out);
    if (any_uncovered(ranking->shares.items, ranking->shares.count))
        fputs("* The interval misses the simulated share.\n", out);
}

static void print_settings(FILE *out, const struct ranking *ranking) {
    static const char *const titles[] = {"period", "samples", "typical error", "ranked correctly"};
    struct table table = {0};
    for (size_t i = 0; i < COUNT_OF(titles); i++)
        table_column(&table, titles[i], COLUMN_NUMBER);
    vector_each (setting, &ranking->settings) {
        bool hopeless = !setting->right && setting->point.samples < 8;
        if (hopeless ||
            (ranking->enough && setting > ranking->enough + 2 && setting->right == PHASES))
            continue;
        table_count(&table, setting->period);
        table_text(&table, whole(setting->point.samples).text);
        add_hundredths(&table, "%.2f", setting->point.error);
        table_format(&table, "%u of %d", setting->right, PHASES);
    }
    table_print(&table, out);
}

static void print_answer(FILE *out, const struct ranking *ranking, const char *kind) {
    char aim[64] = "find the function that misses most";
    if (ranking->ranked > 1)
        snprintf(aim, sizeof aim, "rank the top %zu functions correctly", ranking->ranked);
    const struct setting_outcome *enough = ranking->enough;
    if (enough) {
        paragraph(out, "", "About %s %s %s, one in %s misses, %s in %u of %d trials.",
                  whole(enough->point.samples).text, kind,
                  text_plural(enough->point.samples < 1.5 ? 1 : 2, "sample").text,
                  text_count(enough->period).text, aim, enough->right, PHASES);
    } else if (ranking->settings.count) {
        const struct setting_outcome *last = &ranking->settings.items[ranking->settings.count - 1];
        paragraph(out, "", "Even %s %s samples %s in %u of %d trials. %s",
                  whole(last->point.samples).text, kind, aim, last->right, PHASES,
                  any_uncovered(ranking->shares.items, ranking->ranked)
                      ? "Where the error has stopped falling, more samples will not help."
                      : "Their counts are close, and it takes more.");
    }
}

static void print_ranking(FILE *out, const struct ranking *ranking, const char *kind) {
    putc('\n', out);
    print_ranked_shares(out, ranking);
    paragraph(out, "", "These %s samples give the %s order.", whole(ranking->samples).text,
              ranking->right ? "right" : "wrong");
    putc('\n', out);
    print_settings(out, ranking);
    putc('\n', out);
    print_answer(out, ranking, kind);
}

static void print_real_samples(FILE *out, const struct program_study *study) {
    const struct sampled_event *event = study->sampled;
    putc('\n', out);
    if (!event) {
        paragraph(out, "", "No real samples: %s.", study->unmeasured.message);
        return;
    }
    paragraph(out, "",
              "Real samples, from a second, native run: one in %s of %s, at precision %u; %s were "
              "lost, and the kernel throttled %s times. They are judged against the simulated %s, "
              "so an error here may also be the model's.",
              text_count(event->period).text, event->name, event->precision,
              text_count(event->lost).text, text_count(event->throttled).text,
              study->meaning->metric);
    if (study->real.ranked)
        print_ranking(out, &study->real, "real");
}

void print_program_study(FILE *out, const struct program_request *request,
                         const struct program_study *study) {
    const char *metric = metric_name(request->stream.metric);
    putc('\n', out);
    if (!study->simulated.ranked) {
        paragraph(out, "", "There are no %s to sample.", metric);
        return;
    }
    paragraph(out, "",
              "Simulated samples, not measured ones: one in %s of the model's %s %s, with a "
              "jitter of %g%% and a skid of %s. Errors are in percentage points.",
              text_count(study->simulated.period).text,
              text_count(study->simulation.result->totals.count[request->stream.metric]).text,
              metric, 100 * request->jitter,
              text_counted(request->stream.skid, "instruction").text);
    print_ranking(out, &study->simulated, "simulated");
    print_real_samples(out, study);
}
