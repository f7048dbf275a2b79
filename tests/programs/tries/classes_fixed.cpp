// build: g++ -g -O1
#define FIXED 1
#include "classes.inc"
