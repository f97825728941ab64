#include "core/link_map.h"

#include <elf.h>

enum { ENTRY_LIMIT = 1 << 16, HEADER_LIMIT = 256, DYNAMIC_LIMIT = 1024 };

static bool read_words(const struct memory *memory, uint64_t address, uint64_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!memory_read_word(memory, address + i * memory->word_size, &words[i]))
            return false;
    return true;
}

/* The program's dynamic section, from the program headers that the auxiliary vector points to. */
static uint64_t find_dynamic_section(const struct core *core, const struct memory *memory)
{
    uint64_t table, count, word = memory->word_size;
    if (!core_auxv(core, AT_PHDR, &table) || !core_auxv(core, AT_PHNUM, &count))
        return 0;
    uint64_t dynamic = 0, bias = 0;
    bool has_bias = false;
    for (uint64_t i = 0; i < MIN(count, HEADER_LIMIT); i++) {
        uint64_t header = table + i * (word == 8 ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr));
        uint64_t type, offset_and_address[2];
        if (!memory_read_unsigned(memory, header, 4, &type) ||
            !read_words(memory, header + word, offset_and_address, 2))
            return 0;
        /* Without PT_PHDR, as in a static PIE, the headers lie in the first load's first page. */
        if (type == PT_PHDR || (type == PT_LOAD && !has_bias && offset_and_address[0] == 0)) {
            bias = (type == PT_PHDR ? table : table & -core->page_size) - offset_and_address[1];
            has_bias = true;
        } else if (type == PT_DYNAMIC) {
            dynamic = offset_and_address[1];
        }
    }
    return dynamic && has_bias ? dynamic + bias : 0;
}

static uint64_t find_r_debug(const struct memory *memory, uint64_t dynamic)
{
    uint64_t entry[2];
    for (uint64_t i = 0; dynamic && i < DYNAMIC_LIMIT; i++) {
        if (!read_words(memory, dynamic + i * 2 * memory->word_size, entry, 2) ||
            entry[0] == DT_NULL)
            break;
        if (entry[0] == DT_DEBUG)
            return entry[1];
    }
    return 0;
}

void link_map_read(const struct core *core, const struct memory *memory, struct arena *arena,
                   struct link_map *out)
{
    link_map_read_from(memory, find_dynamic_section(core, memory), arena, out);
}

void link_map_read_from(const struct memory *memory, uint64_t dynamic, struct arena *arena,
                        struct link_map *out)
{
    enum { BIAS, NAME, DYNAMIC, NEXT, PREVIOUS, FIELD_COUNT };
    *out = (struct link_map){.r_debug = find_r_debug(memory, dynamic)};
    uint64_t address, previous = 0, fields[FIELD_COUNT];
    if (!out->r_debug || !memory_read_word(memory, out->r_debug + memory->word_size, &address))
        return;
    /* Checking the back link also ends a cycle. */
    while (
        address && out->entries.count < ENTRY_LIMIT &&
        read_words(memory, address, fields, FIELD_COUNT) && fields[PREVIOUS] == previous &&
        ARRAY_PUSH(arena, &out->entries,
                   (struct link_map_entry){address, fields[BIAS], fields[NAME], fields[DYNAMIC]})) {
        previous = address;
        address = fields[NEXT];
    }
}
