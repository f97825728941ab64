/* The source lines around a frame's line, when the file is at hand. */
#pragma once

#include "report/writer.h"

void text_source_write(const struct writer *writer, const struct source_frame *frame,
                       unsigned indent);
