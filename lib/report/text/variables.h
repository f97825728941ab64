/* A frame's variables in text: a line each, wrapped between members. */
#pragma once

#include "report/writer.h"

/* `shown_targets` remembers which pointers the stack's newer frames have followed already. */
void text_variables_write(const struct writer *writer, const struct source_frame *frame,
                          struct map *shown_targets, unsigned indent);
