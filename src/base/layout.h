// The kernel puts a program's arguments and environment at the top of its stack, so their size
// moves every local variable to another cache set.
#pragma once

// Pads our own environment, which `argv` will inherit, so that together they take a multiple of
// 64K, whatever else is in the environment. Call it once.
void layout_fix(char *const *argv);
