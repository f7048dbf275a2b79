// Puts a file into the executable, so that it is found without the checkout. The path is relative
// to the project's root, and a makefile must make the object depend on it.
#pragma once

#include "base/error.h"

// Defines NAME and NAME_end around the file's bytes. A zero byte follows them.
#define EMBED(name, path)                                                                          \
    __asm__(".pushsection .rodata\n" #name ":\n.incbin \"" path "\"\n" #name                       \
            "_end:\n.byte 0\n.popsection");                                                        \
    extern const char __attribute__((visibility("hidden"))) name[], /* NOLINT: a declarator */     \
        __attribute__((visibility("hidden"))) name##_end[]

// Writes an embedded program into a new temporary folder, and gives its path.
char *embed_unpack(const char *name, const char *start, const char *end, struct error *error);
// Removes the program and its folder, and frees the path.
void embed_remove(char *path);
