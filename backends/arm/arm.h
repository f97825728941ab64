/* What the files for 32-bit arm share. */
#pragma once

#include "backends/code/computation.h"

enum { R7 = 7, R11 = 11, IP = 12, SP, LR, PC, D0 };
enum { THUMB = 1 }; /* the low bit of an address of Thumb code */

#define ARM_SAVED (SLOT_RANGE(4, R11) | SLOT_RANGE(D0 + 8, D0 + 15))

extern const struct instruction_set thumb_instructions;
extern const struct unwind_tables arm_unwind_tables;

/* The two instruction sets encode the same operations. Their decoders fill in these. */
struct arm_decoding {
    uint32_t pc; /* what reading r15 gives, aligned as for a load where that matters */
    struct instruction *out;
};

enum arm_operation { ARM_OTHER, ARM_ADD, ARM_SUBTRACT, ARM_MOVE, ARM_COMPARE };
enum arm_indexing { ARM_OFFSET, ARM_PRE_INDEXED, ARM_POST_INDEXED };

/* to = left OPERATION right, where `right` is a constant or one register. */
void arm_compute(const struct arm_decoding *d, enum arm_operation operation, int to, int left,
                 struct sum right);
/* One load or store. `offset` has no base. */
void arm_transfer(const struct arm_decoding *d, bool loads, int slot, unsigned size, int base,
                  struct sum offset, enum arm_indexing indexing);
/* ldrd and strd. */
void arm_transfer_pair(const struct arm_decoding *d, bool loads, int first, int second, int base,
                       struct sum offset, enum arm_indexing indexing);
/* ldm and stm, with their bits P, U, W and L in `mode`, as both instruction sets have them. */
void arm_transfer_list(const struct arm_decoding *d, unsigned mode, int base, uint64_t slots,
                       unsigned size);
enum { LIST_LOADS = 1, LIST_WRITES_BACK = 2, LIST_ASCENDS = 8, LIST_BEFORE = 16 };
/* bx and blx. */
void arm_branch_to_register(const struct arm_decoding *d, bool links, int slot);
/* VFP and the other coprocessors, whose low 28 bits are the same in both sets. */
void arm_coprocessor(const struct arm_decoding *d, uint32_t word);
/* Advanced SIMD, likewise for the low 24 bits. */
void arm_vector(const struct arm_decoding *d, uint32_t word, bool is_transfer);

static inline void arm_stop(struct instruction *out, bool is_trap)
{
    out->flow = FLOW_STOP;
    out->traps = is_trap;
}

static inline uint32_t rotate_right(uint32_t value, unsigned bits)
{
    return value >> bits | value << (-bits & 31);
}

/* All but `decode`, `compute`, `alignment`, `call_lengths`, `mode` and `fp_slot`. */
#define ARM_INSTRUCTION_SET                                                                        \
    .word_size = 4, .address_mask = UINT32_MAX, .slot_count = D0 + 16, .first_float_slot = D0,     \
    .sp_slot = SP, .link_slot = LR, .link_is_scratch = true, .predicates = true,                   \
    .callee_saved = ARM_SAVED, .stub_scratch = SLOT_BIT(IP)
