#include "base/error.h"

#include "base/limit.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void append(struct error *error, const char *text) {
    size_t used = strlen(error->message);
    size_t length = strnlen(text, sizeof error->message - 1 - used);
    memcpy(error->message + used, text, length);
    error->message[used + length] = '\0';
}

static void compose(struct error *error, const char *cause, const char *format, va_list arguments) {
    vsnprintf(error->message, sizeof error->message, format, arguments);
    if (cause) {
        append(error, ": ");
        append(error, cause);
    }
}

void error_format(struct error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    compose(error, NULL, format, arguments);
    va_end(arguments);
    error->kind = ERROR_OWN;
}

void error_format_errno(struct error *error, const char *format, ...) {
    int number = errno;
    struct cause cause = limit_explain(number);
    va_list arguments;
    va_start(arguments, format);
    compose(error, cause.text, format, arguments);
    va_end(arguments);
    error->kind = cause.is_limit ? ERROR_LIMIT : ERROR_OWN;
    errno = number;
}

void error_format_prefix(struct error *error, const char *format, ...) {
    struct error cause = *error;
    va_list arguments;
    va_start(arguments, format);
    compose(error, cause.message, format, arguments);
    va_end(arguments);
}
