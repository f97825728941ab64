#include "module/supplement.h"

#include "base/cursor.h"
#include "base/map.h"

#include <dwarf.h>

struct conversion {
    struct cursor from;
    uint8_t *to; /* the section that libdw reads */
    size_t size, capacity;
    struct map copies; /* by a table's old offset, the start of its copy */
    struct arena arena;
};

static void append(struct conversion *self, const uint8_t *bytes, size_t size)
{
    self->from.failed |= size > self->capacity - self->size;
    if (!self->from.failed) {
        memcpy(self->to + self->size, bytes, size);
        self->size += size;
    }
}

/* Copies a LEB128 number as it is, and returns it. */
static uint64_t copy_number(struct conversion *self)
{
    size_t start = self->from.offset;
    uint64_t number = cursor_uleb128(&self->from);
    append(self, self->from.bytes + start, self->from.offset - start);
    return number;
}

static uint64_t copy_form(struct conversion *self)
{
    static const uint8_t REF_ALT[] = {0x80 | (DW_FORM_GNU_ref_alt & 0x7f),
                                      DW_FORM_GNU_ref_alt >> 7};
    size_t start = self->size;
    uint64_t form = copy_number(self);
    if (form == DW_FORM_ref_sup4) {
        self->size = start;
        append(self, REF_ALT, sizeof REF_ALT);
    } else if (form == DW_FORM_implicit_const) {
        copy_number(self);
    }
    self->from.failed |= form == DW_FORM_ref_sup8 || form == DW_FORM_indirect;
    return form;
}

/* Returns the offset of the copy. */
static size_t copy_table(struct conversion *self, uint64_t offset)
{
    const uint8_t *known = map_get(&self->copies, offset);
    if (known)
        return known - self->to;
    size_t start = self->size;
    cursor_seek(&self->from, offset);
    /* An abbreviation is its code, a tag, a flag, and pairs of attribute and form up to 0, 0. */
    while (copy_number(self) && !self->from.failed) {
        copy_number(self);
        copy_number(self);
        for (bool more = true; more && !self->from.failed;) {
            more = copy_number(self) != 0;
            more |= copy_form(self) != 0;
        }
    }
    map_put(&self->copies, &self->arena, offset, self->to + start);
    return start;
}

static bool convert_units(struct conversion *self, struct bytes section)
{
    enum { OFFSET_SIZE = 4 }; /* dwz takes no 64-bit DWARF, whose length fails here */
    struct cursor units = cursor_over(section.start, section.size, self->from.big_endian);
    while (cursor_remaining(&units) && !self->from.failed) {
        uint64_t length = cursor_unsigned(&units, OFFSET_SIZE);
        uint8_t *unit = (uint8_t *)cursor_take(&units, length);
        if (units.failed || length < 4 + OFFSET_SIZE)
            return false;
        /* Version 5 has the unit's type and address size between its version and this field. */
        uint8_t *field = unit + (bytes_load(unit, 2, units.big_endian) >= 5 ? 4 : 2);
        size_t copy = copy_table(self, bytes_load(field, OFFSET_SIZE, units.big_endian));
        bytes_store(field, OFFSET_SIZE, units.big_endian, copy);
    }
    return !self->from.failed;
}

bool supplement_convert_references(struct elf_file *file)
{
    if (!file->abbreviations.size)
        return false;
    struct bytes room = elf_file_section(file, ".debug_abbrev");
    struct conversion self = {
        .from = cursor_over(file->abbreviations.start, file->abbreviations.size,
                            file->bytes[EI_DATA] == ELFDATA2MSB),
        .to = (uint8_t *)room.start,
        .capacity = room.size,
    };
    bool converted = convert_units(&self, elf_file_section(file, ".debug_info")) &&
                     convert_units(&self, elf_file_section(file, ".debug_types"));
    arena_destroy(&self.arena);
    return converted;
}
