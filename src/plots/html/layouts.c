// The layouts of the structs that miss most.
#include "base/text.h"
#include "plots/html/parts.h"
#include "profile/views/type_layout.h"

static void write_row(FILE *out, unsigned quantity, const struct type_layout *layout,
                      const struct layout_row *row) {
    bool member = row->kind == LAYOUT_MEMBER, boundary = row->kind == LAYOUT_BOUNDARY;
    fprintf(out, "<tr%s style='--heat:%.0f%%'>", boundary ? " class=gap" : "",
            60 * (double)row->count / (double)layout->count);
    html_count_cell(out, row->offset);
    html_element(out, "td", "%s", boundary ? "" : text_count(row->size).text);
    html_element(out, "td", "%s", member ? text_count(row->accesses).text : "");
    html_element(out, "td", "%s", member ? quantity_text(quantity, row->count).text : "");
    html_element(out, member ? "td class=text" : "td class='text label'", "%s", row->text);
    fputs("</tr>\n", out);
}

void html_layouts(FILE *out, const struct page *page) {
    struct type_layouts layouts;
    type_layouts_build(&layouts, page->profile, page->quantity, page->rows);
    if (layouts.all.count)
        fputs("<h2>Layouts</h2>\n", out);
    vector_each (layout, &layouts.all) {
        html_element(out, "h3", "%s", layout->title);
        html_element(out, "p class=note", "%s", layout->summary);
        fputs("<table class=listing>\n<tr><th>offset</th><th>size</th><th>accesses</th>", out);
        html_element(out, "th", "%s", profile_quantity_title(page->profile, page->quantity));
        fputs("<th class=text>member</th></tr>\n", out);
        vector_each (row, &layout->rows)
            write_row(out, page->quantity, layout, row);
        fputs("</table>\n", out);
    }
    type_layouts_free(&layouts);
}
