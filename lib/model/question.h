/* Evaluating a user's expression in a frame of the report. */
#pragma once

#include "expr/expr.h"
#include "model/frames.h"

/* The frame that a question about this thread is about, unless it names another: the one to look at
 * first, or else the newest of the program's own. False if the thread has no frames. */
bool question_default_frame(const struct report *report, const struct stack *stack,
                            struct source_frame *out);

/* `frame` may be NULL, and then only what is outside functions is known. */
bool question_ask(const struct report *report, const struct source_frame *frame, const char *text,
                  struct arena *scratch, struct value *out, struct expr_error *error);

/* The nearest of the program's own frames that has a variable of this name: one newer than `from`
 * if there is one, and else an older. */
bool question_frame_with(const struct report *report, const struct stack *stack,
                         const struct source_frame *from, const char *name,
                         struct source_frame *out);
