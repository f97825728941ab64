/* The parts of call frame information that text and JSON spell alike. */
#pragma once

#include "base/output.h"
#include "dwarf/cfi_entry_instructions.h"

/* "rbx", or "reg99" for a number that the architecture does not assign. */
void cfi_put_register(struct output *out, const struct arch *arch, uint64_t number);
/* "+16", "-8". */
void cfi_put_offset(struct output *out, int64_t offset);
/* "indirect pcrel sdata4". */
void cfi_put_encoding(struct output *out, uint8_t encoding);
/* "DW_OP_breg7 rsp+8; DW_OP_deref". */
void cfi_put_expression(struct output *out, const struct arch *arch, unsigned address_size,
                        struct cursor expression);
void cfi_put_operations(struct output *out, const struct arch *arch, const Dwarf_Op *ops,
                        size_t count);
/* Why a reader stopped early: "instruction 0x3f at 0x5c is unknown". */
void cfi_put_problem(struct output *out, const struct cfi_instruction_reader *reader);
