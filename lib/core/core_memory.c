/* The memory that the core holds, read through a small cache. */
#include "base/file.h"
#include "core/loader.h"

#include <errno.h>

enum { LINE_SIZE = 4096, FIRST_LINES = 32, MOST_LINES = 512, HINT_COUNT = 8192 };

/* The part of one page that one segment holds. Lines are found by address, so that a hit needs no
 * search for the segment. */
struct line {
    uint64_t start, size;
};

struct core_file {
    int fd;
    const char *name;
    int failure; /* the errno of the first failed read */
    bool shrank;
    uint64_t withheld_start, withheld_end;
    /* The line that last took a page; line 0 stays empty. There are many more hints than lines, and
     * lines are refilled in turn, so that two pages in use seldom drive each other out. */
    uint16_t hints[HINT_COUNT];
    size_t newest, used, line_count;
    struct line lines[MOST_LINES];
    uint8_t (*bytes)[LINE_SIZE];
};

static size_t read_segment(struct core_file *file, const struct segment *segment, uint64_t address,
                           void *out, size_t size)
{
    ssize_t got =
        file_read_at(file->fd, segment->file_offset + address - segment->start, out, size);
    if (got < 0 && !file->failure)
        file->failure = errno;
    file->shrank |= got >= 0 && (size_t)got < size;
    return MAX(got, 0);
}

/* A line's first use costs a page fault, which is more than its reading. So the cache grows only
 * for a page that it seems to have held before, and not for 500 headers that are each read once. */
static uint16_t choose_line(struct core_file *file, bool was_held)
{
    if ((was_held || file->used < FIRST_LINES) && file->used + 1 < file->line_count)
        return ++file->used;
    file->newest = file->newest % file->used + 1;
    return file->newest;
}

/* Reads from one line or, for a large request, straight from one segment. */
static size_t read_piece(const struct core *core, uint64_t address, uint8_t *out, size_t size)
{
    struct core_file *file = core->file;
    uint16_t *hint = &file->hints[address / LINE_SIZE % HINT_COUNT];
    struct line *line = &file->lines[*hint];
    if (address - line->start >= line->size) {
        const struct segment *segment = core_segment_at(core, address);
        if (!segment || address - segment->start >= segment->present)
            return 0;
        uint64_t end = segment->start + segment->present;
        if (size >= LINE_SIZE)
            return read_segment(file, segment, address, out, MIN(size, end - address));
        *hint = choose_line(file, *hint != 0);
        line = &file->lines[*hint];
        line->start = MAX(address - address % LINE_SIZE, segment->start);
        line->size = read_segment(file, segment, line->start, file->bytes[*hint],
                                  MIN(LINE_SIZE - line->start % LINE_SIZE, end - line->start));
        if (address - line->start >= line->size)
            return 0;
    }
    size_t offset = address - line->start;
    size = MIN(size, line->size - offset);
    memcpy(out, file->bytes[*hint] + offset, size);
    return size;
}

/* Not inlined, so that a hit in read_memory needs no stack frame. */
__attribute__((noinline)) static size_t read_pieces(const struct core *core, uint64_t address,
                                                    void *out, size_t size)
{
    if (address < core->file->withheld_end)
        size = MIN(size, core->file->withheld_start - MIN(address, core->file->withheld_start));
    size_t done = 0;
    while (done < size) {
        size_t piece = read_piece(core, address + done, (uint8_t *)out + done, size - done);
        if (!piece)
            break;
        done += piece;
    }
    return done;
}

static size_t read_memory(void *context, uint64_t address, void *out, size_t size)
{
    const struct core *core = context;
    const struct core_file *file = core->file;
    address &= core->arch->address_mask;
    size_t index = file->hints[address / LINE_SIZE % HINT_COUNT];
    const struct line *line = &file->lines[index];
    uint64_t offset = address - line->start;
    if (offset >= line->size || size > line->size - offset || address < file->withheld_end)
        return read_pieces(core, address, out, size);
    const uint8_t *bytes = file->bytes[index] + offset;
    /* Most reads are of a word, and a known size needs no call. */
    if (size == sizeof(uint64_t))
        memcpy(out, bytes, sizeof(uint64_t));
    else if (size == sizeof(uint32_t))
        memcpy(out, bytes, sizeof(uint32_t));
    else if (size)
        memcpy(out, bytes, size);
    return size;
}

bool loader_attach_memory(struct loader *loader)
{
    struct core *core = loader->core;
    core->file = ARENA_NEW(loader->arena, struct core_file);
    if (!core->file || !(core->file->name = arena_strdup(loader->arena, loader->name)))
        return error_set_no_memory(loader->error);
    /* A small core has only so many pages, and a part of one at either end of a segment. */
    core->file->line_count =
        MIN(loader->file_size / LINE_SIZE + 2 * core->segments.count + 2, MOST_LINES);
    core->file->bytes = arena_grow(loader->arena, NULL, 0, core->file->line_count * LINE_SIZE);
    if (!core->file->bytes)
        return error_set_no_memory(loader->error);
    core->file->fd = loader->fd;
    core->memory.read = read_memory;
    core->memory.context = core;
    return true;
}

void core_withhold(const struct core *core, uint64_t start, uint64_t end)
{
    core->file->withheld_start = start;
    core->file->withheld_end = start < end ? end : 0;
}

bool core_check_reads(const struct core *core, struct error *error)
{
    const struct core_file *file = core->file;
    errno = file->failure;
    if (file->failure)
        return error_set_errno(error, "cannot read %s", file->name);
    if (file->shrank)
        return error_set(error, ERROR_IO,
                         "%s shrank while it was being read; wait until nothing else writes to it",
                         file->name);
    return true;
}
