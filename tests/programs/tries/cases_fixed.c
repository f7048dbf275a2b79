// build: gcc -g -O1 -pthread
#define FIXED 1
#include "cases.inc"
