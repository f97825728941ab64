#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool error_set(struct error *error, enum error_kind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->kind = kind;
    return false;
}

bool error_set_errno(struct error *error, const char *format, ...)
{
    int number = errno;
    char what[sizeof error->message - 128]; /* a long path must not push the cause out */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    return error_set(error, number == ENOMEM ? ERROR_MEMORY : ERROR_IO, "%s: %s", what,
                     strerror(number));
}

bool error_set_no_memory(struct error *error)
{
    return error_set(error, ERROR_MEMORY, "out of memory");
}
