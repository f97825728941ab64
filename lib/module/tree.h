/* Finding a file by its build ID, under any name and at any depth in the user's debug directories.
 * They are walked when a search first gets that far, and only once. */
#pragma once

#include "module/search.h"

/* One more try of a search, for each file that has this build ID. */
void tree_search(struct search *search, struct build_id id);
