// build: gcc -g -O1 -pthread
#define FIXED 0
#include "cases.inc"
