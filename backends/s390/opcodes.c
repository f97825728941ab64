/* Opcodes are from the z/Architecture Principles of Operation, appendix B. Each page of them has
 * the effect of most of its members, and a list of exceptions. */
#include "backends/s390/opcodes.h"

enum { PAIR = WRITES_R1 | WRITES_PAIRS, TWO_PAIRS = PAIR | WRITES_R2 | WRITES_LOW };

/* Lists of opcodes read better several to a line. */
/* clang-format off */

unsigned s390_opcode(const uint8_t *bytes)
{
    unsigned page = bytes[0] << 8;
    switch (bytes[0]) {
    case 0x01: case 0xb2: case 0xb3: case 0xb9: case 0xe5:
        return page | bytes[1];
    case 0xa5: case 0xa7: case 0xc0: case 0xc2: case 0xc4: case 0xc6: case 0xc8: case 0xcc:
        return page | (bytes[1] & 15);
    case 0xe3: case 0xe6: case 0xe7: case 0xeb: case 0xec: case 0xed:
        return page | bytes[5];
    default:
        return page;
    }
}

static unsigned one_byte(unsigned op)
{
    switch (op) {
    case 0x00: case 0x07: case 0x15: case 0x19: case 0x29: case 0x39: case 0x47: case 0xaf:
    case 0xc5: case 0xc7:
        return 0;
    case 0x0a: case 0x44: case 0xd0: case 0xdd: /* svc, ex, trtr, trt */
        return WRITES_LOW;
    case 0x0e: case 0x0f: case 0xa8: case 0xa9: case 0xee: /* mvcl, clcl and the like */
        return TWO_PAIRS;
    case 0x1c: case 0x8c ... 0x8f:
        return PAIR;
    case 0x1d:
        return PAIR | DIVIDES;
    case 0x20 ... 0x28: case 0x2a ... 0x38: case 0x3a ... 0x3f:
        return WRITES_F1;
    case 0x40: case 0x42: case 0x4e: case 0x50: case 0x60: case 0x70: case 0x90: case 0x92:
    case 0x94: case 0x96: case 0x97: case 0x9b: case 0xbe: case 0xd1 ... 0xd4: case 0xd6 ... 0xdc:
    case 0xde ... 0xe2: case 0xe8 ... 0xea: case 0xf0 ... 0xf8: case 0xfa ... 0xfd:
        return STORES;
    case 0x49: case 0x55: case 0x59: case 0x69: case 0x79: case 0x91: case 0x95: case 0x9a:
    case 0xbd: case 0xd5: case 0xf9:
        return READS;
    case 0x43: case 0x48: case 0x4a ... 0x4c: case 0x4f: case 0x54: case 0x56 ... 0x58: case 0x5a:
    case 0x5b: case 0x5e: case 0x5f: case 0x71: case 0x98: case 0xbf:
        return WRITES_R1 | READS;
    case 0x5c:
        return PAIR | READS;
    case 0x5d:
        return PAIR | READS | DIVIDES;
    case 0x67: case 0x68: case 0x6a ... 0x6f: case 0x78: case 0x7a ... 0x7f:
        return WRITES_F1 | READS;
    case 0xba:
        return WRITES_R1 | STORES;
    case 0xbb:
        return PAIR | STORES;
    default:
        return WRITES_R1;
    }
}

static unsigned page_b2(unsigned op)
{
    switch (op) {
    case 0x22: case 0x4f: case 0x52: case 0xec: /* ipm, ear, msr, etnd */
        return WRITES_R1;
    case 0x55: case 0x5d: case 0x5e: /* mvst, clst, srst */
        return WRITES_R1 | WRITES_R2;
    case 0x41: case 0x57: case 0x63: case 0xa5 ... 0xa7:
        return TWO_PAIRS;
    case 0x05: case 0x78: case 0x7c: case 0x9c: case 0xb0: /* clocks, stfpc, stfle */
        return STORES | WRITES_LOW;
    case 0x9d:
        return READS;
    default:
        return 0;
    }
}

static unsigned page_b3(unsigned op)
{
    switch (op) {
    case 0x8c: case 0x98 ... 0x9e: case 0xa8 ... 0xae: case 0xb8 ... 0xba: case 0xc8 ... 0xca:
    case 0xcd: case 0xe1 ... 0xe3: case 0xe5: case 0xe7: case 0xe9 ... 0xeb: case 0xed: case 0xef:
        return WRITES_R1;
    case 0x08: case 0x09: case 0x18: case 0x19: case 0x48: case 0x49: case 0x69: case 0x84:
    case 0x85: case 0xe0: case 0xe4: case 0xe8: case 0xec: case 0xf4: case 0xfc:
        return 0;
    case 0x05 ... 0x07: case 0x16: case 0x40 ... 0x43: case 0x47: case 0x4a ... 0x4d: case 0x65:
    case 0x76: case 0x92: case 0x96: case 0xa2: case 0xa6: case 0xd8 ... 0xdf:
        return WRITES_F1 | WRITES_PAIRS;
    default:
        return WRITES_F1;
    }
}

static unsigned page_b9(unsigned op)
{
    switch (op) {
    case 0x20: case 0x21: case 0x30: case 0x31: case 0xcd: case 0xcf: case 0xdd: case 0xdf:
        return 0;
    case 0x60: case 0x61: case 0x72: case 0x73:
        return TRAPS;
    case 0x0d: case 0x1d: case 0x87: case 0x97:
        return PAIR | DIVIDES;
    case 0x83: case 0x86: case 0x96: case 0xec:
        return PAIR;
    case 0x1e: case 0x28 ... 0x2f: case 0x38 ... 0x3f: case 0x90 ... 0x93: case 0xb0 ... 0xb3:
    case 0xbd ... 0xbf: /* ciphers, digests and translations */
        return TWO_PAIRS;
    case 0x51 ... 0x53: case 0x59 ... 0x5b:
        return WRITES_F1;
    default:
        return WRITES_R1;
    }
}

static unsigned page_e3(unsigned op)
{
    switch (op) {
    case 0x24 ... 0x26: case 0x2e: case 0x2f: case 0x3e: case 0x3f: case 0x49: case 0x50: case 0x70:
    case 0x72: case 0x8e: case 0xc3: case 0xc7: case 0xcb:
        return STORES;
    case 0x20: case 0x21: case 0x30: case 0x31: case 0x34: case 0x47: case 0x4d: case 0x55:
    case 0x59: case 0x79: case 0xcd: case 0xcf:
        return READS;
    case 0x36: /* pfd */
        return 0;
    case 0x46: case 0x71: case 0x75:
        return WRITES_R1;
    case 0x0d: case 0x1d: case 0x87: case 0x97:
        return PAIR | READS | DIVIDES;
    case 0x5c: case 0x84: case 0x86: case 0x8f: case 0x96:
        return PAIR | READS;
    default:
        return WRITES_R1 | READS;
    }
}

static unsigned page_eb(unsigned op)
{
    switch (op) {
    case 0x24: case 0x26: case 0x2c: case 0x2d: case 0x52: case 0x54: case 0x56: case 0x57:
    case 0x6a: case 0x6e: case 0x7a: case 0x7e: case 0x90: case 0x9b: case 0xe1: case 0xe3:
    case 0xf3:
        return STORES;
    case 0x20: case 0x21: case 0x23: case 0x2b: case 0x51: case 0x55: case 0x9a: case 0xc0:
        return READS;
    case 0x04: case 0x80: case 0x81: case 0x96: case 0x98: case 0xe0: case 0xe2: case 0xf2:
        return WRITES_R1 | READS;
    case 0x14: case 0x30: case 0xe4 ... 0xea: case 0xf4 ... 0xfa:
        return WRITES_R1 | STORES;
    case 0x31: case 0x3e:
        return PAIR | STORES;
    case 0x8e: case 0x8f:
        return TWO_PAIRS;
    default:
        return WRITES_R1;
    }
}

static unsigned page_ec(unsigned op)
{
    switch (op) {
    case 0x64: case 0x65: case 0x76: case 0x77: case 0x7c ... 0x7f: case 0xe4 ... 0xff:
        return 0;
    case 0x70 ... 0x73:
        return TRAPS;
    default:
        return WRITES_R1;
    }
}

static unsigned page_ed(unsigned op)
{
    switch (op) {
    case 0x10 ... 0x12: case 0x50 ... 0x59: /* tests of the data class */
        return 0;
    case 0x08: case 0x09: case 0x18: case 0x19:
        return READS;
    case 0x05 ... 0x07:
        return WRITES_F1 | WRITES_PAIRS | READS;
    case 0x66: case 0x67:
        return STORES;
    default:
        return WRITES_F1 | READS;
    }
}

/* The first sixteen vector registers overlay the floating-point ones. */
static unsigned vector_pages(unsigned opcode)
{
    switch (opcode) {
    case 0xe708 ... 0xe70e: case 0xe71a: case 0xe71b: case 0xe73e: case 0xe73f:
    case 0xe609 ... 0xe60f: case 0xe63d: case 0xe63f:
        return STORES;
    case 0xe700 ... 0xe707: case 0xe712: case 0xe713: case 0xe736: case 0xe737:
    case 0xe601 ... 0xe607: case 0xe635: case 0xe637:
        return WRITES_F1 | READS;
    case 0xe721: case 0xe727: case 0xe650: case 0xe652:
        return WRITES_R1;
    case 0xe7ca: case 0xe7cb: case 0xe7d8: case 0xe7d9: case 0xe7db:
        return 0;
    default:
        return WRITES_F1;
    }
}

static unsigned small_pages(unsigned opcode)
{
    switch (opcode) {
    case 0x0100 ... 0x01ff: case 0xc600: /* exrl */
        return WRITES_LOW;
    case 0xa700 ... 0xa704: case 0xa70e: case 0xa70f: case 0xc004: case 0xc20c ... 0xc20f:
    case 0xc602: case 0xcc0d: case 0xcc0f: case 0xe560: case 0xe561:
        return 0;
    case 0xc407: case 0xc40b: case 0xc40f: case 0xe500 ... 0xe54f:
        return STORES;
    case 0xc402 ... 0xc406: case 0xc408: case 0xc40c ... 0xc40e:
        return WRITES_R1 | READS;
    case 0xc604 ... 0xc60f: case 0xe550 ... 0xe55f:
        return READS;
    case 0xc800 ... 0xc80f:
        return PAIR | WRITES_LOW;
    default:
        return WRITES_R1;
    }
}

unsigned s390_effects(unsigned opcode)
{
    unsigned op = opcode & 0xff;
    switch (opcode >> 8) {
    case 0xb2:
        return page_b2(op);
    case 0xb3:
        return page_b3(op);
    case 0xb9:
        return page_b9(op);
    case 0xe3:
        return page_e3(op);
    case 0xeb:
        return page_eb(op);
    case 0xec:
        return page_ec(op);
    case 0xed:
        return page_ed(op);
    case 0xe6: case 0xe7:
        return vector_pages(opcode);
    case 0x01: case 0xa5: case 0xa7: case 0xc0: case 0xc2: case 0xc4: case 0xc6: case 0xc8:
    case 0xcc: case 0xe5:
        return small_pages(opcode);
    default:
        return one_byte(opcode >> 8);
    }
}
