// build: g++ -g -O1
#define FIXED 0
#include "classes.inc"
