#include "dwarf/name_tables.h"

#include "dwarf/unit.h"

/* Of slots tried, and of entries read for one name: a damaged table may be full, or endless. */
enum { STEP_LIMIT = 1024 };

bool listed_units_have(const struct listed_units *units, uint64_t offset)
{
    for (size_t i = 0; i < units->count; i++)
        if (units->offsets[i] == offset)
            return true;
    return false;
}

/* Adds the unit whose offset is at `position` in a list. */
static void add_unit(struct listed_units *units, struct cursor list, uint64_t position, size_t size)
{
    uint64_t offset = cursor_unsigned_at(&list, position, size);
    if (!list.failed && units->count < LISTED_UNIT_LIMIT && !listed_units_have(units, offset))
        units->offsets[units->count++] = offset;
}

/* Steps over the next `size` bytes, and returns them. */
static struct cursor take_part(struct cursor *at, uint64_t size)
{
    const uint8_t *bytes = cursor_take(at, size);
    return bytes ? cursor_over(bytes, size, at->big_endian) : cursor_over("", 0, false);
}

static bool is_string_at(struct cursor strings, uint64_t offset, const char *name)
{
    return offset < strings.size && strlen(name) < strings.size - offset &&
           !memcmp(strings.bytes + offset, name, strlen(name) + 1);
}

/* Both formats hash a name without regard to case. */
static uint32_t hash_of(const char *name, uint32_t hash, uint32_t factor, uint32_t deduction)
{
    for (const uint8_t *at = (const uint8_t *)name; *at; at++)
        hash = hash * factor + (*at >= 'A' && *at <= 'Z' ? *at - 'A' + 'a' : *at) - deduction;
    return hash;
}

/* .gdb_index */

struct gdb_index {
    struct cursor units, type_units, slots, pool;
};

static bool read_gdb_index(struct cursor section, struct gdb_index *index)
{
    enum { UNITS, TYPE_UNITS, ADDRESSES, SLOTS, SHORTCUTS, MOST_AREAS = 6 };
    uint64_t version = cursor_unsigned(&section, 4), starts[MOST_AREAS];
    if (version < 7 || version > 9)
        return false;
    size_t pool = version == 9 ? SHORTCUTS + 1 : SHORTCUTS;
    for (size_t i = 0; i <= pool; i++)
        starts[i] = cursor_unsigned(&section, 4);
    cursor_seek(&section, starts[UNITS]);
    struct cursor areas[MOST_AREAS];
    for (size_t i = 0; i <= pool; i++)
        areas[i] = take_part(&section, (i < pool ? starts[i + 1] : section.size) - starts[i]);
    *index = (struct gdb_index){areas[UNITS], areas[TYPE_UNITS], areas[SLOTS], areas[pool]};
    return !section.failed;
}

static void add_gdb_units(struct gdb_index index, uint64_t vector, struct listed_units *units)
{
    enum { UNIT_SIZE = 16, TYPE_UNIT_SIZE = 24, UNIT_MASK = 0xffffff /* the rest is a kind */ };
    uint64_t unit_count = index.units.size / UNIT_SIZE;
    cursor_seek(&index.pool, vector);
    uint64_t count = cursor_unsigned(&index.pool, 4);
    for (uint64_t i = 0; i < MIN(count, STEP_LIMIT); i++) {
        uint64_t unit = cursor_unsigned(&index.pool, 4) & UNIT_MASK;
        if (index.pool.failed)
            return;
        if (unit < unit_count)
            add_unit(units, index.units, unit * UNIT_SIZE, 8);
        else
            add_unit(units, index.type_units, (unit - unit_count) * TYPE_UNIT_SIZE, 8);
    }
}

void name_tables_search_gdb_index(struct cursor section, const char *name,
                                  struct listed_units *units)
{
    enum { SLOT_SIZE = 8 };
    struct gdb_index index;
    if (!read_gdb_index(section, &index) || index.slots.size < SLOT_SIZE)
        return;
    uint32_t hash = hash_of(name, 0, 67, 113), mask = index.slots.size / SLOT_SIZE - 1;
    for (uint32_t tried = 0, slot = hash; tried < STEP_LIMIT; tried++, slot += hash * 17 | 1) {
        cursor_seek(&index.slots, (uint64_t)(slot & mask) * SLOT_SIZE);
        uint64_t string = cursor_unsigned(&index.slots, 4);
        uint64_t vector = cursor_unsigned(&index.slots, 4);
        if (!string && !vector)
            return;
        if (is_string_at(index.pool, string, name)) {
            add_gdb_units(index, vector, units);
            return;
        }
    }
}

/* .debug_names */

struct debug_names {
    uint8_t offset_size;
    uint64_t bucket_count, name_count;
    struct cursor units, type_units, buckets, hashes, string_offsets, entry_offsets;
    struct cursor abbreviations, entries;
};

/* Steps over one index. */
static bool read_debug_names(struct cursor *section, struct debug_names *index)
{
    struct cursor at = debug_section_table(section, &index->offset_size);
    uint64_t version = cursor_unsigned(&at, 2);
    cursor_take(&at, 2);
    uint64_t unit_count = cursor_unsigned(&at, 4);
    uint64_t type_unit_count = cursor_unsigned(&at, 4);
    uint64_t foreign_count = cursor_unsigned(&at, 4);
    index->bucket_count = cursor_unsigned(&at, 4);
    index->name_count = cursor_unsigned(&at, 4);
    uint64_t abbreviations_size = cursor_unsigned(&at, 4);
    uint64_t augmentation_size = cursor_unsigned(&at, 4);
    cursor_take(&at, roundup(augmentation_size, 4));
    index->units = take_part(&at, unit_count * index->offset_size);
    index->type_units = take_part(&at, type_unit_count * index->offset_size);
    cursor_take(&at, foreign_count * 8);
    index->buckets = take_part(&at, index->bucket_count * 4);
    index->hashes = take_part(&at, index->bucket_count ? index->name_count * 4 : 0);
    index->string_offsets = take_part(&at, index->name_count * index->offset_size);
    index->entry_offsets = take_part(&at, index->name_count * index->offset_size);
    index->abbreviations = take_part(&at, abbreviations_size);
    index->entries = take_part(&at, cursor_remaining(&at));
    return version == 5 && !at.failed;
}

static uint64_t read_attribute(struct debug_names *index, uint64_t form)
{
    struct cursor *at = &index->entries;
    switch (form) {
    case DW_FORM_flag_present:
        return 1;
    case DW_FORM_flag:
    case DW_FORM_data1:
    case DW_FORM_ref1:
        return cursor_unsigned(at, 1);
    case DW_FORM_data2:
    case DW_FORM_ref2:
        return cursor_unsigned(at, 2);
    case DW_FORM_data4:
    case DW_FORM_ref4:
        return cursor_unsigned(at, 4);
    case DW_FORM_data8:
    case DW_FORM_ref8:
    case DW_FORM_ref_sig8:
        return cursor_unsigned(at, 8);
    case DW_FORM_ref_addr:
        return cursor_unsigned(at, index->offset_size);
    case DW_FORM_udata:
    case DW_FORM_ref_udata:
        return cursor_uleb128(at);
    default:
        at->failed = true;
        return 0;
    }
}

/* An abbreviation is its code, a tag, and pairs of attribute and form up to 0, 0. */
static bool next_attribute(struct cursor *abbreviation, uint64_t *attribute, uint64_t *form)
{
    *attribute = cursor_uleb128(abbreviation);
    *form = cursor_uleb128(abbreviation);
    return !abbreviation->failed && (*attribute || *form);
}

/* Leaves the cursor on the abbreviation's first pair. */
static bool find_abbreviation(struct cursor *at, uint64_t code)
{
    enum { LARGEST_TABLE = 16 << 10 }; /* real ones have some hundred bytes */
    for (uint64_t found; at->size <= LARGEST_TABLE && (found = cursor_uleb128(at));) {
        cursor_uleb128(at);
        if (found == code)
            return true;
        for (uint64_t attribute, form; next_attribute(at, &attribute, &form);)
            continue;
    }
    return false;
}

/* False at the end of the name's entries. */
static bool add_entry(struct debug_names *index, struct listed_units *units)
{
    enum { COMPILE_UNIT = 1, TYPE_UNIT = 2 }; /* DW_IDX_*, which dwarf.h lacks */
    struct cursor abbreviation = index->abbreviations;
    uint64_t code = cursor_uleb128(&index->entries);
    if (!code || !find_abbreviation(&abbreviation, code))
        return false;
    uint64_t unit = 0, type_unit = UINT64_MAX; /* an index of one unit need not name it */
    for (uint64_t attribute, form; next_attribute(&abbreviation, &attribute, &form);) {
        uint64_t value = read_attribute(index, form);
        unit = attribute == COMPILE_UNIT ? value : unit;
        type_unit = attribute == TYPE_UNIT ? value : type_unit;
    }
    if (index->entries.failed)
        return false;
    size_t size = index->offset_size;
    if (type_unit < index->type_units.size / size)
        add_unit(units, index->type_units, type_unit * size, size);
    else
        add_unit(units, index->units, unit * size, size);
    return true;
}

/* Counts from 0, and is past the last name if there is none. The names of a bucket lie together.
 * The hash table is optional, and without it every name is compared. */
static uint64_t find_name(struct debug_names *index, struct cursor strings, const char *name)
{
    uint32_t hash = hash_of(name, 5381, 33, 0);
    uint64_t buckets = index->bucket_count;
    uint64_t first = buckets ? cursor_unsigned_at(&index->buckets, hash % buckets * 4, 4) - 1 : 0;
    size_t size = index->offset_size;
    for (uint64_t i = first; i < index->name_count; i++) {
        uint64_t own_hash = buckets ? cursor_unsigned_at(&index->hashes, i * 4, 4) : hash;
        if (buckets && own_hash % buckets != hash % buckets)
            break;
        if (own_hash == hash &&
            is_string_at(strings, cursor_unsigned_at(&index->string_offsets, i * size, size), name))
            return i;
    }
    return index->name_count;
}

void name_tables_search_debug_names(struct cursor section, struct cursor strings, const char *name,
                                    struct listed_units *units)
{
    for (size_t steps = 0; cursor_remaining(&section) && !section.failed && steps < STEP_LIMIT;) {
        struct debug_names index;
        if (!read_debug_names(&section, &index))
            continue;
        uint64_t found = find_name(&index, strings, name);
        if (found == index.name_count)
            continue;
        size_t size = index.offset_size;
        cursor_seek(&index.entries, cursor_unsigned_at(&index.entry_offsets, found * size, size));
        while (++steps < STEP_LIMIT && add_entry(&index, units))
            continue;
    }
}
