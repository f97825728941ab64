#include "process/location/extent.h"

#include "base/output.h"
#include "base/text.h"
#include "dwarf/stack_variable.h"

#include <inttypes.h>

uint64_t extent_distance(const struct extent *object, uint64_t address)
{
    if (address < object->start)
        return object->start - address;
    uint64_t offset = address - object->start;
    return offset < object->size ? 0 : offset - object->size + 1;
}

void extent_keep_nearer(struct extent *best, const struct extent *other, uint64_t address)
{
    uint64_t kept = extent_distance(best, address), offered = extent_distance(other, address);
    if (!best->name || offered < kept || (kept && offered == kept && other->start < best->start))
        *best = *other;
}

void extent_set_variable(struct postmortem *postmortem, struct extent *object,
                         const struct variable *variable)
{
    Dwarf_Die die = variable->die;
    int line;
    object->variable = variable;
    const char *file = declaration_file(postmortem->debug, variable->module, &die);
    if (file && dwarf_decl_line(&die, &line) == 0) {
        object->file = file;
        object->line = line;
    }
}

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

const char *extent_relation(const struct extent *object, uint64_t address, struct arena *arena)
{
    uint64_t offset = address - object->start;
    bool before = address < object->start, inside = !before && offset < object->size;
    uint64_t bytes = before ? -offset : inside ? offset : offset - object->size;
    const char *text = arena_printf(arena, "%" PRIu64 " byte%s %s", bytes, plural(bytes),
                                    before   ? "before"
                                    : inside ? "into"
                                             : "after");
    return text ? text : "";
}

void extent_describe(struct postmortem *postmortem, const struct extent *object, uint64_t address,
                     struct location *out)
{
    struct arena *arena = &postmortem->arena;
    out->object = object->name;
    out->variable = object->variable;
    out->has_offset = out->has_size = true;
    out->offset = (int64_t)(address - object->start);
    out->size = object->size;
    out->file = object->file;
    out->line = object->line;
    struct types *types = value_reader_types(postmortem->values);
    const char *member =
        object->variable && extent_distance(object, address) == 0
            ? field_path_at(types, variable_field(types, object->variable), out->offset, arena)
            : NULL;
    out->member = member && *member ? member : NULL;

    struct output text = output_to_string(arena);
    if (out->member)
        output_printf(&text, "`%s%s`, ", object->name, member);
    output_printf(&text, "%s `%s` (%" PRIu64 " byte%s", extent_relation(object, address, arena),
                  object->name, object->size, plural(object->size));
    if (object->line && object->file)
        output_printf(&text, ", declared at %s:%u", text_file_name(object->file), object->line);
    else if (object->line)
        output_printf(&text, ", declared on line %u", object->line);
    output_char(&text, ')');
    out->description = output_string(&text);
}

void extent_describe_block(struct postmortem *postmortem, const struct extent *block, bool freed,
                           uint64_t address, struct location *out)
{
    out->region = "heap";
    out->has_offset = out->has_size = true;
    out->offset = (int64_t)(address - block->start);
    out->size = block->size;
    location_say(postmortem, out, "%s a %sheap block of %" PRIu64 " byte%s",
                 extent_relation(block, address, &postmortem->arena), freed ? "freed " : "",
                 block->size, plural(block->size));
}

void location_say(struct postmortem *postmortem, struct location *location, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vprintf(&postmortem->arena, format, arguments);
    va_end(arguments);
    if (text && location->description)
        text = arena_printf(&postmortem->arena, "%s, %s", location->description, text);
    location->description = text;
}
