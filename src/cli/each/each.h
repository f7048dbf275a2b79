// `sim --each`: a row for each lookup of each access, in the terminal or as CSV.
#pragma once

#include "cli/each/address_fields.h"
#include "cli/terminal/table.h"
#include "sim/counts/callbacks.h"

// Fill in from `machine` to `decimal`, and call each_begin.
struct each_report {
    struct lookup_observer observer;
    const struct machine *machine;
    FILE *terminal; // or NULL
    FILE *csv;      // or NULL; it takes the rows from the terminal
    unsigned word;  // as --word
    bool decimal;   // the terminal's addresses and tags

    uint64_t accesses;
    struct table rows; // not yet printed
    bool has_threads, has_levels;
    VECTOR(struct observed_contents *) contents; // the latest of each level and thread
};

// Prints the address's fields, and makes `observer` ready.
void each_begin(struct each_report *report);
// Prints the last rows and the final contents, and frees them.
void each_finish(struct each_report *report);

// Between its files.
const char *each_kind(const struct observed_access *access, const struct observed_lookup *lookup);
const char *each_bus(const struct observed_access *access);
// These are in words where addresses count words.
uint64_t each_unit(const struct each_report *report);
struct numeral each_number(const struct each_report *report, uint64_t number);
void each_write_heading(FILE *csv);
void each_write_rows(const struct each_report *report, const struct observed_access *access);
void each_add_rows(struct each_report *report, const struct observed_access *access);
void each_print_rows(struct each_report *report);
void each_print_fields(const struct each_report *report);
void each_print_contents(const struct each_report *report,
                         const struct observed_contents *contents);
