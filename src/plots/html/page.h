// A result as one HTML file that needs no network and runs no script.
#pragma once

#include "plots/html/content.h"

#include <stdio.h>

void page_write(FILE *out, const struct page *page);
