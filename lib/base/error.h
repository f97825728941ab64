/* Fatal trouble: a function returns false or NULL and fills the caller's error. */
#pragma once

#include <stdbool.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

enum error_kind {
    ERROR_NONE,
    ERROR_IO,          /* the system refused */
    ERROR_FORMAT,      /* the input is not what it has to be */
    ERROR_UNSUPPORTED, /* valid input that corewalk does not handle */
    ERROR_LIMIT,       /* past a documented limit */
    ERROR_MEMORY,
};

struct error {
    enum error_kind kind;
    char message[1024]; /* one line: the cause, then what to do; may hold untrusted bytes */
};

/* These all return false, so that a failing function can end in `return error_set(...)`. */
bool error_set(struct error *error, enum error_kind kind, const char *format, ...) PRINTF_LIKE(3);
/* Appends ": " and the text of errno. */
bool error_set_errno(struct error *error, const char *format, ...) PRINTF_LIKE(2);
bool error_set_no_memory(struct error *error);
