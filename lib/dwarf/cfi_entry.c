/* The formats are those of DWARF 5, section 6.4.1, and of the Linux Standard Base for .eh_frame. */
#include "dwarf/cfi_entry.h"

#include "base/array.h"

#include <dwarf.h>

/* A CIE is read again for each of its FDEs, so what comes before its instructions is bounded. */
enum { CIE_MAX_HEADER = 256, ENTRY_ALIGNMENT = 4 };
enum { POINTER_FORMAT = 0x0f, POINTER_BASE = 0x70 };

static bool relocate(const struct cfi_section *section, uint64_t offset, uint64_t *value)
{
    const struct cfi_relocation *found = array_find_at_or_before(
        section->relocations, section->relocation_count, sizeof *found, offset);
    if (!found || found->offset != offset)
        return false;
    *value = found->value;
    return true;
}

static uint64_t read_number(struct cursor *cursor, unsigned format, unsigned address_size)
{
    switch (format) {
    case DW_EH_PE_absptr:
    case DW_EH_PE_signed:
        return cursor_unsigned(cursor, address_size);
    case DW_EH_PE_uleb128:
        return cursor_uleb128(cursor);
    case DW_EH_PE_sleb128:
        return cursor_sleb128(cursor);
    case DW_EH_PE_udata2 ... DW_EH_PE_udata8:
        return cursor_unsigned(cursor, 2u << (format - DW_EH_PE_udata2));
    case DW_EH_PE_sdata2 ... DW_EH_PE_sdata8:
        return cursor_signed(cursor, 2u << (format - DW_EH_PE_sdata2));
    default:
        cursor->failed = true;
        return 0;
    }
}

static uint64_t wrap(const struct cfi_cie *cie, uint64_t address)
{
    return address & UINT64_MAX >> (64 - 8 * cie->address_size);
}

struct cfi_pointer cfi_entry_read_pointer(const struct cfi_section *section,
                                          const struct cfi_cie *cie, struct cursor *cursor,
                                          uint8_t encoding)
{
    if (encoding == DW_EH_PE_omit)
        return (struct cfi_pointer){.encoding = encoding};
    unsigned base = encoding & POINTER_BASE;
    if (base == DW_EH_PE_aligned)
        cursor_take(cursor, -(section->address + cursor->offset) % cie->address_size);
    cursor->failed |= base > DW_EH_PE_aligned;
    uint64_t offset = cursor->offset;
    uint64_t value = read_number(cursor, encoding & POINTER_FORMAT, cie->address_size);
    bool relocated = relocate(section, offset, &value);
    bool present = relocated || value != 0; /* zero is null, whatever it is relative to */
    if (!relocated && base == DW_EH_PE_pcrel)
        value += section->address + offset;
    return (struct cfi_pointer){present, encoding, wrap(cie, value)};
}

/* What every entry begins with. */
struct header {
    uint64_t length;
    bool dwarf64, is_cie;
    uint64_t cie_offset;
    struct cursor body; /* ends where the entry does */
};

/* The functions that read an entry return NULL, or what is wrong with it. */
static const char *read_header(const struct cfi_section *section, uint64_t offset,
                               struct header *out)
{
    struct cursor cursor = cursor_over(section->bytes, section->size, section->arch->big_endian);
    *out = (struct header){.length = cursor_unsigned_at(&cursor, offset, 4)};
    out->dwarf64 = out->length == UINT32_MAX;
    if (out->dwarf64)
        out->length = cursor_unsigned(&cursor, 8);
    if (cursor.failed || out->length > cursor_remaining(&cursor))
        return "its length runs past the end of the section";
    cursor.size = cursor.offset + out->length;

    /* The LSB keeps this field at four bytes, but the tools that write long entries do not. */
    uint64_t id_offset = cursor.offset, id = cursor_unsigned(&cursor, out->dwarf64 ? 8 : 4);
    if (cursor.failed)
        return "its length is too short for an entry";
    relocate(section, id_offset, &id);
    out->is_cie = id == (section->is_eh_frame ? 0 : out->dwarf64 ? UINT64_MAX : UINT32_MAX);
    out->cie_offset = section->is_eh_frame ? id_offset - id : id;
    out->body = cursor;
    return NULL;
}

/* The block that a `z` announces. */
static struct cursor take_augmentation_data(struct cursor *body)
{
    uint64_t size = cursor_uleb128(body);
    struct cursor data = *body;
    cursor_take(body, size);
    data.size = body->failed ? data.offset : body->offset;
    return data;
}

static const char *read_augmentation(const struct cfi_section *section, struct cursor *body,
                                     struct cfi_cie *cie)
{
    if (cie->augmentation[0] != 'z')
        return cie->augmentation[0] && strcmp(cie->augmentation, "eh") != 0 &&
                       strcmp(cie->augmentation, "S") != 0
                   ? "its augmentation is unknown"
                   : NULL;
    struct cursor data = take_augmentation_data(body);
    /* The data of an unknown letter has an unknown size, which hides that of the later ones. */
    for (const char *letter = cie->augmentation + 1; *letter && strchr("RLPSBG", *letter);
         letter++) {
        if (*letter == 'R')
            cie->address_encoding = cursor_unsigned(&data, 1);
        else if (*letter == 'L')
            cie->lsda_encoding = cursor_unsigned(&data, 1);
        else if (*letter == 'P')
            cie->personality =
                cfi_entry_read_pointer(section, cie, &data, cursor_unsigned(&data, 1));
    }
    return data.failed ? "its augmentation data is cut short or has an unknown encoding" : NULL;
}

static const char *read_cie(const struct cfi_section *section, uint64_t offset,
                            struct cursor *entry, struct cfi_cie *cie)
{
    struct cursor body = *entry;
    body.size = MIN(body.size, body.offset + CIE_MAX_HEADER);
    *cie = (struct cfi_cie){
        .offset = offset,
        .version = cursor_unsigned(&body, 1),
        .address_size = section->arch->word_size,
        .address_encoding = DW_EH_PE_omit,
        .lsda_encoding = DW_EH_PE_omit,
        .personality.encoding = DW_EH_PE_omit,
    };
    if (cie->version != 1 && cie->version != 3 && cie->version != 4)
        return "its version is unknown";
    cie->augmentation = cursor_string(&body);
    if (!cie->augmentation)
        return "its augmentation string has no end";
    cie->signal_frame = strchr(cie->augmentation, 'S');
    cie->signed_with_key_b = strchr(cie->augmentation, 'B');
    cie->tagged_stack = strchr(cie->augmentation, 'G');
    if (strcmp(cie->augmentation, "eh") == 0) /* gcc 2's pointer to its exception table */
        cursor_take(&body, cie->address_size);
    if (cie->version == 4) {
        cie->address_size = cursor_unsigned(&body, 1);
        cie->segment_size = cursor_unsigned(&body, 1);
        if (cie->address_size == 0 || cie->address_size > 8)
            return "its address size is impossible";
    }
    cie->code_alignment = cursor_uleb128(&body);
    cie->data_alignment = cursor_sleb128(&body);
    cie->return_register = cie->version == 1 ? cursor_unsigned(&body, 1) : cursor_uleb128(&body);
    const char *problem = read_augmentation(section, &body, cie);
    entry->offset = body.offset;
    return body.failed ? "its header is cut short" : problem;
}

static const char *read_fde(const struct cfi_section *section, struct header *header,
                            struct cfi_entry *fde)
{
    struct header cie_header;
    struct cfi_cie *cie = &fde->cie;
    if (read_header(section, header->cie_offset, &cie_header) || !cie_header.is_cie)
        return "its CIE pointer leads to no CIE";
    if (read_cie(section, header->cie_offset, &cie_header.body, cie))
        return "its CIE is malformed";
    struct cursor *body = &header->body;
    uint8_t encoding =
        cie->address_encoding == DW_EH_PE_omit ? DW_EH_PE_absptr : cie->address_encoding;
    cursor_take(body, cie->segment_size);
    fde->start = cfi_entry_read_pointer(section, cie, body, encoding).value;
    fde->end =
        wrap(cie, fde->start + read_number(body, encoding & POINTER_FORMAT, cie->address_size));
    if (cie->augmentation[0] == 'z') {
        struct cursor data = take_augmentation_data(body);
        if (cursor_remaining(&data))
            fde->lsda = cfi_entry_read_pointer(section, cie, &data, cie->lsda_encoding);
        if ((fde->lsda.encoding & POINTER_BASE) == DW_EH_PE_funcrel)
            fde->lsda.value += fde->start;
        body->failed |= data.failed;
    }
    return body->failed ? "its header is cut short or has an unknown encoding" : NULL;
}

/* Returns where the entry ends, or 0 if even that is not known. */
static uint64_t read_entry(const struct cfi_section *section, uint64_t offset,
                           struct cfi_entry *out)
{
    struct header header;
    const char *problem = read_header(section, offset, &header);
    *out = (struct cfi_entry){
        .kind = header.is_cie ? CFI_ENTRY_CIE : CFI_ENTRY_FDE,
        .offset = offset,
        .length = header.length,
        .dwarf64 = header.dwarf64,
    };
    if (!problem)
        problem = header.is_cie ? read_cie(section, offset, &header.body, &out->cie)
                                : read_fde(section, &header, out);
    out->instructions = header.body;
    if (problem)
        *out =
            (struct cfi_entry){.kind = CFI_ENTRY_MALFORMED, .offset = offset, .problem = problem};
    return header.body.size;
}

/* Whether an entry, even a damaged one, begins here and not just bytes from the middle of one. */
static bool is_entry_start(const struct cfi_section *section, uint64_t offset)
{
    struct header header, cie;
    if (read_header(section, offset, &header))
        return false;
    if (!header.is_cie)
        return !read_header(section, header.cie_offset, &cie) && cie.is_cie;
    struct cfi_cie fields;
    return !read_cie(section, offset, &header.body, &fields);
}

/* Steps over terminators, which also stand between the parts of a section that was pieced together.
 * Zeros with no entry after them are a length that was lost. */
static uint64_t skip_terminators(const struct cfi_section *section, uint64_t offset)
{
    uint64_t end = offset;
    while (section->size - end >= 4 && bytes_load(section->bytes + end, 4, false) == 0)
        end += 4;
    return end == offset || end == section->size || is_entry_start(section, end) ? end : offset;
}

static uint64_t find_entry(const struct cfi_section *section, uint64_t from, uint64_t except)
{
    for (; from < section->size; from += ENTRY_ALIGNMENT)
        if (from != except && is_entry_start(section, from))
            return from;
    return section->size;
}

bool cfi_entry_next(struct cfi_entry_reader *reader, struct cfi_entry *out)
{
    const struct cfi_section *section = reader->section;
    uint64_t offset = skip_terminators(section, reader->offset);
    if (offset == section->size)
        return false;
    uint64_t end = read_entry(section, offset, out);
    /* The entry before may have claimed too much, so the search starts inside it. Going back only
     * from new ground keeps the work linear. */
    bool new_ground = offset >= reader->furthest;
    uint64_t from = new_ground ? reader->search_from : offset;
    reader->offset = out->problem ? find_entry(section, from, offset) : end;
    reader->furthest = MAX(reader->furthest, out->problem ? offset + 1 : end);
    reader->search_from = out->problem || !new_ground ? reader->offset : offset + ENTRY_ALIGNMENT;
    return true;
}
