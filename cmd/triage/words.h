/* The sentences that triage's text and its page share. None is escaped, and none is NULL. */
#pragma once

#include "cmd/triage/groups.h"

enum { SHORT_BUILD_ID = 12 };

#define WORDS_FOR_STACKLESS "with no stack, so each is in a group of its own"

/* "6 crashes in 5 groups". */
const char *words_for_totals(const struct groups *groups, struct arena *arena);
/* How many crashes have this doubt, and what to do. "" if none has. */
const char *words_for_doubt(const struct groups *groups, enum doubt doubt, struct arena *arena);
/* "library libz.so.1 0123456789ab (12 of 12; 0 of 30 others)". */
const char *words_for_trait(const struct group *group, const struct trait *trait,
                            struct arena *arena);
/* "/usr/bin/server 0123456789ab". */
const char *words_for_build(const struct build *build, struct arena *arena);
