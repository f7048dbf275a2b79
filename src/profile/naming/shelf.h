// Opens the symbols and lines of modules in idle time on another CPU, while the program is still
// running.
#pragma once

#include "symbols/lines.h"

struct open_file {
    struct image *image;
    struct lines *lines; // the system's too; NULL if it has none
};

// NULL where there is no other CPU. The rest accept that.
struct shelf *shelf_new(void);
void shelf_delete(struct shelf *shelf);

void shelf_order(struct shelf *shelf, const char *path);
// Gives away what it has opened of that build of the file, if anything. It opens no more after
// that.
struct open_file shelf_take(struct shelf *shelf, const char *path, const char *build_id);
