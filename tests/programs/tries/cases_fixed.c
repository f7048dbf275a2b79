// build: gcc -g -O1 -pthread -Wl,-z,now
#define FIXED 1
#include "cases.inc"
