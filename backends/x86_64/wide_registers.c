/* The x87, MMX and vector registers. Offsets are those of struct _fpstate_64 and struct _xstate in
 * <asm/sigcontext.h>. */
#include "backends/descriptors.h"
#include "backends/x86_64/x86.h"

enum {
    STATUS_WORD = 2,
    ST_REGISTERS = 32,
    XMM_REGISTERS = 160,
    SOFTWARE_BYTES = 464, /* XCR0 in a note; struct _fpx_sw_bytes in a signal frame */
    LEGACY_SIZE = 512,
    IN_USE = 512,
    YMM_HIGH_HALVES = 576,
    XSTATE_MAGIC = 0x46505853,
    /* AMD leaves out the 256 bytes that Intel has for MPX before the AVX-512 parts. */
    ZMM_HIGH_HALVES_INTEL = 1152,
    ZMM_HIGH_HALVES_AMD = 896,
    ZMM_HIGH_HALVES_SIZE = 512,
    AVX512_END_INTEL = 2688,
};

enum feature { FEATURE_YMM = 1 << 2, FEATURE_ZMM_HIGH = 1 << 6, FEATURE_ZMM_16_TO_31 = 1 << 7 };

struct save_area {
    const uint8_t *note; /* or NULL for one in memory */
    const struct memory *memory;
    uint64_t address;
    uint64_t size;
    uint64_t features;
};

static bool area_read(const struct save_area *area, size_t offset, void *out, size_t size)
{
    if (offset + size > area->size)
        return false;
    if (!area->note)
        return memory_read(area->memory, area->address + offset, out, size);
    memcpy(out, area->note + offset, size);
    return true;
}

static uint64_t area_number(const struct save_area *area, size_t offset, size_t size)
{
    uint8_t bytes[8];
    return area_read(area, offset, bytes, size) ? bytes_load(bytes, size, false) : 0;
}

static struct save_area find_area(const struct register_origin *origin, const struct memory *memory,
                                  uint64_t signal_area, uint32_t plain_note)
{
    struct save_area area = {.memory = memory, .address = signal_area};
    if (origin->signal_frame) {
        if (!area.address)
            return area;
        area.size = LEGACY_SIZE;
        if (area_number(&area, SOFTWARE_BYTES, 4) == XSTATE_MAGIC) {
            area.features = area_number(&area, SOFTWARE_BYTES + 8, 8);
            area.size = area_number(&area, SOFTWARE_BYTES + 16, 4);
        }
        return area;
    }
    const struct note *extended = thread_notes_find(origin->notes, NT_X86_XSTATE);
    const struct note *note = extended ? extended : thread_notes_find(origin->notes, plain_note);
    if (note)
        area = (struct save_area){.note = note->bytes, .memory = memory, .size = note->size};
    if (extended)
        area.features = area_number(&area, SOFTWARE_BYTES, 8);
    return area;
}

/* A part that is not in use is all zeros, whatever bytes stand in its place. */
static bool read_part(const struct save_area *area, enum feature feature, size_t offset,
                      uint8_t *out, size_t size)
{
    if (!(area->features & feature) || !area_read(area, offset, out, size))
        return false;
    if (!(area_number(area, IN_USE, 8) & feature))
        memset(out, 0, size);
    return true;
}

static size_t read_vector(const struct save_area *area, unsigned index, uint8_t *out)
{
    size_t zmm = area->size >= AVX512_END_INTEL ? ZMM_HIGH_HALVES_INTEL : ZMM_HIGH_HALVES_AMD;
    if (index >= 16) {
        size_t offset = zmm + ZMM_HIGH_HALVES_SIZE + 64 * (index - 16);
        return read_part(area, FEATURE_ZMM_16_TO_31, offset, out, 64) ? 64 : 0;
    }
    if (!area_read(area, XMM_REGISTERS + 16 * index, out, 16))
        return 0;
    if (!read_part(area, FEATURE_YMM, YMM_HIGH_HALVES + 16 * index, out + 16, 16))
        return 16;
    return read_part(area, FEATURE_ZMM_HIGH, zmm + 32 * index, out + 32, 32) ? 64 : 32;
}

size_t x86_read_wide_register(const struct register_origin *origin, const struct memory *memory,
                              uint64_t signal_area, uint32_t plain_note, unsigned number,
                              uint8_t out[REGISTER_MAX_SIZE])
{
    if (!origin->whole_context)
        return 0;
    struct save_area area = find_area(origin, memory, signal_area, plain_note);
    if (number - X86_64_DWARF_XMM0 < 16)
        return read_vector(&area, number - X86_64_DWARF_XMM0, out);
    if (number - X86_64_DWARF_XMM16 < 16)
        return read_vector(&area, number - X86_64_DWARF_XMM16 + 16, out);
    if (number - X86_64_DWARF_ST0 < 8) {
        memset(out, 0, 16);
        return area_read(&area, ST_REGISTERS + 16 * (number - X86_64_DWARF_ST0), out, 10) ? 16 : 0;
    }
    if (number - X86_64_DWARF_MM0 < 8) {
        /* The area is in stack order, and MMX names the physical registers. */
        unsigned top = area_number(&area, STATUS_WORD, 2) >> 11 & 7;
        unsigned position = (number - X86_64_DWARF_MM0 - top) & 7;
        return area_read(&area, ST_REGISTERS + 16 * position, out, 8) ? 8 : 0;
    }
    return 0;
}
