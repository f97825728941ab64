#include "process/location.h"

#include "base/text.h"
#include "process/location/regions.h"
#include "process/runtime.h"

#include <elf.h>
#include <inttypes.h>
#include <string.h>

enum { LARGEST_GUARD = 1 << 20 };

static bool in_mapped_file(struct postmortem *postmortem, uint64_t address, struct location *out)
{
    const struct mapping *mapping = core_mapping_at(postmortem->core, address);
    /* The kernel backs shared anonymous memory with a file of this name. */
    if (!mapping || strcmp(mapping->path, "/dev/zero") == 0)
        return false;
    out->region = "mapped_file";
    out->object = mapping->path;
    out->has_offset = true;
    out->offset = (int64_t)(mapping->file_offset + address - mapping->start);
    location_say(postmortem, out, "offset %" PRId64 " of the mapped file %s%s", out->offset,
                 mapping->path, mapping->deleted ? " (deleted)" : "");
    return true;
}

/* Says so if the address is within a page of the end of accessible memory. */
static void say_what_it_follows(struct postmortem *postmortem, uint64_t address,
                                struct location *out)
{
    uint64_t page = address & -postmortem->core->page_size;
    const struct segment *below = core_segment_at(postmortem->core, page - 1);
    if (!below || below->end != page || !below->flags)
        return;
    struct extent mapping = {.start = below->start, .size = below->end - below->start};
    const struct mapping *file = core_mapping_at(postmortem->core, page - 1);
    location_say(postmortem, out, "%s a mapping of %s",
                 extent_relation(&mapping, address, &postmortem->arena),
                 file ? file->path : text_size(&postmortem->arena, mapping.size));
}

static void describe_anonymous(struct postmortem *postmortem, const struct segment *segment,
                               uint64_t address, struct location *out)
{
    uint64_t size = segment->end - segment->start;
    const struct segment *below = core_segment_at(postmortem->core, segment->start - 1);
    const struct segment *above = core_segment_at(postmortem->core, segment->end);
    if (!segment->flags && size <= LARGEST_GUARD &&
        ((below && below->flags & PF_W) || (above && above->flags & PF_W))) {
        out->region = "guard_page";
        location_say(postmortem, out, "a guard page");
    } else {
        out->region = "anonymous";
        location_say(postmortem, out, "%s of %s anonymous memory at 0x%" PRIx64,
                     text_size(&postmortem->arena, size),
                     segment->flags & PF_X   ? "executable"
                     : segment->flags & PF_W ? "writable"
                     : segment->flags        ? "read-only"
                                             : "inaccessible",
                     segment->start);
    }
    if (!segment->flags)
        say_what_it_follows(postmortem, address, out);
}

static void describe_unmapped(struct postmortem *postmortem, uint64_t address, struct location *out)
{
    const uint64_t everywhere = UINT64_MAX >> (64 - 8 * postmortem->arch->word_size);
    out->region = "unmapped";
    location_say(postmortem, out, "%s",
                 module_set_is_unmapped(postmortem->modules, address)
                     ? "nothing is mapped there"
                     : "nothing is mapped there, unless gcore left it out for MADV_DONTDUMP");
    if (address < postmortem->core->page_size)
        location_say(postmortem, out, "%" PRIu64 " bytes from a null pointer", address);
    else if (address == (everywhere & postmortem->arch->address_mask))
        location_say(postmortem, out, "and it is -1, as from a failed mmap");
    else
        say_what_it_follows(postmortem, address, out);
}

static bool in_known_region(struct postmortem *postmortem, uint64_t address, uint8_t tag,
                            struct location *out)
{
    FOR_EACH_RUNTIME_WITH (describe_object, postmortem)
        if (runtime->describe_object(postmortem, address, tag, out))
            return true;
    /* Frames come first: a stack can lie inside a global or a heap block. */
    if (location_in_frame(postmortem, address, out) ||
        location_in_module(postmortem, address, out) || in_mapped_file(postmortem, address, out) ||
        location_in_thread_local(postmortem, address, out))
        return true;
    FOR_EACH_RUNTIME_WITH (describe_memory, postmortem)
        if (runtime->describe_memory(postmortem, address, out))
            return true;
    return location_near_stack(postmortem, address, out);
}

void location_explain(struct postmortem *postmortem, uint64_t address, struct location *out)
{
    enum { TAG_SHIFT = 56 };
    *out = (struct location){0};
    uint64_t untagged = address;
    if (address <= UINT32_MAX || postmortem->arch->word_size == 8)
        untagged &= postmortem->arch->address_mask;
    if (in_known_region(postmortem, untagged, (address ^ untagged) >> TAG_SHIFT, out))
        return;
    const struct segment *segment = core_segment_at(postmortem->core, untagged);
    if (segment)
        describe_anonymous(postmortem, segment, untagged, out);
    else
        describe_unmapped(postmortem, untagged, out);
}
