/* With -gsimple-template-names clang calls a class "vector", and its arguments are only children of
 * its DIE. It does so only where they are types, templates and integers. */
#include "base/cursor.h"
#include "base/output.h"
#include "base/text.h"
#include "object/type_die.h"

enum { NAME_LENGTH_LIMIT = 16 << 10 };

static bool is_template_parameter(Dwarf_Die *die)
{
    int tag = dwarf_tag(die);
    return tag == DW_TAG_template_type_parameter || tag == DW_TAG_template_value_parameter ||
           tag == DW_TAG_GNU_template_parameter_pack || tag == DW_TAG_GNU_template_template_param;
}

/* clang lists the parameters before all other children. */
static bool lacks_arguments(struct types *types, Dwarf_Die *die)
{
    Dwarf_Die first;
    return (die_is_class(die) || dwarf_tag(die) == DW_TAG_template_alias) &&
           dwarf_child(die, &first) == 0 && is_template_parameter(&first) &&
           !strchr(die_name(die), '<') && die_language(types, die) == LANGUAGE_CXX;
}

static void write_number(struct types *types, struct output *out, Dwarf_Die *parameter)
{
    Dwarf_Die type_die = die_type(parameter);
    const struct type *type = type_of(types, &type_die);
    uint64_t number = 0;
    die_number(parameter, DW_AT_const_value, &number);
    if (type->kind == TYPE_BOOLEAN)
        output_text(out, number ? "true" : "false");
    else if (type->is_signed && type->size && type->size <= sizeof number)
        output_signed(out, sign_extend(number, 8 * type->size));
    else
        output_unsigned(out, number);
}

static void write_arguments(struct types *types, struct output *out, Dwarf_Die *parent,
                            bool in_pack)
{
    FOR_EACH_CHILD (child, parent) {
        Dwarf_Attribute attribute;
        Dwarf_Die type = die_type(&child);
        int tag = dwarf_tag(&child);
        if (!is_template_parameter(&child) || out->size > NAME_LENGTH_LIMIT || out->failure)
            break;
        if (tag == DW_TAG_GNU_template_parameter_pack) {
            if (!in_pack)
                write_arguments(types, out, &child, true);
            continue;
        }
        output_text(out, out->bytes[out->size - 1] == '<' ? "" : ", ");
        if (tag == DW_TAG_template_value_parameter) {
            write_number(types, out, &child);
            continue;
        }
        const char *name =
            tag == DW_TAG_template_type_parameter
                ? type.addr ? type_full_name(types, &type, 0) : "void"
                : dwarf_formstring(dwarf_attr(&child, DW_AT_GNU_template_name, &attribute));
        output_text(out, name && strlen(name) <= NAME_LENGTH_LIMIT ? name : "...");
    }
}

const char *type_own_name(struct types *types, Dwarf_Die *die)
{
    if (!die->addr || !lacks_arguments(types, die))
        return die_name(die);
    const char **memo = map_get(&types->own_names, die_key(die));
    if (memo)
        return *memo;
    if (types->nesting >= TYPE_NESTING_LIMIT || !(memo = ARENA_NEW(types->arena, const char *)) ||
        !map_put(&types->own_names, types->arena, die_key(die), memo))
        return die_name(die);
    *memo = die_name(die); /* what a cycle finds */
    struct output out = output_to_string(types->arena);
    output_printf(&out, "%s<", *memo);
    types->nesting++;
    write_arguments(types, &out, die, false);
    types->nesting--;
    output_text(&out, !out.failure && out.bytes[out.size - 1] == '>' ? " >" : ">");
    const char *name = output_string(&out);
    return name ? *memo = name : *memo;
}

static bool is_from_gcc(Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    Dwarf_Die unit;
    const char *producer = dwarf_formstring(
        dwarf_attr(dwarf_diecu(die, &unit, NULL, NULL), DW_AT_producer, &attribute));
    return producer && text_starts_with(producer, "GNU ");
}

/* NULL unless it differs from the name that the DIEs spell out. */
static const char *rebuild(struct types *types, Dwarf_Die *die, unsigned depth)
{
    Dwarf_Die own = die_declaration(die), parent;
    bool has_class = depth < TYPE_NESTING_LIMIT && debug_info_parent(types->debug, &own, &parent) &&
                     die_is_class(&parent);
    const char *outer = has_class ? rebuild(types, &parent, depth + 1) : NULL;
    if (outer)
        return arena_printf(types->arena, "%s::%s", outer, type_own_name(types, &own));
    const char *plain =
        lacks_arguments(types, &own) ? debug_info_qualified_name(types->debug, &own) : NULL;
    return plain ? arena_printf(types->arena, "%s%s", plain,
                                type_own_name(types, &own) + strlen(die_name(&own)))
                 : NULL;
}

const char *type_qualified_name(struct types *types, Dwarf_Die *die)
{
    const char *name = debug_info_qualified_name(types->debug, die);
    if (!name || strchr(name, '<') || die_is_c(die) || is_from_gcc(die))
        return name;
    const char *rebuilt = map_get(&types->qualified_names, die_key(die));
    if (!rebuilt) {
        rebuilt = rebuild(types, die, 0);
        rebuilt = rebuilt ? rebuilt : name;
        if (!map_get(&types->qualified_names, die_key(die)))
            map_put(&types->qualified_names, types->arena, die_key(die), (char *)rebuilt);
    }
    return rebuilt;
}
