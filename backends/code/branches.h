/* Where calls, stubs and jumps lead: the hooks of target/code.h, for any instruction set. */
#pragma once

#include "backends/code/instruction.h"

bool branches_call_before(const struct instruction_set *set, const struct memory *memory,
                          uint64_t return_address, struct branch_target *target);
bool branches_stub_target(const struct instruction_set *set, const struct memory *memory,
                          uint64_t address, struct branch_target *target);
size_t branches_exits(const struct instruction_set *set, const struct memory *memory,
                      const struct function_code *function, struct branch_target *targets,
                      size_t capacity);
