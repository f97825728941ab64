/* A Go program's goroutines in text, with those that are alike shown once. */
#pragma once

#include "report/writer.h"

/* For a hang's summary: a line for each of the `room` largest groups. */
void text_goroutine_counts_write(const struct writer *writer, size_t room);
/* All but those that are shown with their threads. */
void text_goroutines_write(const struct writer *writer);
/* The line that follows a goroutine's stack, if it is known where it was started. */
void text_creator_write(const struct writer *writer, const struct goroutine *goroutine);
