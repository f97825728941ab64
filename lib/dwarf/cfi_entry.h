/* The entries of .eh_frame and .debug_frame, decoded for display from plain, hostile bytes.
 * Nothing here allocates, and what it returns points into the section. */
#pragma once

#include "base/cursor.h"
#include "target/arch.h"

/* In a relocatable file, what the field at `offset` refers to. */
struct cfi_relocation {
    uint64_t offset, value;
};

struct cfi_section {
    const char *name;
    bool is_eh_frame;
    const struct arch *arch;
    const uint8_t *bytes;
    size_t size;
    uint64_t address;
    const struct cfi_relocation *relocations; /* sorted */
    size_t relocation_count;
};

/* An address in one of the DW_EH_PE encodings. */
struct cfi_pointer {
    bool present;
    uint8_t encoding;
    uint64_t value; /* of its slot if indirect; an offset if relative to text or data */
};

struct cfi_cie {
    uint64_t offset;
    uint8_t version, address_size, segment_size;
    const char *augmentation;
    uint64_t code_alignment;
    int64_t data_alignment;
    uint64_t return_register;
    uint8_t address_encoding, lsda_encoding; /* DW_EH_PE_omit where the CIE names none */
    struct cfi_pointer personality;
    bool signal_frame, signed_with_key_b, tagged_stack;
};

struct cfi_entry {
    enum { CFI_ENTRY_CIE, CFI_ENTRY_FDE, CFI_ENTRY_MALFORMED } kind;
    uint64_t offset;
    const char *problem; /* of a malformed entry, which has none of the rest */
    uint64_t length;     /* as its own field gives it */
    bool dwarf64;
    struct cfi_cie cie; /* itself, or the one that an FDE refers to */
    uint64_t start, end;
    struct cfi_pointer lsda;
    struct cursor instructions; /* its offsets are the section's */
};

/* All zeros but `section` is the start of a section. */
struct cfi_entry_reader {
    const struct cfi_section *section;
    uint64_t offset;
    uint64_t search_from; /* where to look for the next entry if this one is not at `offset` */
    uint64_t furthest;
};

/* False at the end. After a malformed entry it goes on with the next one that is well formed. */
bool cfi_entry_next(struct cfi_entry_reader *reader, struct cfi_entry *out);

/* Fails the cursor on an encoding that does not exist. */
struct cfi_pointer cfi_entry_read_pointer(const struct cfi_section *section,
                                          const struct cfi_cie *cie, struct cursor *cursor,
                                          uint8_t encoding);
