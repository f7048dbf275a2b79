// build: c++ -O0 -g -pthread
#include "own_lines.h"
