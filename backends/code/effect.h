/* What the instruction at a pc was about to do: the `describe` hook of target/code.h. */
#pragma once

#include "backends/code/instruction.h"

bool effect_describe(const struct instruction_set *set, const struct memory *memory,
                     const struct registers *registers, struct instruction_effect *out);
