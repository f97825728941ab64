/* The note that marks a slim core, and has the segment table of the whole one.
 *
 * Format 1. The file has the class, byte order and machine of the whole core, and PN_XNUM if it
 * needs it. One PT_NOTE has the original notes and then ours. Kept memory is in PT_LOADs of whole
 * 256-byte granules, with their segment's permissions. Memory that the whole core did not dump
 * either is in PT_LOADs without bytes, as it was there. Dropped memory has no program header at
 * all, since gdb reads a PT_LOAD without bytes as zeros.
 *
 * Our note has the owner COREWALK and the type 0x534c494d. Its numbers are in the core's byte
 * order:
 *
 *     4 bytes  the version, 1
 *     4 bytes  the number of segments in the whole core, which follow in address order
 *     8 bytes  for each: its start
 *     8 bytes    its end
 *     8 bytes    how many bytes from its start the whole core had
 *     8 bytes    its PF_R, PF_W and PF_X flags
 *
 * An unknown version gets a core_damaged warning, and a report from the program headers alone.
 */
#pragma once

#include "base/output.h"
#include "core/core.h"

/* Appends the core's notes and ours, which replaces that of a core that was slim already. */
void slim_note_write_all(const struct core *core, struct output *out);

/* Gives a slim core, whose memory is attached, the segments of the whole one. Reading a part of
 * them that was dropped then fails. Does nothing to any other core. */
void slim_note_restore_segments(struct core *core, struct arena *arena, struct warnings *warnings);

/* Appends a number in the core's byte order. */
void slim_put(struct output *out, const struct core *core, size_t size, uint64_t number);
