// A box for each function on each call stack, as wide as its share, standing on its caller's.
#include "base/hash.h"
#include "base/text.h"
#include "plots/html/parts.h"
#include "profile/views/call_tree.h"
#include "symbols/symbols.h"

enum {
    ROW_HEIGHT = 20,
    LABEL_ROOM = 30,
    MAX_DEPTH = 100,
    NARROWEST = 1000 /* as a fraction of the whole */
};

struct box {
    uint64_t start, filled; // where it starts, and how much of it its children have taken
    unsigned depth;         // 0 if it is not drawn
};

// Gives the greatest depth.
static unsigned lay_out(const struct call_tree *tree, struct box *boxes) {
    unsigned deepest = 0;
    for (size_t i = 1; i < tree->nodes.count; i++) {
        const struct call_node *node = &tree->nodes.items[i];
        struct box *parent = &boxes[node->parent];
        if (node->total <= tree->nodes.items[0].total / NARROWEST || parent->depth == MAX_DEPTH ||
            (node->parent && !parent->depth))
            continue;
        boxes[i] = (struct box){parent->start + parent->filled, 0, parent->depth + 1};
        parent->filled += node->total;
        if (boxes[i].depth > deepest)
            deepest = boxes[i].depth;
    }
    return deepest;
}

static void write_box(FILE *out, const char *name, const struct box *box, unsigned quantity,
                      uint64_t count, uint64_t whole) {
    fprintf(out, "<div style='left:%.3f%%;width:%.3f%%;bottom:%upx;background:hsl(%u 90%% 72%%)'",
            100 * (double)box->start / (double)whole, 100 * (double)count / (double)whole,
            (box->depth - 1) * ROW_HEIGHT, 10 + (unsigned)(hash_text(name) % 40));
    fprintf(out, " title='%s (%s): ", quantity_text(quantity, count).text,
            text_percent(count, whole).text);
    text_write_html(out, name);
    fputs("'>", out);
    char *shorter = symbol_shorten(name, LABEL_ROOM);
    text_write_html(out, shorter);
    free(shorter);
    fputs("</div>\n", out);
}

void html_flame_graph(FILE *out, const struct page *page) {
    const struct profile *profile = page->profile;
    struct call_tree tree;
    call_tree_build(&tree, profile, page->quantity);
    struct box *boxes = memory_new(tree.nodes.count, sizeof *boxes);
    unsigned deepest = lay_out(&tree, boxes);
    if (deepest) {
        html_element(out, "h2", "Flame graph of %s",
                     profile_quantity_label(profile, page->quantity));
        if (!profile_has_calls(profile, page->quantity))
            html_element(out, "p class=note", "Run with -g to see the callers too.");
        fprintf(out, "<div class=flame style='height:%upx'>\n", deepest * ROW_HEIGHT);
        for (size_t i = 1; i < tree.nodes.count; i++) {
            const struct call_node *node = &tree.nodes.items[i];
            if (boxes[i].depth)
                write_box(
                    out, profile_function_label(profile, &profile->functions.items[node->function]),
                    &boxes[i], page->quantity, node->total, tree.nodes.items[0].total);
        }
        fputs("</div>\n", out);
    }
    free(boxes);
    call_tree_free(&tree);
}
