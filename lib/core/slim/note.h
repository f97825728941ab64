/* The note that marks a slim core, and has the segment table of the whole one.
 *
 * Dropped memory has no program header at all, since gdb reads a PT_LOAD without bytes as zeros.
 * docs/slim-cores.md has the layout.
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
