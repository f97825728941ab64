/* The Rust panic that a thread is handling. None of this needs the library's debug info. */
#pragma once

#include "process/postmortem.h"

struct panic {
    const char *message; /* NULL for a payload that is no string */
    const char *file;
    uint32_t line, column;
    const char *earlier; /* the text of a panic that was still unwinding; or NULL */
};

/* `first` is the frame that raised the signal. The strings live in the postmortem's arena. */
bool panic_find(struct postmortem *postmortem, const struct stack *stack, size_t first,
                struct panic *out);
