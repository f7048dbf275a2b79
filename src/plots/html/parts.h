// The sections of the page, and the markup that they share. A section that has nothing to show
// writes nothing.
#pragma once

#include "plots/gnuplot.h"
#include "plots/html/content.h"

#include <stdio.h>

void html_time_summary(FILE *out, const struct page *page);
void html_findings(FILE *out, const struct page *page);
void html_predictions(FILE *out, const struct page *page);
void html_access_points(FILE *out, const struct page *page);
void html_heat_maps(FILE *out, const struct page *page);
void html_levels(FILE *out, const struct page *page);
void html_verdicts(FILE *out, const struct page *page);
void html_views(FILE *out, const struct page *page);
void html_layouts(FILE *out, const struct page *page);
void html_flame_graph(FILE *out, const struct page *page);
void html_listings(FILE *out, const struct page *page);

// An element with escaped text. `opening` is its tag with any attributes, as in "td class=text".
void html_element(FILE *out, const char *opening, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void html_count_cell(FILE *out, uint64_t count);
// A percentage, on a bar of that length.
void html_share_cell(FILE *out, uint64_t part, uint64_t whole);
// Draws the plot into the page, or says why it cannot, and frees it.
void html_plot(FILE *out, struct plot *plot);
