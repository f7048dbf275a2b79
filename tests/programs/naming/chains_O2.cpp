// build: c++ -O2 -g -pthread
#include "chains.h"
