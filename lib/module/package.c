#include "module/package.h"

#include "base/cursor.h"

enum { INDEX_HEADER_SIZE = 16, MAX_COLUMNS = 8, NOT_KEPT = -1 };

/* .debug_cu_index or .debug_tu_index (DWARF 5, 7.3.5.3): a hash table from IDs to rows, then a
 * table of offsets and one of sizes, with a row for each unit and a column for each section. */
struct unit_index {
    struct cursor bytes;
    bool is_standard;
    uint64_t columns, rows, slots;
};

struct slice {
    uint64_t offset, size;
};

static bool open_index(const struct elf_file *package, const char *name, struct unit_index *out)
{
    struct bytes section = elf_file_section(package, name);
    struct cursor *bytes = &out->bytes;
    *bytes = cursor_over(section.start, section.size, package->bytes[EI_DATA] == ELFDATA2MSB);
    bool is_gnu = cursor_unsigned_at(bytes, 0, 4) == 2;
    out->is_standard = cursor_unsigned_at(bytes, 0, 2) == 5;
    out->columns = cursor_unsigned_at(bytes, 4, 4);
    out->rows = cursor_unsigned_at(bytes, 8, 4);
    out->slots = cursor_unsigned_at(bytes, 12, 4);
    return !bytes->failed && (is_gnu || out->is_standard) && out->columns &&
           out->columns <= MAX_COLUMNS &&
           INDEX_HEADER_SIZE + 12 * out->slots + 4 * out->columns * (2 * out->rows + 1) <=
               section.size;
}

/* Rows count from 1; 0 means that there is none. */
static uint64_t find_row(struct unit_index *index, uint64_t id)
{
    uint64_t mask = index->slots - 1, slot = id & mask, step = ((id >> 32) & mask) | 1;
    for (uint64_t tries = 0; tries < index->slots; tries++, slot = (slot + step) & mask) {
        uint64_t row =
            cursor_unsigned_at(&index->bytes, INDEX_HEADER_SIZE + 8 * index->slots + 4 * slot, 4);
        if (!row || cursor_unsigned_at(&index->bytes, INDEX_HEADER_SIZE + 8 * slot, 8) == id)
            return row <= index->rows ? row : 0;
    }
    return 0;
}

/* Row 0 of the offsets names the columns, and the sizes follow the last row. */
static uint64_t cell(struct unit_index *index, uint64_t row, uint64_t column)
{
    return cursor_unsigned_at(
        &index->bytes, INDEX_HEADER_SIZE + 12 * index->slots + 4 * (row * index->columns + column),
        4);
}

static int section_of_column(struct unit_index *index, uint64_t column)
{
    static const int gnu[] = {NOT_KEPT, DWO_INFO, DWO_TYPES,      DWO_ABBREV,
                              DWO_LINE, DWO_LOC,  DWO_STR_OFFSETS};
    static const int standard[] = {NOT_KEPT,     DWO_INFO,        NOT_KEPT, DWO_ABBREV,  DWO_LINE,
                                   DWO_LOCLISTS, DWO_STR_OFFSETS, NOT_KEPT, DWO_RNGLISTS};
    uint64_t code = cell(index, 0, column);
    if (index->is_standard)
        return code < COUNT_OF(standard) ? standard[code] : NOT_KEPT;
    return code < COUNT_OF(gnu) ? gnu[code] : NOT_KEPT;
}

static void read_row(struct unit_index *index, uint64_t row, struct slice out[DWO_SECTION_COUNT])
{
    memset(out, 0, DWO_SECTION_COUNT * sizeof *out);
    for (uint64_t column = 0; column < index->columns; column++) {
        int section = section_of_column(index, column);
        if (section != NOT_KEPT)
            out[section] =
                (struct slice){cell(index, row, column), cell(index, index->rows + row, column)};
    }
}

static bool copy_slice(struct bytes from, struct slice slice, struct dwo_image *image,
                       enum dwo_section section)
{
    /* Slices never overlap, so an image cannot outgrow its source. */
    if (slice.offset + slice.size > from.size ||
        image->sections[section].size + slice.size > from.size)
        return false;
    if (slice.size)
        dwo_image_append(image, section, (struct bytes){from.start + slice.offset, slice.size});
    return true;
}

/* Those from the same .dwo share the unit's abbreviations and strings. Others cannot join it. */
static void add_type_units(const struct elf_file *package, const struct bytes *sections,
                           struct slice abbreviations, struct dwo_image *image)
{
    struct unit_index index;
    if (!open_index(package, ".debug_tu_index", &index))
        return;
    enum dwo_section section = index.is_standard ? DWO_INFO : DWO_TYPES;
    for (uint64_t row = 1; row <= index.rows; row++) {
        struct slice slices[DWO_SECTION_COUNT];
        read_row(&index, row, slices);
        if (slices[DWO_ABBREV].offset == abbreviations.offset)
            copy_slice(sections[section], slices[section], image, section);
    }
}

/* All units share one string section, often the largest of all. Only this unit's are copied. */
static bool copy_strings(struct bytes strings, const struct unit_index *index,
                         struct dwo_image *image)
{
    const struct output *offsets = &image->sections[DWO_STR_OFFSETS];
    struct output *copied = &image->sections[DWO_STR];
    bool big_endian = index->bytes.big_endian;
    struct cursor source = cursor_over(strings.start, strings.size, big_endian);
    bool is_dwarf64 = offsets->size >= 4 && bytes_load(offsets->bytes, 4, false) == UINT32_MAX;
    size_t width = is_dwarf64 ? 8 : 4;
    for (size_t at = index->is_standard ? 2 * width : 0; at + width <= offsets->size; at += width) {
        cursor_seek(&source, bytes_load(offsets->bytes + at, width, big_endian));
        const char *string = cursor_string(&source);
        if (!string || copied->size > 2 * strings.size)
            return false;
        bytes_store(offsets->bytes + at, width, big_endian, copied->size);
        output_bytes(copied, string, strlen(string) + 1);
    }
    return true;
}

bool package_extract(const struct elf_file *package, uint64_t id, struct dwo_image *image)
{
    struct unit_index index;
    uint64_t row = open_index(package, ".debug_cu_index", &index) ? find_row(&index, id) : 0;
    if (!row)
        return false;
    struct slice slices[DWO_SECTION_COUNT];
    struct bytes sections[DWO_SECTION_COUNT];
    read_row(&index, row, slices);
    for (size_t i = 0; i < DWO_SECTION_COUNT; i++) {
        sections[i] = elf_file_section(package, dwo_section_name(i));
        if (!copy_slice(sections[i], slices[i], image, i))
            return false;
    }
    add_type_units(package, sections, slices[DWO_ABBREV], image);
    return copy_strings(sections[DWO_STR], &index, image);
}
