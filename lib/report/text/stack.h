/* A thread's frames in text. */
#pragma once

#include "report/writer.h"

void text_stack_write(const struct writer *writer, const struct stack *stack);
/* "parse at config.c:12", as a frame's line has it. */
void text_frame_put(const struct writer *writer, const struct source_frame *frame);
/* The name alone. Never NULL. */
const char *text_function(const struct writer *writer, const struct source_frame *frame);
