/* DWARF 5's supplementary files, as `dwz --dwarf-5 -m` makes them.
 *
 * libdw 0.188 looks up DW_FORM_ref_sup4 in the file that holds the reference, and so finds another
 * entry. It does follow the older DW_FORM_GNU_ref_alt, which has the same size and meaning. So the
 * abbreviations are copied with the one form for the other, and the units are pointed at the copy.
 */
#pragma once

#include "module/elf_file.h"

/* Call this once, after the file is expanded and before libdw reads a unit. After a failure the
 * file's units must not be read. */
bool supplement_convert_references(struct elf_file *file);
