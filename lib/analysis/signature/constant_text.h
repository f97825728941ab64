/* Telling a message's fixed words from the input that was put into it. */
#pragma once

#include "process/postmortem.h"

/* The whole words at the start of `message` that are a constant of `module`; may be "". */
const char *constant_text_of(struct postmortem *postmortem, struct module *module,
                             const char *message);
