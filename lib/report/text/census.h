/* What fills the heap, for people. */
#pragma once

#include "analysis/heap/census.h"
#include "base/output.h"

/* With `fold`, each table has only its first rows. */
void text_census_write(const struct census *census, bool fold, struct output *out);
