/* A file's section table, as libelf and libdw get to see it.
 *
 * Our private copy of the table is rewritten before they do:
 * - A compressed debug section points to room after the file, where expand.h will put its contents.
 *   One that nothing uses is hidden, and so is .debug_names: see index_sections.h.
 * - A link to a dwz file is hidden, since libdw would open whatever path it names.
 * - In a file with a supplement, .debug_abbrev points to room that supplement.h will fill.
 */
#pragma once

#include "module/elf_file.h"

/* Notes in `file` what sections it has, and rewrites their table if need be. That moves `bytes` and
 * replaces `elf`. False if the file cannot be used. */
bool sections_prepare(struct elf_file *file, struct arena *arena);
