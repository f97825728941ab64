#include "dwarf/unit.h"

#include "base/text.h"

#include <gelf.h>

enum { NEWEST_KNOWN_VERSION = 5 };

struct cursor debug_section(Dwarf *dwarf, const char *name)
{
    Elf *elf = dwarf_getelf(dwarf);
    const char *identity = elf_getident(elf, NULL);
    size_t names;
    if (!identity || elf_getshdrstrndx(elf, &names) != 0)
        return cursor_over("", 0, false);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || header.sh_flags & (SHF_COMPRESSED | SHF_GROUP))
            continue;
        const char *found = elf_strptr(elf, names, header.sh_name);
        if (!found || !(text_starts_with(found, ".debug_") || text_starts_with(found, ".zdebug_")))
            continue;
        Elf_Data *data = strcmp(strchr(found, '_') + 1, name) ? NULL : elf_getdata(section, NULL);
        if (data && data->d_buf)
            return cursor_over(data->d_buf, data->d_size, identity[EI_DATA] == ELFDATA2MSB);
    }
    return cursor_over("", 0, false);
}

struct cursor debug_section_table(struct cursor *section, uint8_t *offset_size)
{
    uint64_t length = cursor_unsigned(section, 4);
    *offset_size = length == UINT32_MAX ? 8 : 4;
    if (*offset_size == 8)
        length = cursor_unsigned(section, 8);
    const uint8_t *bytes = cursor_take(section, length);
    return bytes ? cursor_over(bytes, length, section->big_endian) : cursor_over("", 0, false);
}

static uint64_t lowest_code_address(Elf *elf)
{
    uint64_t lowest = UINT64_MAX;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR)
            lowest = MIN(lowest, header.sh_addr);
    return lowest == UINT64_MAX ? 1 : lowest;
}

/* Adds one unit's ranges, joining those that only alignment keeps apart: a C++ unit has one for
 * each function. */
static void read_arange_table(struct arena *arena, struct debug_module *owner, struct cursor table,
                              uint8_t offset_size)
{
    enum { MAX_PADDING = 15 };
    uint64_t version = cursor_unsigned(&table, 2);
    uint64_t unit = cursor_unsigned(&table, offset_size);
    size_t size = cursor_unsigned(&table, 1);
    if (version != 2 || (size != 4 && size != 8) || cursor_unsigned(&table, 1) != 0)
        return;
    size_t length_size = offset_size == 8 ? 12 : 4;
    cursor_seek(&table, roundup(table.offset + length_size, 2 * size) - length_size);
    uint64_t start = 0, end = 0;
    for (const uint8_t *pair; (pair = cursor_take(&table, 2 * size));) {
        uint64_t address = bytes_load(pair, size, table.big_endian);
        if (address < owner->code_start)
            continue;
        if (address - end > MAX_PADDING) {
            range_index_add(&owner->listed, arena, start, end, unit);
            start = address;
        }
        end = address + bytes_load(pair + size, size, table.big_endian);
    }
    range_index_add(&owner->listed, arena, start, end, unit);
    if (end && !map_get(&owner->listed_units, unit))
        map_put(&owner->listed_units, arena, unit, owner);
}

static void remember_dwarf(struct debug_info *debug, struct debug_module *owner, Dwarf *dwarf)
{
    struct map *map = &debug->indexes->module_of_dwarf;
    if (!map_get(map, (uintptr_t)dwarf))
        map_put(map, debug->arena, (uintptr_t)dwarf, owner);
}

struct debug_module *debug_module_of(struct debug_info *debug, struct module *module)
{
    if (!module)
        return NULL;
    struct debug_module *owner = map_get(&debug->indexes->modules, module->index);
    if (owner && module_turn_to(module, PART_DWARF))
        return owner;
    uint64_t bias;
    Dwarf *dwarf = module_dwarf(module, &bias);
    owner = dwarf ? ARENA_NEW(debug->arena, struct debug_module) : NULL;
    if (!owner || !map_put(&debug->indexes->modules, debug->arena, module->index, owner))
        return NULL;
    *owner = (struct debug_module){.module = module, .dwarf = dwarf, .bias = bias};
    owner->info = debug_section(dwarf, "info");
    Dwarf *alt = dwarf_getalt(dwarf);
    if (alt)
        owner->alt_info = debug_section(alt, "info");
    owner->code_start = lowest_code_address(dwarf_getelf(dwarf));
    remember_dwarf(debug, owner, dwarf);
    struct cursor section = debug_section(dwarf, "aranges");
    while (cursor_remaining(&section) && !section.failed) {
        uint8_t offset_size;
        struct cursor table = debug_section_table(&section, &offset_size);
        read_arange_table(debug->arena, owner, table, offset_size);
    }
    return owner;
}

struct debug_module *debug_module_of_unit(struct debug_info *debug, Dwarf_CU *unit)
{
    return map_get(&debug->indexes->module_of_dwarf, (uintptr_t)dwarf_cu_getdwarf(unit));
}

static struct finding_key key_of(const struct debug_module *owner, const struct topic *topic,
                                 uint64_t number)
{
    bool is_small = owner->info.size + owner->alt_info.size < FINDINGS_WORTH_KEEPING;
    return (struct finding_key){is_small ? NULL : owner->module, topic, number};
}

struct finding_key finding_about(const struct debug_module *owner, const struct topic *topic,
                                 const Dwarf_Die *die)
{
    if (!owner)
        return (struct finding_key){0};
    uint64_t offset = die_key(die) - (uintptr_t)owner->info.bytes;
    uint64_t alt_offset = die_key(die) - (uintptr_t)owner->alt_info.bytes;
    if (offset < owner->info.size)
        return key_of(owner, topic, offset);
    return alt_offset < owner->alt_info.size ? key_of(owner, topic, owner->info.size + alt_offset)
                                             : (struct finding_key){0};
}

bool unit_index_ranges(struct debug_info *debug, const struct debug_module *owner, Dwarf_Die *die,
                       struct range_index *index, uint64_t value)
{
    size_t before = index->ranges.count;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
        if (start >= owner->code_start)
            range_index_add(index, debug->arena, start, end, value);
    return index->ranges.count > before;
}

static bool is_known_form(unsigned form)
{
    return form <= DW_FORM_addrx4 || form == DW_FORM_GNU_addr_index ||
           form == DW_FORM_GNU_str_index || form == DW_FORM_GNU_ref_alt ||
           form == DW_FORM_GNU_strp_alt;
}

/* libdw cannot step over an attribute whose form it does not know, and so loses every later entry
 * of the unit. Returns such a form from the unit's abbreviations, or 0. */
static unsigned find_unknown_form(Dwarf_Die *unit)
{
    Dwarf_Abbrev *abbreviation;
    size_t length;
    unsigned form;
    for (Dwarf_Off offset = 0; (abbreviation = dwarf_getabbrev(unit, offset, &length)) &&
                               abbreviation != DWARF_END_ABBREV;
         offset += length)
        for (size_t i = 0; dwarf_getabbrevattr(abbreviation, i, NULL, &form, NULL) == 0; i++)
            if (!is_known_form(form))
                return form;
    return 0;
}

static void note_readability(struct debug_info *debug, struct unit *unit)
{
    /* gcc uses no other forms, and its tables are the large ones that dwz has merged. */
    unsigned form = unit_is_from_gcc(unit) ? 0 : find_unknown_form(&unit->die);
    module_note_unit(unit->owner->module,
                     form ? arena_printf(debug->arena, "it uses the unknown form %#x", form)
                          : NULL);
}

struct unit *unit_open(struct debug_info *debug, struct debug_module *owner, Dwarf_Die *skeleton)
{
    struct unit *unit = map_get(&debug->indexes->units, die_key(skeleton));
    if (unit)
        return unit;
    unit = ARENA_NEW(debug->arena, struct unit);
    if (!unit || !map_put(&debug->indexes->units, debug->arena, die_key(skeleton), unit))
        return NULL;
    *unit = (struct unit){.owner = owner, .skeleton = *skeleton, .die = *skeleton};
    Dwarf_Die split;
    if ((dwarf_hasattr(skeleton, DW_AT_dwo_name) || dwarf_hasattr(skeleton, DW_AT_GNU_dwo_name)) &&
        module_split_unit(owner->module, skeleton, &split)) {
        unit->die = split;
        remember_dwarf(debug, owner, dwarf_cu_getdwarf(split.cu));
    }
    note_readability(debug, unit);
    return ARRAY_PUSH(debug->arena, &owner->opened_units, unit) ? unit : NULL;
}

bool unit_is_from_gcc(struct unit *unit)
{
    Dwarf_Attribute attribute;
    const char *producer = dwarf_formstring(dwarf_attr(&unit->die, DW_AT_producer, &attribute));
    return producer && text_starts_with(producer, "GNU ");
}

static bool unit_die_at_offset(Dwarf *dwarf, uint64_t offset, Dwarf_Die *die)
{
    Dwarf_Off next;
    size_t header_size;
    return dwarf_nextcu(dwarf, offset, &next, &header_size, NULL, NULL, NULL) == 0 &&
           dwarf_offdie(dwarf, offset + header_size, die);
}

/* Returns the number of units that it has looked at. */
static uint64_t read_unlisted_units(struct debug_info *debug, struct debug_module *owner)
{
    uint64_t count = 0;
    Dwarf_Off next;
    Dwarf_Half version;
    for (Dwarf_Off offset = 0; dwarf_next_unit(owner->dwarf, offset, &next, NULL, &version, NULL,
                                               NULL, NULL, NULL, NULL) == 0 &&
                               next > offset;
         offset = next, count++) {
        Dwarf_Die die;
        if (version <= NEWEST_KNOWN_VERSION && map_get(&owner->listed_units, offset))
            continue;
        if (!unit_die_at_offset(owner->dwarf, offset, &die))
            owner->unreadable = version > NEWEST_KNOWN_VERSION
                                    ? arena_printf(debug->arena, "it has version %u", version)
                                    : "a unit's header is damaged";
        else if (die_has_code(&die))
            unit_index_ranges(debug, owner, &die, &owner->unlisted, offset);
    }
    return count;
}

/* clang writes no .debug_aranges, so in a mixed program the section covers only some units. */
static void index_unlisted_units(struct debug_info *debug, struct debug_module *owner)
{
    static const struct topic UNITS = {"units", 1};
    enum { COST_OF_A_UNIT = 4096 }; /* each header is on a page of its own */
    struct finding_key key = key_of(owner, &UNITS, owner->listed_units.entries != NULL);
    owner->has_unlisted = true;
    if (FINDING_RECALL(key, &owner->unlisted.ranges)) {
        owner->unlisted.sorted = true;
        return;
    }
    uint64_t count = read_unlisted_units(debug, owner);
    range_index_sort(&owner->unlisted);
    if (!owner->unreadable) /* or else later runs would not warn of it */
        FINDING_NOTE(key, &owner->unlisted.ranges, count * COST_OF_A_UNIT);
}

static struct unit *find_unit(struct debug_info *debug, struct debug_module *owner,
                              struct range_index *index, uint64_t address)
{
    const struct indexed_range *range = range_index_find(index, address);
    Dwarf_Die die;
    if (!range || !unit_die_at_offset(owner->dwarf, range->value, &die))
        return NULL;
    return unit_open(debug, owner, &die);
}

static bool unit_disowns(struct unit *unit, uint64_t address)
{
    return !range_index_find(&unit->functions, address) && die_has_code(&unit->skeleton) &&
           dwarf_haspc(&unit->skeleton, address) == 0;
}

struct unit *unit_at(struct debug_info *debug, struct debug_module *owner, uint64_t address)
{
    struct unit *unit = find_unit(debug, owner, &owner->listed, address);
    if (unit && !unit_disowns(unit, address))
        return unit;
    if (unit) { /* the list is wrong, or the address is in padding: ask the units from now on */
        owner->listed = owner->unlisted = (struct range_index){0};
        owner->listed_units = (struct map){0};
        owner->has_unlisted = false;
    }
    if (!owner->has_unlisted)
        index_unlisted_units(debug, owner);
    unit = find_unit(debug, owner, &owner->unlisted, address);
    /* A look-up in libdw fails if it is the first to pass an unreadable unit, so ask once more. */
    if (!unit && owner->unreadable && !(unit = find_unit(debug, owner, &owner->listed, address)))
        module_note_unit(owner->module, owner->unreadable);
    return unit;
}
