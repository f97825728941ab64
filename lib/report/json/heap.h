/* The heap in JSON, as docs/json.md describes it. */
#pragma once

#include "analysis/heap/census.h"
#include "report/json_stream.h"

/* The finding's fields, in the object that is open. */
void json_heap_finding_write(struct json_stream *json, const struct heap_finding *finding);
void json_census_write(const struct census *census, struct output *out);
