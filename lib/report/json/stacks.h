/* The "threads" and "goroutines" of a JSON report. */
#pragma once

#include "report/json_stream.h"
#include "report/writer.h"

void json_stacks_write(const struct writer *writer, struct json_stream *json);
