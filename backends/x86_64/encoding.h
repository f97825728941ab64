/* The fields of an x86 instruction: prefixes, opcode, ModRM, SIB, displacement and immediate. */
#pragma once

#include "backends/code/decoder.h"

enum x86_map { MAP_ONE_BYTE, MAP_0F, MAP_0F38, MAP_0F3A };

/* What an opcode does with its ModRM operands. Lower case is the same on bytes. */
enum x86_form {
    FORM_NO_MODRM = '.',
    FORM_INVALID = '!',
    FORM_WRITES_RM = 'E',
    FORM_WRITES_REG = 'G',
    FORM_WRITES_BOTH = 'X',
    FORM_READS = 'R',  /* writes no general register */
    FORM_STORES = 'S', /* writes memory or a vector register */
    FORM_NO_ACCESS = 'N',
};

struct x86_encoding {
    uint8_t length;
    uint8_t map, opcode;
    char form;
    enum { ENCODING_LEGACY, ENCODING_VEX, ENCODING_EVEX } scheme;
    uint8_t simd_prefix; /* 0x66, 0xf2, 0xf3 or 0 */
    bool is_32_bit;      /* the mode: i386 */
    bool has_rex, wide;  /* its operands are whole words, as with REX.W */
    bool operand_16, address_32, segment_based;
    uint8_t vector_size;
    bool broadcast;

    /* Registers are numbered as in the encoding, with their REX bits. */
    uint8_t reg, rm, vvvv;
    uint8_t group; /* ModRM.reg where it extends the opcode */
    bool in_memory, rip_relative, short_displacement;
    int8_t base, index; /* or -1 */
    uint8_t scale;
    int64_t displacement, immediate;
};

/* `bytes` has INSTRUCTION_MAX_LENGTH bytes. */
bool x86_encoding_parse(const uint8_t *bytes, bool is_32_bit, struct x86_encoding *out);
/* EVEX scales a one-byte displacement by the size of the access. 0 where that is not known here. */
unsigned x86_evex_displacement_unit(const struct x86_encoding *e);
