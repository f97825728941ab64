/* Every goroutine, with its state and its stack. */
#pragma once

#include "process/postmortem.h"

void go_list_goroutines(struct postmortem *postmortem, struct unwinder *unwinder);
