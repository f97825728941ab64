/* A Go program's goroutines in text, with those that are alike shown once. */
#pragma once

#include "report/writer.h"

/* All but the crashed one, whose stack is its thread's. */
void text_goroutines_write(const struct writer *writer);
/* The line that follows a goroutine's stack, if it is known where it was started. */
void text_creator_write(const struct writer *writer, const struct goroutine *goroutine);
