/* An instrumented frame starts with three words: a magic number, the address of its description,
 * and the address of its function. */
#include "dwarf/stack_variable.h"
#include "process/evidence.h"
#include "process/location/regions.h"
#include "runtime/sanitizer/asan.h"
#include "runtime/sanitizer/runtime_data.h"

#include <ctype.h>
#include <elf.h>
#include <stdlib.h>
#include <string.h>

enum { LIVE_MAGIC = 0x41b58ab3, RETURNED_MAGIC = 0x45e0360e };
enum {
    SEARCH_LIMIT = 16 << 20,
    LARGEST_FAKE_FRAME = 64 << 10,
    DESCRIPTION_LIMIT = 1 << 20,
    LARGEST_REDZONE = 256 + 32, /* after a frame's last variable, with its alignment */
};

static bool take_number(const char **text, uint64_t *number)
{
    char *end;
    if (!isdigit((unsigned char)**text))
        return false;
    *number = strtoull(*text, &end, 10);
    *text = end + 1;
    return *end == ' ' && *number <= UINT32_MAX;
}

/* "name:line", or the name alone if the program was built without debug information. */
static void set_name(struct extent *object, size_t length, struct arena *arena)
{
    char *name = arena_copy(arena, object->name, length);
    char *colon = name ? strrchr(name, ':') : NULL;
    if (colon && colon[1] && !colon[1 + strspn(colon + 1, "0123456789")]) {
        object->line = strtoul(colon + 1, NULL, 10);
        *colon = '\0';
    }
    object->name = name;
}

bool asan_parse_frame(const char *description, uint64_t offset, struct arena *arena,
                      struct extent *out)
{
    const char *at = description;
    uint64_t count, name_length = 0, end = 0;
    *out = (struct extent){0};
    if (!take_number(&at, &count))
        return false;
    for (uint64_t i = 0; i < count; i++) {
        struct extent variable = {0};
        uint64_t length;
        if (!take_number(&at, &variable.start) || !take_number(&at, &variable.size) ||
            !take_number(&at, &length) || strnlen(at, length) < length)
            return false;
        variable.name = at;
        extent_keep_nearer(out, &variable, offset);
        name_length = out->name == at ? length : name_length;
        end = MAX(end, variable.start + variable.size);
        at += length + (at[length] == ' ');
    }
    if (!out->name || offset >= end + LARGEST_REDZONE)
        return false;
    set_name(out, name_length, arena);
    return out->name != NULL;
}

struct frame_header {
    uint64_t address;
    bool returned;
    const struct place *function;
};

/* The last header at or below `address`, and not below `lowest`. */
static bool find_header(struct postmortem *postmortem, uint64_t address, uint64_t lowest,
                        struct frame_header *out)
{
    uint64_t word = postmortem->arch->word_size, magic;
    for (uint64_t at = address & -word; at >= lowest && at > 0; at -= word) {
        if (!memory_read_word(postmortem->memory, at, &magic))
            return false;
        if (magic != LIVE_MAGIC && magic != RETURNED_MAGIC)
            continue;
        const struct place *function =
            place_at(postmortem->debug, evidence_word(postmortem, at, 2));
        *out = (struct frame_header){at, magic == RETURNED_MAGIC, function};
        if (function && function->module)
            return true;
    }
    return false;
}

static struct extent variable_near(struct postmortem *postmortem, const struct frame_header *header,
                                   uint64_t address)
{
    struct extent variable;
    const char *description =
        memory_read_string(postmortem->memory, &postmortem->arena,
                           evidence_word(postmortem, header->address, 1), DESCRIPTION_LIMIT, NULL);
    if (!description ||
        !asan_parse_frame(description, address - header->address, &postmortem->arena, &variable))
        return (struct extent){0};
    variable.start += header->address;
    /* The description has the line but not the file, which after inlining may be any. */
    struct stack_variable_list declared =
        stack_variables_at(postmortem->debug, header->function->address);
    for (size_t i = 0; i < declared.count && !variable.file; i++) {
        const struct stack_variable *each = &declared.items[i];
        if (each->name && each->line == variable.line && strcmp(each->name, variable.name) == 0)
            variable.file = each->file;
    }
    return variable;
}

struct extent asan_find_local(struct postmortem *postmortem, const struct frame *frame,
                              uint64_t address)
{
    if (!sanitizer_runtime(postmortem, "asan"))
        return (struct extent){0};
    uint64_t lowest = MAX(evidence_sp(postmortem, frame), address - MIN(address, SEARCH_LIMIT));
    const struct place *own = frame->at.place;
    struct frame_header header = {.address = address + 1};
    /* Earlier calls have left their headers in this frame's memory. */
    while (find_header(postmortem, header.address - 1, lowest, &header))
        if (!header.returned && header.function->module == own->module &&
            header.function->function_entry == own->function_entry)
            return variable_near(postmortem, &header, address);
    return (struct extent){0};
}

/* The call that owns a fake frame is the one whose variable DWARF puts there, or the only one. */
static bool locate_in_owner(struct postmortem *postmortem, const struct frame_header *header,
                            const struct extent *variable, uint64_t address, struct location *out)
{
    struct live_frame live = {0};
    size_t calls = 0;
    for (size_t i = 0; i < postmortem->stack_count; i++) {
        const struct stack *stack = &postmortem->stacks[i];
        for (const struct frame *frame = stack->frames; frame < stack->frames + stack->count;
             frame++) {
            if (frame->kind != FRAME_NORMAL ||
                frame->at.place->function_entry != header->function->function_entry)
                continue;
            live = (struct live_frame){stack, frame};
            calls++;
            if (location_by_local(postmortem, live, variable->start, &(struct extent){0}, address,
                                  out))
                return true;
        }
    }
    return calls == 1 && header->function->function_entry &&
           location_by_local(postmortem, live, variable->start, variable, address, out);
}

bool asan_locate_local(struct postmortem *postmortem, uint64_t address, struct location *out)
{
    const struct segment *segment = core_segment_at(postmortem->core, address);
    struct frame_header header;
    if (!segment || !(segment->flags & PF_W) || !sanitizer_runtime(postmortem, "asan") ||
        !find_header(postmortem, address, address & -(uint64_t)LARGEST_FAKE_FRAME, &header))
        return false;
    struct extent variable = variable_near(postmortem, &header, address);
    if (!variable.name)
        return false;
    if (!header.returned && locate_in_owner(postmortem, &header, &variable, address, out))
        return true;
    out->region = "stack";
    extent_describe(postmortem, &variable, address, out);
    out->function = header.function->levels[header.function->level_count - 1].function;
    location_say(postmortem, out, "in a frame of %s%s", out->function ? out->function : "??",
                 header.returned ? " that has returned" : "");
    return true;
}
