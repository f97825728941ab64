#include "report/value_line.h"

#include "base/output.h"
#include "base/short_name.h"
#include "base/text.h"

#include <inttypes.h>

enum { FEWEST_REPEATS_JOINED = 5 };

static void put_value(struct output *out, const struct value *value);

/* "optimized out" and the like, for a status other than VALUE_OK. */
static const char *value_status_words(enum value_status status)
{
    return status == VALUE_OPTIMIZED_OUT ? "optimized out"
           : status == VALUE_UNAVAILABLE ? "unavailable"
                                         : "unsupported";
}

static void put_text(struct output *out, const struct value *value, char quote)
{
    const char *text = text_escape(out->arena, value->text, value->text_size, true);
    output_printf(out, "%c%s%c", quote, text ? text : "", quote);
}

static bool is_plain_number(const struct value *value)
{
    return value->value && !value->child_count && !value->text && !value->redacted;
}

static uint32_t count_repeats(const struct value *first, uint32_t most)
{
    uint32_t count = 1;
    while (count < most && is_plain_number(first) && is_plain_number(first + count) &&
           strcmp(first->value, first[count].value) == 0)
        count++;
    return count >= FEWEST_REPEATS_JOINED ? count : 1;
}

static bool is_named(const struct value *value, const char *name)
{
    return value_name(value) && strcmp(value_name(value), name) == 0;
}

/* A pointer to a map has its entries for children, so the parent's shape does not tell. */
static bool is_map_entry(const struct value *value)
{
    return !value->label->name && value->child_count == 2 && is_named(value->children, "key") &&
           is_named(value->children + 1, "value");
}

/* Rust's tuples and most variants of its enums number their members. */
static bool is_tuple(const struct value *value)
{
    return value->child_count && is_named(value->children, "0");
}

static bool is_list(const struct value *value)
{
    return value->shape == SHAPE_SEQUENCE ||
           (value->shape == SHAPE_POINTER && value->child_count &&
            is_named(value->children, "[0]") && !is_map_entry(value->children));
}

/* Returns how many children it stood for. */
static uint32_t put_child(struct output *out, const struct value *parent, uint32_t index)
{
    const struct value *child = &parent->children[index];
    const char *name = value_name(child);
    if (parent->shape != SHAPE_SEQUENCE && is_map_entry(child)) {
        put_value(out, &child->children[0]);
        output_text(out, ": ");
        put_value(out, &child->children[1]);
        return 1;
    }
    bool is_element = parent->shape == SHAPE_SEQUENCE || (name && *name == '[');
    if (!is_element && name && *name && !is_tuple(parent))
        output_printf(out, "%s = ", text_printable(out->arena, name));
    put_value(out, child);
    uint32_t repeats = is_element ? count_repeats(child, parent->child_count - index) : 1;
    if (repeats > 1)
        output_printf(out, " <%u times>", repeats);
    return repeats;
}

/* A sound one says no more than the object's type does. */
static bool is_vtable_pointer(const struct value *value)
{
    return value->symbol && value->label->name && strstr(value->label->name, "_vptr") &&
           text_starts_with(value->symbol, "vtable for ");
}

static void put_children(struct output *out, const struct value *value)
{
    if (value->child_count == 1 && is_named(value->children, "*")) {
        put_value(out, value->children);
        return;
    }
    const char *brackets = value->spelling == SPELL_TUPLE || is_tuple(value) ? "()"
                           : value->spelling != SPELL_SET && is_list(value)  ? "[]"
                                                                             : "{}";
    output_char(out, brackets[0]);
    size_t start = out->size;
    for (uint32_t i = 0; i < value->child_count;) {
        if (is_vtable_pointer(&value->children[i])) {
            i++;
            continue;
        }
        if (out->size > start)
            output_printf(out, ",%c", VALUE_LINE_BREAK);
        i += put_child(out, value, i);
    }
    if (value->truncated) {
        output_text(out, out->size > start ? ", ..." : "...");
        if (value->has_length)
            output_printf(out, " %" PRIu64 " in all", value->length);
    }
    output_char(out, brackets[1]);
}

static void put_dynamic_type(struct output *out, const struct value *value)
{
    if (value->dynamic_type)
        output_printf(out, "(%s) ",
                      text_printable(out->arena, short_name_of(value->dynamic_type, out->arena)));
}

static void put_space_after(struct output *out, size_t start)
{
    if (out->size > start)
        output_char(out, ' ');
}

static void put_value(struct output *out, const struct value *value)
{
    if (value->status != VALUE_OK && !value->value && !value->child_count) {
        output_printf(out, "<%s>", value_status_words(value->status));
        return;
    }
    if (value->is_boxed) {
        struct value inside = *value;
        inside.is_boxed = false;
        inside.dynamic_type = NULL;
        put_dynamic_type(out, value);
        put_value(out, &inside);
        return;
    }
    size_t start = out->size;
    /* Where a string lies matters less than what it says. */
    if (value->value && !(value->shape == SHAPE_STRING && value->text))
        output_text(out, text_printable(out->arena, value->value));
    if (value->symbol && !value->text)
        output_printf(out, " <%s>",
                      text_printable(out->arena, short_name_of(value->symbol, out->arena)));
    if (value->freed) {
        put_space_after(out, start);
        output_text(out, "<freed>");
    }
    if (value->bad_pointer)
        output_text(out, " <bad pointer>");
    if (value->redacted) {
        put_space_after(out, start);
        output_text(out, "<redacted>");
    } else if (value->text) {
        put_space_after(out, start);
        put_dynamic_type(out, value);
        output_text(out, value->spelling == SPELL_BYTES ? "b" : "");
        put_text(out, value, value->shape == SHAPE_CHARACTER ? '\'' : '"');
        output_text(out, value->truncated ? "..." : "");
    } else if (value->child_count || value->dynamic_type || out->size == start) {
        if (value->shape == SHAPE_POINTER || !is_tuple(value))
            put_space_after(out, start);
        bool leads_on = value->child_count || value->dynamic_type;
        output_text(out, value->shape == SHAPE_POINTER && leads_on ? "-> " : "");
        put_dynamic_type(out, value);
        put_children(out, value);
    }
}

char *value_line(const struct value *value, struct arena *arena)
{
    struct output out = output_to_string(arena);
    put_value(&out, value);
    if (value->at_entry) {
        output_text(&out, ", on entry ");
        put_value(&out, value->at_entry);
    }
    char *line = output_string(&out);
    return line ? line : "";
}
