#include "core/slim/note.h"

#include "base/cursor.h"
#include "core/slim.h"

enum {
    OWNER_SIZE = sizeof CORE_SLIM_NOTE_OWNER,
    OWNER_PADDING = -OWNER_SIZE & 3,
    NOTE_HEADER_SIZE = 12 + OWNER_SIZE + OWNER_PADDING,
    PREAMBLE_SIZE = 8,
    ENTRY_SIZE = 32,
};

void slim_put(struct output *out, const struct core *core, size_t size, uint64_t number)
{
    uint8_t bytes[sizeof number];
    bytes_store(bytes, size, core->memory.big_endian, number);
    output_bytes(out, bytes, size);
}

/* Ours always comes last. */
static size_t size_without_our_note(const struct core *core)
{
    const struct note *ours = &core->slim_note;
    size_t size = (size_t)NOTE_HEADER_SIZE + ours->size;
    bool is_last =
        core->slim_version && size <= core->notes.size &&
        ours->bytes + ours->size == core->notes.bytes + core->notes.size &&
        bytes_load(ours->bytes - NOTE_HEADER_SIZE, 4, core->memory.big_endian) == OWNER_SIZE;
    return core->notes.size - (is_last ? size : 0);
}

void slim_note_write_all(const struct core *core, struct output *out)
{
    output_bytes(out, core->notes.bytes, size_without_our_note(core));
    slim_put(out, core, 4, OWNER_SIZE);
    slim_put(out, core, 4, PREAMBLE_SIZE + core->segments.count * ENTRY_SIZE);
    slim_put(out, core, 4, CORE_SLIM_NOTE_TYPE);
    output_bytes(out, CORE_SLIM_NOTE_OWNER, OWNER_SIZE);
    slim_put(out, core, OWNER_PADDING, 0);
    slim_put(out, core, 4, SLIM_FORMAT_VERSION);
    slim_put(out, core, 4, core->segments.count);
    for (size_t i = 0; i < core->segments.count; i++) {
        const struct segment *segment = &core->segments.items[i];
        slim_put(out, core, 8, segment->start);
        slim_put(out, core, 8, segment->end);
        slim_put(out, core, 8, segment->dumped);
        slim_put(out, core, 8, segment->flags);
    }
}

static bool parse_segments(struct cursor *cursor, struct segment *segments, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct segment *segment = &segments[i];
        segment->start = cursor_unsigned(cursor, 8);
        segment->end = cursor_unsigned(cursor, 8);
        segment->present = segment->dumped = cursor_unsigned(cursor, 8);
        segment->flags = cursor_unsigned(cursor, 8);
        if (segment->start >= segment->end || segment->dumped > segment->end - segment->start ||
            (i && segment->start < segments[i - 1].end))
            return false;
    }
    return true;
}

void slim_note_restore_segments(struct core *core, struct arena *arena, struct warnings *warnings)
{
    if (!core->slim_version)
        return;
    struct cursor cursor =
        cursor_over(core->slim_note.bytes, core->slim_note.size, core->memory.big_endian);
    size_t count = cursor_unsigned_at(&cursor, 4, 4);
    bool usable = core->slim_version == SLIM_FORMAT_VERSION && !cursor.failed &&
                  count <= cursor_remaining(&cursor) / ENTRY_SIZE;
    struct segment *segments = usable ? arena_alloc(arena, count, sizeof *segments) : NULL;
    struct core *stored = ARENA_NEW(arena, struct core);
    if (!segments || !stored || !parse_segments(&cursor, segments, count)) {
        warnings_add(warnings, "core_damaged",
                     "this slim core's table of segments is damaged or in a later format (version "
                     "%u), so dropped "
                     "memory looks unmapped; copy the core again, or upgrade corewalk",
                     core->slim_version);
        return;
    }
    /* Memory goes on being read through the program headers. */
    *stored = *core;
    core->memory.context = stored;
    core->segments.items = segments;
    core->segments.count = core->segments.capacity = count;
}
