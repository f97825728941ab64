#include "backends/x86_64/encoding.h"

#include "base/cursor.h"

/* clang-format off */
/* A row for each high digit of the opcode, in the letters of enum x86_form. A group has the form
 * of most of its members. */
static const char ONE_BYTE_FORMS[] =
    /* 0 */ "eEgG..!!eEgG..!!"
    /* 1 */ "eEgG..!!eEgG..!!"
    /* 2 */ "eEgG..!!eEgG..!!"
    /* 3 */ "eEgG..!!RRRR..!!"
    /* 4 */ "!!!!!!!!!!!!!!!!"
    /* 5 */ "................"
    /* 6 */ "!!!G!!!!.G.G...."
    /* 7 */ "................"
    /* 8 */ "eE!ERRxXeEgGENRE"
    /* 9 */ "..........!....."
    /* a */ "................"
    /* b */ "................"
    /* c */ "eE..!!eE......!."
    /* d */ "eEeE!!!.RRRRRRRR"
    /* e */ "..........!....."
    /* f */ "!.!!..eE......eE";

static const char MAP_0F_FORMS[] =
    /* 0 */ "RRGG!.....!.!N.R"
    /* 1 */ "RSRSRRRSNNNNNNNN"
    /* 2 */ "EERR!!!!RSRSGGRR"
    /* 3 */ "......!.!!!!!!!!"
    /* 4 */ "GGGGGGGGGGGGGGGG"
    /* 5 */ "GRRRRRRRRRRRRRRR"
    /* 6 */ "RRRRRRRRRRRRRRRR"
    /* 7 */ "RRRRRRR.RRRRRRES"
    /* 8 */ "................"
    /* 9 */ "eeeeeeeeeeeeeeee"
    /* a */ "...REERR...EEERG"
    /* b */ "eEGEGGGGGREEGGGG"
    /* c */ "xXRSRGRE........"
    /* d */ "RRRRRRSGRRRRRRRR"
    /* e */ "RRRRRRRSRRRRRRRR"
    /* f */ "RRRRRRRRRRRRRRRR";

/* 1, 2, 3: that many bytes; 4: four, whatever the prefixes; z: two or four; v: two, four or eight;
 * a: an address. */
static const char ONE_BYTE_IMMEDIATES[] =
    /* 0 */ "....1z......1z.."
    /* 1 */ "....1z......1z.."
    /* 2 */ "....1z......1z.."
    /* 3 */ "....1z......1z.."
    /* 4 */ "................"
    /* 5 */ "................"
    /* 6 */ "........zz11...."
    /* 7 */ "1111111111111111"
    /* 8 */ "1z.1............"
    /* 9 */ "................"
    /* a */ "aaaa....1z......"
    /* b */ "11111111vvvvvvvv"
    /* c */ "112...1z3.2..1.."
    /* d */ "................"
    /* e */ "1111111144.1...."
    /* f */ "......1z........";
/* clang-format on */

enum { REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8 };
enum { MAP_FP16 = 5, MAP_FP16_MORE = 6, MAP_XOP_8 = 8, MAP_XOP_A = 10 };

/* cursor_unsigned is not inline, and this is the analysis's innermost loop. */
static unsigned next_byte(struct cursor *cursor)
{
    if (cursor->offset < cursor->size)
        return cursor->bytes[cursor->offset++];
    cursor->failed = true;
    return 0;
}

/* Returns the first byte that is no prefix. */
static unsigned parse_prefixes(struct cursor *cursor, struct x86_encoding *out, unsigned *rex)
{
    for (;;) {
        unsigned byte = next_byte(cursor);
        if ((byte & 0xf0) == 0x40 && !out->is_32_bit) {
            *rex = byte;
            continue;
        }
        if (byte == 0x66) {
            out->operand_16 = true;
            out->simd_prefix = out->simd_prefix ? out->simd_prefix : byte;
        } else if (byte == 0xf2 || byte == 0xf3) {
            out->simd_prefix = byte;
        } else if (byte == 0x67) {
            out->address_32 = true;
        } else if (byte == 0x64 || byte == 0x65) {
            out->segment_based = true;
        } else if (byte != 0xf0 && (byte & 0xe7) != 0x26) {
            return byte;
        }
        *rex = 0; /* it counts only just before the opcode */
    }
}

/* VEX, XOP and EVEX. Returns the REX bits that the prefix stands for. */
static unsigned parse_vector_prefix(struct cursor *cursor, unsigned first, struct x86_encoding *out)
{
    static const uint8_t SIMD_PREFIXES[] = {0, 0x66, 0xf3, 0xf2};
    unsigned byte = next_byte(cursor);
    unsigned rex = ~byte >> 5 & (first == 0xc5 ? REX_R : REX_R | REX_X | REX_B);
    out->map = first == 0xc5 ? MAP_0F : byte & (first == 0x62 ? 7 : 31);
    if (first != 0xc5) {
        byte = next_byte(cursor);
        rex |= byte & 0x80 ? REX_W : 0;
    }
    out->scheme = first == 0x62 ? ENCODING_EVEX : ENCODING_VEX;
    out->vvvv = ~byte >> 3 & 15;
    out->simd_prefix = SIMD_PREFIXES[byte & 3];
    if (first == 0x62) {
        byte = next_byte(cursor);
        out->vector_size = 16 << (byte >> 5 & 3);
        out->broadcast = byte & 0x10;
    }
    return rex;
}

static char form_in_0f(const struct x86_encoding *e)
{
    bool scalar = e->simd_prefix == 0xf2 || e->simd_prefix == 0xf3;
    if (e->scheme != ENCODING_LEGACY) {
        if (e->opcode >= 0x40 && e->opcode <= 0x4f) /* mask registers, here and below */
            return FORM_READS;
        if (e->opcode >= 0x90 && e->opcode <= 0x9f)
            return e->opcode == 0x91   ? FORM_STORES
                   : e->opcode == 0x93 ? FORM_WRITES_REG
                                       : FORM_READS;
        if ((e->opcode == 0x78 || e->opcode == 0x79) && scalar) /* vcvtsd2usi */
            return FORM_WRITES_REG;
    }
    if ((e->opcode == 0x7e && e->simd_prefix == 0xf3) || /* movq to xmm; cvtps2pi */
        ((e->opcode == 0x2c || e->opcode == 0x2d) && !scalar))
        return FORM_READS;
    return MAP_0F_FORMS[e->opcode];
}

static char form_in_0f38(const struct x86_encoding *e)
{
    unsigned op = e->opcode;
    if (op == 0xf1 && e->simd_prefix != 0xf2) /* movbe */
        return FORM_STORES;
    if (op >= 0xf0) /* crc32, adcx and BMI; the group at f3 writes vvvv */
        return op == 0xf3 ? FORM_READS : FORM_WRITES_REG;
    bool narrows = e->scheme == ENCODING_EVEX && e->simd_prefix == 0xf3 && op >= 0x10 &&
                   op <= 0x35 && (op & 15) <= 5;
    bool masked = e->scheme == ENCODING_VEX && (op == 0x2e || op == 0x2f || op == 0x8e);
    bool scatters = e->scheme == ENCODING_EVEX &&
                    (op == 0x63 || op == 0x8a || op == 0x8b || (op >= 0xa0 && op <= 0xa3));
    return narrows || masked || scatters ? FORM_STORES : FORM_READS;
}

static char form_in_0f3a(unsigned op)
{
    if (op >= 0x14 && op <= 0x17) /* pextr, extractps */
        return FORM_WRITES_RM;
    if (op == 0x19 || op == 0x1b || op == 0x1d || op == 0x39 || op == 0x3b) /* vextract */
        return FORM_STORES;
    return op == 0xf0 ? FORM_WRITES_REG : FORM_READS; /* rorx */
}

static char form_of(const struct x86_encoding *e)
{
    switch (e->map) {
    case MAP_ONE_BYTE:
        if (e->is_32_bit && (e->opcode & 0xf0) == 0x40) /* inc, dec */
            return FORM_NO_MODRM;
        return e->scheme == ENCODING_LEGACY ? ONE_BYTE_FORMS[e->opcode] : FORM_INVALID;
    case MAP_0F:
    case MAP_FP16:
        return form_in_0f(e);
    case MAP_0F38:
        return form_in_0f38(e);
    case MAP_0F3A:
        return form_in_0f3a(e->opcode);
    default:
        return e->map == MAP_FP16_MORE || (e->map >= MAP_XOP_8 && e->map <= MAP_XOP_A)
                   ? FORM_READS
                   : FORM_INVALID;
    }
}

static void parse_modrm(struct cursor *cursor, unsigned rex, struct x86_encoding *out)
{
    unsigned modrm = next_byte(cursor), mode = modrm >> 6, base = modrm & 7;
    out->group = modrm >> 3 & 7;
    out->reg = out->group | (rex & REX_R ? 8 : 0);
    out->rm = base | (rex & REX_B ? 8 : 0);
    /* Moves of control registers ignore the mode. */
    out->in_memory = mode != 3 && !(out->map == MAP_0F && (out->opcode & 0xfc) == 0x20);
    if (!out->in_memory)
        return;
    bool has_sib = base == 4;
    if (has_sib) {
        unsigned sib = next_byte(cursor), index = (sib >> 3 & 7) | (rex & REX_X ? 8 : 0);
        out->index = index == 4 ? -1 : (int)index;
        out->scale = 1 << (sib >> 6);
        base = sib & 7;
    }
    bool no_base = mode == 0 && base == 5;
    out->base = no_base ? -1 : (int)(base | (rex & REX_B ? 8 : 0));
    out->rip_relative = no_base && !has_sib && !out->is_32_bit;
    out->short_displacement = mode == 1;
    if (mode != 0 || no_base)
        out->displacement = cursor_signed(cursor, mode == 1 ? 1 : 4);
}

static unsigned one_byte_immediate_size(const struct x86_encoding *e)
{
    char kind = ONE_BYTE_IMMEDIATES[e->opcode];
    if (kind == '.' || ((e->opcode & 0xfe) == 0xf6 && e->group >= 2)) /* only `test` has one */
        return 0;
    if (kind == 'a')
        return e->address_32 || e->is_32_bit ? 4 : 8;
    if (kind == 'v' && e->wide && !e->is_32_bit)
        return 8;
    if (kind == 'v' || kind == 'z')
        return e->operand_16 && !e->wide ? 2 : 4;
    return kind - '0';
}

static unsigned immediate_size(const struct x86_encoding *e)
{
    unsigned op = e->opcode;
    if (e->map == MAP_ONE_BYTE)
        return one_byte_immediate_size(e);
    if (e->map != MAP_0F)
        return e->map == MAP_XOP_A ? 4 : e->map == MAP_0F3A || e->map == MAP_XOP_8;
    if ((op & 0xf0) == 0x80)
        return 4;
    if (op == 0x78 && e->scheme == ENCODING_LEGACY && e->simd_prefix) /* extrq, insertq */
        return 2;
    return op == 0x0f || (op & 0xfc) == 0x70 || op == 0xa4 || op == 0xac || op == 0xba ||
           op == 0xc2 || (op >= 0xc4 && op <= 0xc6);
}

bool x86_encoding_parse(const uint8_t *bytes, bool is_32_bit, struct x86_encoding *out)
{
    *out = (struct x86_encoding){.is_32_bit = is_32_bit, .base = -1, .index = -1};
    struct cursor cursor = cursor_over(bytes, INSTRUCTION_MAX_LENGTH, false);
    unsigned rex = 0, byte = parse_prefixes(&cursor, out, &rex);
    bool xop =
        byte == 0x8f && cursor_remaining(&cursor) && (bytes[cursor.offset] & 31) >= MAP_XOP_8;
    if (byte == 0xc4 || byte == 0xc5 || byte == 0x62 || xop) {
        rex = parse_vector_prefix(&cursor, byte, out);
        byte = next_byte(&cursor);
    } else if (byte == 0x0f) {
        byte = next_byte(&cursor);
        out->map = byte == 0x38 ? MAP_0F38 : byte == 0x3a ? MAP_0F3A : MAP_0F;
        if (out->map != MAP_0F)
            byte = next_byte(&cursor);
    }
    out->opcode = byte;
    out->has_rex = rex;
    out->wide = is_32_bit && out->scheme == ENCODING_LEGACY ? !out->operand_16 : rex & REX_W;
    out->form = form_of(out);
    /* In 32-bit mode the address prefix asks for 16-bit addresses, which no compiler uses. */
    if (out->form == FORM_INVALID || (is_32_bit && out->address_32 && out->form != FORM_NO_MODRM))
        return false;
    if (out->form == FORM_NO_MODRM)
        out->rm = (byte & 7) | (rex & REX_B ? 8 : 0);
    else
        parse_modrm(&cursor, rex, out);
    unsigned size = immediate_size(out);
    if (size)
        out->immediate = cursor_signed(&cursor, size);
    out->length = cursor.offset;
    return !cursor.failed;
}

unsigned x86_evex_displacement_unit(const struct x86_encoding *e)
{
    if (e->map != MAP_0F)
        return 0;
    if (e->broadcast)
        return e->wide ? 8 : 4;
    switch (e->opcode) {
    case 0x10:
    case 0x11:
    case 0x58:
    case 0x59:
    case 0x5c ... 0x5f:
        return e->simd_prefix == 0xf3 ? 4 : e->simd_prefix == 0xf2 ? 8 : e->vector_size;
    case 0x28:
    case 0x29:
    case 0x2b:
    case 0x6f:
    case 0x74 ... 0x76:
    case 0x7f:
    case 0xda:
    case 0xe7:
    case 0xef:
        return e->vector_size;
    default:
        return 0;
    }
}
