/* A frame's variables in text: a line each, wrapped between members. */
#pragma once

#include "report/writer.h"

/* `shown_targets` remembers which pointers the stack's newer frames have followed already. */
void text_variables_write(const struct writer *writer, const struct source_frame *frame,
                          struct map *shown_targets, unsigned indent);

/* The first screen's fact about the members of an uncaught exception, if it has any of its own. */
void text_thrown_write(const struct writer *writer);
/* One value under its name, as a frame has it but never cut short. */
void text_value_write(const struct writer *writer, const struct value *value);
