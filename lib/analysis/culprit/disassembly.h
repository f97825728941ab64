/* Instructions as text, by Capstone, which is loaded on first use. */
#pragma once

#include "process/culprit.h"
#include "process/postmortem.h"

/* For a process that is about to fork many analyses, or to give up the right to open files. */
void disassembly_preload(void);

/* Fills in the instruction at `out->address`. Without the library, that gets a warning.
 * `function_start` is 0 if it is not known. */
void disassembly_list(struct postmortem *postmortem, uint64_t function_start, uint8_t mode,
                      struct faulting_instruction *out);
