/* Fetching files by build ID from the servers that the user named, and from no others. */
#pragma once

#include "module/search.h"

enum debuginfod_kind { DEBUGINFOD_EXECUTABLE, DEBUGINFOD_DEBUG_FILE };

/* One more try of a search. Does nothing without servers, or once they have failed to answer. */
void debuginfod_search(struct search *search, enum debuginfod_kind kind, struct build_id id);
void debuginfod_close(struct debuginfod *debuginfod);
