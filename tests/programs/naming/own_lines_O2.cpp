// build: c++ -O2 -g -pthread
#include "own_lines.h"
