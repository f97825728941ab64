/* The culprit in words, for the formats that people read. Each is NULL if there is nothing to say.
 */
#pragma once

#include "process/culprit.h"

/* "order->card = 0x0 (in rax), on the way to limit". */
const char *culprit_describe(const struct culprit *culprit, struct arena *arena);
/* "shop->cart in checkout (frame #1)". */
const char *culprit_describe_origin(const struct culprit *culprit, struct arena *arena);
