#include "core/core.h"

#include "backends/backends.h"
#include "base/text.h"
#include "core/loader.h"
#include "core/slim/note.h"

#include <elf.h>
#include <sys/stat.h>

enum { SMALLEST_PAGE = 4096, LARGEST_PAGE = 1 << 20 };

/* The kernel writes whole pages, so a limit or a full disk cuts at a page boundary. */
static const char *likely_reason_for_cut(uint64_t size)
{
    if (size % (1u << 30) == 0)
        return "it ends at a round size, so a crash handler's limit is the likely reason; for "
               "systemd-coredump raise ProcessSizeMax= and ExternalSizeMax=";
    if (size % SMALLEST_PAGE == 0)
        return "the likely reason is the core size limit or a full disk; set 'ulimit -c unlimited' "
               "(LimitCORE=infinity for a service)";
    return "the likely reason is an interrupted copy, or else a size limit such as 'ulimit -c'; "
           "copy it again if the original is whole";
}

static void warn_if_cut(struct loader *loader)
{
    if (loader->intended_size <= loader->file_size)
        return;
    loader->core->lost_bytes = loader->intended_size - loader->file_size;
    warnings_add(loader->warnings, "core_truncated",
                 "the core is truncated: %s of %s are lost, and stacks come last; %s",
                 text_size(loader->arena, loader->core->lost_bytes),
                 text_size(loader->arena, loader->intended_size),
                 likely_reason_for_cut(loader->file_size));
}

static bool find_arch(struct loader *loader)
{
    struct core *core = loader->core;
    struct error cause;
    core->arch =
        backends_find(loader->machine, core->memory.word_size, core->memory.big_endian, &cause);
    return core->arch ||
           error_set(loader->error, cause.kind, "%s: %s", loader->name, cause.message);
}

static bool load(struct loader *loader)
{
    struct core *core = loader->core;
    struct stat status;
    if (fstat(loader->fd, &status) != 0)
        return error_set_errno(loader->error, "cannot read %s", loader->name);
    loader->file_size = status.st_size;
    if (!loader_read_headers(loader))
        return false;
    /* That a file is a vmcore says more than its architecture, which says more than damage. */
    bool has_notes = loader_read_notes(loader);
    if ((!has_notes && loader->not_a_process) || !find_arch(loader) || !has_notes ||
        !loader_attach_memory(loader))
        return false;
    slim_note_restore_segments(core, loader->arena, loader->warnings);
    if (!core_auxv(core, AT_PAGESZ, &core->page_size) || core->page_size < SMALLEST_PAGE ||
        core->page_size > LARGEST_PAGE || !powerof2(core->page_size))
        core->page_size = SMALLEST_PAGE;
    loader_complete_command_line(loader);
    core_find_thread_pointers(core, &core->memory);
    warn_if_cut(loader);
    return true;
}

struct core *core_open(int fd, const char *name, struct arena *arena, struct warnings *warnings,
                       struct error *error)
{
    struct loader loader = {.core = ARENA_NEW(arena, struct core),
                            .fd = fd,
                            .name = name,
                            .arena = arena,
                            .warnings = warnings,
                            .error = error};
    if (!loader.core)
        error_set_no_memory(error);
    return loader.core && load(&loader) ? loader.core : NULL;
}

const struct segment *core_segment_at(const struct core *core, uint64_t address)
{
    const struct segment *segment = array_find_at_or_before(
        core->segments.items, core->segments.count, sizeof *segment, address);
    return segment && address < segment->end ? segment : NULL;
}

const struct mapping *core_mapping_at(const struct core *core, uint64_t address)
{
    const struct mapping *mapping = array_find_at_or_before(
        core->mappings.items, core->mappings.count, sizeof *mapping, address);
    return mapping && address < mapping->end ? mapping : NULL;
}

bool core_auxv(const struct core *core, uint64_t type, uint64_t *value)
{
    struct cursor cursor = cursor_over(core->auxv.bytes, core->auxv.size, core->memory.big_endian);
    for (uint64_t key; (key = cursor_unsigned(&cursor, core->memory.word_size)) != AT_NULL;) {
        uint64_t found = cursor_unsigned(&cursor, core->memory.word_size);
        if (key == type && !cursor.failed) {
            *value = found;
            return true;
        }
    }
    return false;
}
