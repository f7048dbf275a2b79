#include "base/library.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

static void (*failure_handler)(const char *reason);

void library_on_failure(void (*handler)(const char *reason)) {
    failure_handler = handler;
}

void *library_symbol(struct library *library, const char *name) {
    if (!library->handle)
        library->handle = dlopen(library->name, RTLD_LAZY | RTLD_LOCAL);
    void *symbol = library->handle ? dlsym(library->handle, name) : NULL;
    if (symbol)
        return symbol;
    errno = ENOMEM; // dlerror sets it, except where the library could not be mapped
    if (failure_handler)
        failure_handler(dlerror());
    abort();
}
