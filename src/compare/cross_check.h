// The main job: simulate a program, measure it, and judge the two.
#pragma once

#include "compare/totals/totals.h"
#include "counters/plan.h"

struct cross_check_request {
    struct simulation_request simulation;
    struct measure_plan plan;
    bool what_if;                   // try every effect, whether or not anything diverges
    void (*progress)(unsigned run); // before each native run, if not NULL
};

struct cross_check {
    struct simulation simulation;
    struct what_if what_if;
    struct measurement measurement;
    struct comparison comparison;
    unsigned traced_runs;
    int interrupted_by;      // the signal that stopped it after the first run, or 0
    struct error unmeasured; // why measuring was impossible or was given up; or empty
    struct error
        uncounted; // why the kernel allows no counters, which timed loads do without; or empty
};

// Fails only if the simulation does, and then there is nothing to free.
bool cross_check(const struct cross_check_request *request, struct cross_check *check,
                 struct error *error);
void cross_check_free(struct cross_check *check);
