/* How a Go program died. Whatever went wrong, the runtime prints it and then raises SIGABRT. */
#pragma once

#include "process/inquest.h"

struct stack *go_find_crashed_thread(struct postmortem *postmortem);
void go_revise_strike(struct inquest *inquest);
bool go_explain_ending(struct inquest *inquest);
