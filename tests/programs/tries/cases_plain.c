// build: gcc -g -O1 -pthread -Wl,-z,now
#define FIXED 0
#include "cases.inc"
