// What --why found: the findings, objects crossed with lines, and misses by set.
#include "plots/html/parts.h"
#include "profile/findings/findings.h"
#include "profile/views/access_point.h"

enum {
    MOST_CELLS = 512,
    DARKEST = 4, // times the mean at least, so that an even load looks pale
};

void html_findings(FILE *out, const struct page *page) {
    if (!page->profile->simulated)
        return;
    struct findings findings;
    findings_build(&findings, page->profile);
    fputs("<h2>Findings</h2>\n", out);
    if (!page->profile->why)
        html_element(out, "p class=note",
                     "Run with --why for findings, data objects and misses by set.");
    else if (findings.all.count == 0)
        html_element(out, "p", "%s", findings_absence(page->profile));
    fputs("<ul class=findings>\n", out);
    vector_each (finding, &findings.all) {
        fprintf(out, "<li><b>%s:</b> ", finding->kind);
        text_write_html(out, finding->text);
        fputs("</li>\n", out);
    }
    fputs("</ul>\n", out);
    findings_free(&findings);
}

static void write_access_point(FILE *out, const struct profile *profile,
                               const struct access_points *points,
                               const struct access_point *point) {
    struct access_point_text text = access_point_text(profile, points, point);
    fputs("<tr>", out);
    html_count_cell(out, point->misses);
    html_element(out, "td class=word", "%s", text.class.text);
    html_element(out, "td", "%s", text.stride.text);
    html_element(out, "td", "%s", text.used.text);
    html_element(out, "td class=text", "%s", text.object);
    html_element(out, "td class=text", "%s", text.line);
    html_element(out, "td class=text", "%s", text.evictor);
    fputs("</tr>\n", out);
    free(text.line);
}

void html_access_points(FILE *out, const struct page *page) {
    struct access_points points;
    access_points_build(&points, page->profile);
    if (points.all.count) {
        fprintf(out,
                "<h2>Data by line</h2>\n<table>\n<tr><th>%s</th><th class=word>mostly</th>"
                "<th>stride</th><th>line used</th><th class=word>data</th><th class=word>line</th>"
                "<th class=word>evicted by</th></tr>\n",
                metric_name(METRIC_CACHE(points.level, CACHE_MISSES)));
        for (size_t i = 0; i < access_points_hot(&points, page->rows); i++)
            write_access_point(out, page->profile, &points, &points.all.items[i]);
        fputs("</table>\n", out);
    }
    access_points_free(&points);
}

// Where there are too many sets, a cell shows the worst of several, so that a hot one stays seen.
static void write_heat_map(FILE *out, const struct profile *profile, enum cache_level level) {
    uint32_t sets = machine_cache_sets(&profile->machine.caches[level]);
    uint32_t per_cell = (sets + MOST_CELLS - 1) / MOST_CELLS;
    struct profile_set cells[MOST_CELLS] = {{0}}, worst = {0};
    vector_each (set, &profile->sets) {
        if (set->level != level || set->set >= sets)
            continue;
        if (set->misses > cells[set->set / per_cell].misses)
            cells[set->set / per_cell] = *set;
        if (set->misses > worst.misses)
            worst = *set;
    }
    if (!worst.misses)
        return;
    uint64_t mean = profile->totals.of[METRIC_CACHE(level, CACHE_MISSES)] / sets;
    uint64_t darkest = worst.misses > DARKEST * (mean + 1) ? worst.misses : DARKEST * (mean + 1);
    html_element(out, "h3", "%s", cache_level_names[level]);
    html_element(
        out, "p class=note", "%s sets%s. The darkest is set %u, with %s misses; the mean is %s.",
        text_count(sets).text, per_cell > 1 ? ", each cell showing the worst of several" : "",
        worst.set, text_count(worst.misses).text, text_count(mean).text);
    fputs("<div class=sets>\n", out);
    for (uint32_t i = 0; i * per_cell < sets; i++)
        fprintf(out, "<div style='--heat:%.0f%%' title='set %u: %s misses'></div>\n",
                100 * (double)cells[i].misses / (double)darkest,
                cells[i].misses ? cells[i].set : i * per_cell, text_count(cells[i].misses).text);
    fputs("</div>\n", out);
}

void html_heat_maps(FILE *out, const struct page *page) {
    if (page->profile->sets.count == 0)
        return;
    fputs("<h2>Misses by set</h2>\n", out);
    for (enum cache_level level = LEVEL_L1D; level < CACHE_LEVELS; level++)
        write_heat_map(out, page->profile, level);
}
