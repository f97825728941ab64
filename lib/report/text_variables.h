/* A frame's variables in text: a line each, wrapped between members. */
#pragma once

#include "report/writers.h"

void text_variables_write(const struct writer *writer, const struct frame *frame, size_t level,
                          unsigned indent);
