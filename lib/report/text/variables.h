/* A frame's variables in text: a line each, wrapped between members. */
#pragma once

#include "report/writer.h"

void text_variables_write(const struct writer *writer, const struct source_frame *frame,
                          unsigned indent);
