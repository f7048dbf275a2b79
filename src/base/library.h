// Shared libraries that only a few commands need, loaded when one does. Linked in the usual way,
// they would add 9 MB and 9 ms to every run. packaging/deb.sh lists them too.
#pragma once

struct library {
    const char *name; // its soname, as in "libz.so.1"
    void *_Atomic handle;
};

// A library that cannot be loaded ends the process, as it would have at the start. The handler,
// which cli/ installs, finds the cause in errno and must not return. Without one, that aborts.
void library_on_failure(void (*handler)(const char *reason));
// Any thread may call it.
void *library_symbol(struct library *library, const char *name);

// A function of a library, with the type that its header declares.
#define LIBRARY_FUNCTION(library, function)                                                        \
    ((__typeof__(&(function)))library_symbol(library, #function))
