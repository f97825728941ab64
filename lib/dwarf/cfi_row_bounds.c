/* libdw finds an entry through .eh_frame_hdr, but does not tell its bounds. */
#include "base/cursor.h"
#include "dwarf/cfi_row.h"

#include <dwarf.h>
#include <gelf.h>

enum { TABLE_COUNT = 8, TABLE_START = 12, TABLE_ROW = 8, FDE_START = 8, FDE_LENGTH = 12 };

bool cfi_find_segment(struct module *module, uint32_t type, struct code_range *out)
{
    Elf *elf = module_elf(module);
    GElf_Phdr header;
    for (int i = 0; elf && i < UINT8_MAX && gelf_getphdr(elf, i, &header); i++)
        if (header.p_type == type) {
            out->start = header.p_vaddr + module->bias;
            out->end = out->start + header.p_memsz;
            return true;
        }
    return false;
}

static bool find_table(struct debug_info *debug, struct module *module, uint64_t *table)
{
    /* The version and encodings that every linker writes. */
    static const uint8_t USUAL[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                    DW_EH_PE_datarel | DW_EH_PE_sdata4};
    struct code_range segment;
    uint8_t head[sizeof USUAL];
    if (!cfi_find_segment(module, PT_GNU_EH_FRAME, &segment))
        return false;
    *table = segment.start;
    return memory_read(debug->memory, *table, head, sizeof head) &&
           memcmp(head, USUAL, sizeof head) == 0;
}

/* `base` plus the signed 32-bit number at `address`; 0 if that cannot be read. */
static uint64_t read_relative(const struct memory *memory, uint64_t address, uint64_t base)
{
    uint64_t offset;
    return memory_read_unsigned(memory, address, 4, &offset) ? base + sign_extend(offset, 32) : 0;
}

bool cfi_entry_bounds(struct debug_info *debug, struct module *module, uint64_t address,
                      uint64_t *start, uint64_t *end)
{
    const struct memory *memory = debug->memory;
    uint64_t table, low = 0, high;
    if (!find_table(debug, module, &table) ||
        !memory_read_unsigned(memory, table + TABLE_COUNT, 4, &high))
        return false;
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if (read_relative(memory, table + TABLE_START + middle * TABLE_ROW, table) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0)
        return false;
    uint64_t row = table + TABLE_START + (low - 1) * TABLE_ROW;
    uint64_t entry = read_relative(memory, row + 4, table);
    *start = read_relative(memory, row, table);
    *end = read_relative(memory, entry + FDE_LENGTH, *start);
    /* Agreement on the start shows that the entry has the usual encoding too. */
    return *start == read_relative(memory, entry + FDE_START, entry + FDE_START) && address < *end;
}
