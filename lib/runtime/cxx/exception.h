/* The C++ exception that a thread is handling. None of this needs the library's debug info. */
#pragma once

#include "process/postmortem.h"

struct exception {
    const char *type;
    const char *what;               /* or NULL */
    uint64_t object, type_info;     /* addresses */
    const struct exception *nested; /* the one that it was thrown for, by std::throw_with_nested */
    bool is_terminating; /* the terminate handler is on the stack, even if it has no name */
};

/* `first` is the frame that raised the signal. The strings live in the postmortem's arena. */
bool exception_find(struct postmortem *postmortem, const struct stack *stack, size_t first,
                    struct exception *out);
