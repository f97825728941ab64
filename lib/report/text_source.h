/* The source lines around a frame's line, when the file is at hand. */
#pragma once

#include "report/writers.h"

void text_source_write(const struct writer *writer, const struct place *place, size_t level,
                       unsigned indent);
