/* Fetching files by build ID from the servers that the user named, and from no others. A server
 * that fails gets a warning. One that is down or silent is not asked again. */
#pragma once

#include "module/download.h"
#include "module/search.h"

/* One more try of a search. Does nothing without servers. */
void debuginfod_search(struct search *search, enum download_kind kind, struct build_id id);
/* To end the advice about a missing file: how to use a server, or "" if that would be no news. */
const char *debuginfod_advice(const struct module *module);
