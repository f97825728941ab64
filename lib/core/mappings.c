/* NT_FILE: a count and a page size, then a start, end and offset for each file, then their paths.
 */
#include "base/text.h"
#include "core/loader.h"

static const char DELETED[] = " (deleted)";

static void set_path(struct mapping *mapping, const char *path, struct arena *arena)
{
    mapping->deleted = text_ends_with(path, DELETED);
    mapping->path =
        mapping->deleted ? arena_copy(arena, path, strlen(path) - strlen(DELETED)) : path;
}

static void sort_mappings(struct core *core)
{
    struct mapping *mappings = core->mappings.items;
    size_t kept = 0;
    array_sort_by_key(mappings, core->mappings.count, sizeof *mappings);
    for (size_t i = 0; i < core->mappings.count; i++)
        if (kept == 0 || mappings[i].start >= mappings[kept - 1].end)
            mappings[kept++] = mappings[i];
    core->mappings.count = kept;
}

/* Some dumpers, as .NET's once did, name a page size and then give the offsets in bytes. Real page
 * numbers are never all multiples of the page size: a library's data follows its code closely. */
static void undo_double_scaling(struct core *core, uint64_t unit)
{
    struct mapping *mappings = core->mappings.items;
    if (unit <= 1)
        return;
    for (size_t i = 0; i < core->mappings.count; i++)
        if (mappings[i].file_offset / unit % unit)
            return;
    for (size_t i = 0; i < core->mappings.count; i++)
        mappings[i].file_offset /= unit;
}

void loader_parse_mappings(struct loader *loader, const struct note *note)
{
    struct core *core = loader->core;
    size_t word = core->memory.word_size;
    struct cursor entries = cursor_over(note->bytes, note->size, core->memory.big_endian);
    uint64_t count = cursor_unsigned(&entries, word), unit = cursor_unsigned(&entries, word);
    struct cursor paths = entries;
    cursor_take(&paths, MIN(count, note->size) * 3 * word);
    for (uint64_t i = 0; i < count && !paths.failed; i++) {
        struct mapping mapping = {.start = cursor_unsigned(&entries, word)};
        mapping.end = cursor_unsigned(&entries, word);
        mapping.file_offset = cursor_unsigned(&entries, word) * unit;
        const char *path = cursor_string(&paths);
        if (!path || mapping.start >= mapping.end)
            continue;
        set_path(&mapping, path, loader->arena);
        if (!mapping.path || !ARRAY_PUSH(loader->arena, &core->mappings, mapping))
            return;
    }
    undo_double_scaling(core, unit);
    sort_mappings(core);
    if (core->mappings.count != count)
        warnings_add(
            loader->warnings, "core_damaged",
            "the core's list of mapped files (NT_FILE) is damaged, so modules may be missing");
}
