#include "base/text.h"
#include "cli/accuracy/accuracy_report.h"
#include "counters/measurement/measurement_json.h"
#include "profile/file/result.h"

#include <math.h>

static json_t *number(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

static json_t *count(double value) {
    return json_integer((json_int_t)value);
}

static void append(json_t *result, const char *list, json_t *item) {
    if (!json_object_get(result, list))
        json_object_set_new(result, list, json_array());
    json_array_append_new(json_object_get(result, list), item);
}

static json_t *share_as_json(const char *key, const struct known_share *share) {
    return json_pack("{so so so so so}", key, result_string(share->name), "true_share",
                     number(share->truth), "sampled_share", number(share->sampled.value), "low",
                     number(share->sampled.low), "high", number(share->sampled.high));
}

// Samples are taken at a rate or with a period; the other is 0.
struct sample_source {
    const char *evidence;
    uint64_t rate, period;
    double achieved, samples;
};

static void add_shares(json_t *result, const struct known_share *shares, size_t share_count,
                       struct sample_source source) {
    for (size_t i = 0; i < share_count; i++) {
        json_t *row = share_as_json("function", &shares[i]);
        json_object_update_new(
            row, json_pack("{so? so so? so ss}", "requested_rate",
                           source.rate ? count((double)source.rate) : NULL, "achieved_rate",
                           number(source.achieved), "period",
                           source.period ? json_integer((json_int_t)source.period) : NULL,
                           "samples", count(source.samples), "evidence", source.evidence));
        append(result, "accuracy", row);
    }
}

static json_t *point_as_json(const struct error_point *point) {
    return json_pack("{so so}", "samples", number(point->samples), "error", number(point->error));
}

static json_t *rate_as_json(const struct rate_study *study) {
    const struct sampled_run *total = &study->total;
    json_t *curve = json_array();
    vector_each (point, &study->curve)
        json_array_append_new(curve, point_as_json(point));
    json_t *overhead = json_pack("{so so so}", "value", number(study->overhead.value), "low",
                                 number(study->overhead.low), "high", number(study->overhead.high));
    return json_pack("{so so si so so so so si si so so}", "requested_rate",
                     count((double)study->requested), "achieved_rate", number(study->achieved),
                     "runs", (int)study->runs.count, "samples", count(total->sum.samples), "lost",
                     count((double)total->lost), "throttled", count((double)total->throttled),
                     "largest_error",
                     number(known_shares_largest_error(study->shares, total->part_count)),
                     "intervals", (int)study->intervals, "covered", (int)study->covering,
                     "overhead", overhead, "curve", curve);
}

void rates_save(const struct rates *rates, json_t *result) {
    for (size_t i = 0; i < rates->count; i++) {
        const struct rate_study *study = &rates->studies[i];
        add_shares(result, study->shares, study->total.part_count,
                   (struct sample_source){evidence_name(EVIDENCE_SOFTWARE), study->requested, 0,
                                          study->achieved, study->total.sum.samples});
        append(result, "rates", rate_as_json(study));
    }
    json_object_set_new(result, "cpu_share", number(rates->cpu_share));
}

void demonstration_save(const struct demonstration *shown, json_t *result) {
    for (size_t i = 0; i < shown->count; i++) {
        const struct sighting *sighting = &shown->sightings[i];
        json_t *row = json_pack("{ss}", "pitfall", shown->pitfall->name);
        json_object_update_new(row, share_as_json("method", &sighting->share));
        json_object_set_new(row, "samples", count(sighting->samples));
        json_object_set_new(row, "verdict", json_string(sighting_verdict(sighting)));
        append(result, "pitfalls", row);
    }
}

static json_t *add_ranking(json_t *result, const struct ranking *ranking, const char *evidence,
                           const char *metric, double achieved) {
    add_shares(result, ranking->shares.items, ranking->shares.count,
               (struct sample_source){evidence, 0, ranking->period, achieved, ranking->samples});
    json_t *curve = json_array();
    vector_each (setting, &ranking->settings) {
        json_t *point = point_as_json(&setting->point);
        json_object_set_new(point, "period", count((double)setting->period));
        json_object_set_new(point, "right", json_integer(setting->right));
        json_array_append_new(curve, point);
    }
    json_t *entry =
        json_pack("{ss ss si sb so? si so}", "evidence", evidence, "metric", metric, "functions",
                  (int)ranking->ranked, "right", ranking->right, "samples_needed",
                  ranking->enough ? count(round(ranking->enough->point.samples)) : NULL, "trials",
                  PHASES, "curve", curve);
    append(result, "rankings", entry);
    return entry;
}

void program_study_save(const struct program_request *request, const struct program_study *study,
                        json_t *result) {
    json_t *simulated = add_ranking(result, &study->simulated, "simulated",
                                    metric_name(request->stream.metric), NAN);
    json_object_set_new(simulated, "jitter", number(request->jitter));
    json_object_set_new(simulated, "skid", json_integer(request->stream.skid));
    if (study->sampled) {
        add_ranking(result, &study->real, evidence_name(study->sampled->evidence),
                    study->meaning->metric, study->sampled->achieved_rate);
        json_object_set_new(result, "measured", measurement_to_json(&study->measurement));
    }
}

static void write_field(FILE *out, const json_t *value) {
    if (json_is_string(value))
        text_write_csv(out, json_string_value(value));
    else if (json_is_integer(value))
        fprintf(out, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    else if (json_is_real(value))
        fprintf(out, "%.9g", json_real_value(value));
}

void accuracy_write_csv(FILE *out, const void *result) {
    static const char *const columns[] = {"function", "true_share",     "sampled_share", "low",
                                          "high",     "requested_rate", "achieved_rate", "period",
                                          "samples",  "evidence"};
    const size_t last = COUNT_OF(columns) - 1;
    for (size_t column = 0; column <= last; column++)
        fprintf(out, "%s%c", columns[column], column < last ? ',' : '\n');
    const json_t *rows = json_object_get(result, "accuracy");
    for (size_t row = 0; row < json_array_size(rows); row++) {
        for (size_t column = 0; column <= last; column++) {
            write_field(out, json_object_get(json_array_get(rows, row), columns[column]));
            putc(column < last ? ',' : '\n', out);
        }
    }
}
