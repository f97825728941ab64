/* The diagnosis in JSON. */
#pragma once

#include "model/report.h"
#include "report/json_stream.h"

/* The report's "crash", "deadlocks" and "lock_waits". */
void json_crash_write(struct json_stream *json, const struct report *report);
/* A location's fields, into an object that is already open. */
void json_location_write(struct json_stream *json, const struct location *location);
void json_wait_write(struct json_stream *json, const char *key, const struct thread_wait *wait);
