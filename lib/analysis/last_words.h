/* Where each runtime leaves its last words. None of this needs the runtime's debug info.
 * `first` is the frame that raised the signal; the strings live in the postmortem's arena. */
#pragma once

#include "analysis/postmortem.h"

/* What glibc printed before it last called abort, which may have been long ago; or NULL. */
const char *libc_abort_message(struct postmortem *postmortem, const struct stack *stack,
                               size_t first);
/* The text of musl's assert, from the arguments that it left on the stack; or NULL. */
const char *libc_assert_arguments(struct postmortem *postmortem, const struct stack *stack,
                                  size_t first);

struct exception {
    const char *type;
    const char *what;    /* or NULL */
    bool is_terminating; /* the terminate handler is on the stack, even if it has no name */
};

/* The C++ exception that the thread is handling, which is also the one it terminates for. */
bool exception_find(struct postmortem *postmortem, const struct stack *stack, size_t first,
                    struct exception *out);

struct panic {
    const char *message; /* NULL for a payload that is no string */
    const char *file;
    uint32_t line, column;
    const char *earlier; /* the text of a panic that was still unwinding; or NULL */
};

/* The Rust panic that frames from `first` on are handling. */
bool panic_find(struct postmortem *postmortem, const struct stack *stack, size_t first,
                struct panic *out);
