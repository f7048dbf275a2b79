#include "sim/why/calls.h"

enum {
    MAX_DEPTH = 512,
    MAX_FRAMES = 1 << 18,
};

struct stack_row {
    uint32_t frame, tally;
    struct run_counts runs; // kept out of the tally until the end, since the sites have their own
};

struct call_tree {
    struct map frame_of_call; // by parent and the call's site
    struct map row_of_site;   // by frame and the site's own tally
    VECTOR(struct stack_row) rows;
};

struct call_stack {
    uint32_t frame;
    uint32_t depth;
    uint64_t unlisted; // calls inside the frame that got no frame of their own
};

struct call_tree *call_tree_new(struct sim_result *result) {
    vector_push(&result->frames, (struct sim_frame){0});
    return memory_new(1, sizeof(struct call_tree));
}

void calls_start(struct core *core, const struct core *parent) {
    core->call_stack = memory_new(1, sizeof *core->call_stack);
    if (parent)
        *core->call_stack = *parent->call_stack;
}

void calls_end(struct core *core) {
    free(core->call_stack);
}

// 0 if there is no room for it.
static uint32_t frame_of(struct sim *sim, const struct call_stack *stack,
                         const struct stream_site *call) {
    uint64_t key = ((uint64_t)stack->frame << 46 ^ (uint64_t)call->module << 34) + call->offset;
    struct map *frames = &sim->call_tree->frame_of_call;
    uint32_t frame;
    for (; (frame = (uint32_t)map_get(frames, key)); key += 0x9e3779b97f4a7c15) {
        const struct sim_frame *known = &sim->result->frames.items[frame];
        if (known->parent == stack->frame && known->call.module == call->module &&
            known->call.offset == call->offset)
            return frame;
    }
    frame = (uint32_t)sim->result->frames.count;
    if (stack->depth == MAX_DEPTH || frame == MAX_FRAMES)
        return 0;
    vector_push(&sim->result->frames, (struct sim_frame){stack->frame, *call});
    map_set(frames, key, frame);
    return frame;
}

void calls_event(struct core *core, const struct stream_event *event) {
    struct call_stack *stack = core->call_stack;
    struct sim_result *result = core->sim->result;
    if (event->kind == STREAM_EXEC) {
        *stack = (struct call_stack){0};
    } else if (event->kind == STREAM_CALL) {
        uint32_t frame = stack->unlisted ? 0 : frame_of(core->sim, stack, &event->site);
        result->frames_cut |= !frame;
        if (frame)
            *stack = (struct call_stack){frame, stack->depth + 1, 0};
        else
            stack->unlisted++;
    } else if (stack->unlisted) {
        stack->unlisted--;
    } else if (stack->depth) {
        *stack =
            (struct call_stack){result->frames.items[stack->frame].parent, stack->depth - 1, 0};
    }
}

static struct stack_row *row_of(struct core *core, uint32_t site_tally) {
    struct call_tree *tree = core->sim->call_tree;
    struct sites *sites = core->sim->sites;
    uint64_t key = (uint64_t)core->call_stack->frame << 40 | site_tally;
    uint64_t number = map_get(&tree->row_of_site, key);
    if (!number) {
        uint32_t tally = sites_new_tally(sites, sites->site_of_tally.items[site_tally]);
        vector_push(&tree->rows,
                    (struct stack_row){.frame = core->call_stack->frame, .tally = tally});
        number = tree->rows.count;
        map_set(&tree->row_of_site, key, number);
    }
    return &tree->rows.items[number - 1];
}

uint32_t calls_tally(struct core *core, uint32_t site_tally) {
    return core->tally_mask ? row_of(core, site_tally)->tally : site_tally;
}

void calls_add_runs(struct core *core, uint32_t site_tally, struct run_counts counts) {
    run_counts_add(&row_of(core, site_tally)->runs, &counts, 1);
}

void call_tree_finish(struct sim *sim) {
    struct call_tree *tree = sim->call_tree;
    struct tallies *tallies = &sim->sites->tallies;
    map_free(&tree->frame_of_call);
    map_free(&tree->row_of_site);
    vector_each (row, &tree->rows) {
        uint32_t site = sim->sites->site_of_tally.items[row->tally];
        tally_merge(tallies, sim->sites->all.items[site].tally, row->tally);
        tally_add(tallies, row->tally, COUNTER_INSTRUCTIONS, row->runs.instructions);
        tally_add(tallies, row->tally, COUNTER_LOADS, row->runs.loads);
        tally_add(tallies, row->tally, COUNTER_STORES, row->runs.stores);
        runs_add_further(sim, row->tally, &row->runs, 1);
        vector_push(&sim->result->stack_rows, (struct sim_stack_row){row->frame, site, row->tally});
    }
    vector_free(&tree->rows);
    free(tree);
}
