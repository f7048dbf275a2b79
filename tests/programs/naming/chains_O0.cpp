// build: c++ -O0 -g -pthread
#include "chains.h"
