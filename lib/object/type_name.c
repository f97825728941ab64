/* Type names as programmers write them. A C declarator has a part before the place where a name
 * would stand and a part after it: "int (*" and ")[4]". */
#include "base/output.h"
#include "object/type_die.h"

enum { STEP_LIMIT = 400 };

struct namer {
    struct types *types;
    struct output out;
    enum language language;
    unsigned steps; /* bounds recursion as well as work */
};

static void write_type(struct namer *namer, Dwarf_Die *die, unsigned dimension);

/* A function's DIE also serves as its type. */
static int tag_of(Dwarf_Die *die)
{
    int tag = die->addr ? dwarf_tag(die) : 0;
    return tag == DW_TAG_subprogram ? DW_TAG_subroutine_type : tag;
}

static const char *qualifier_of(int tag)
{
    return tag == DW_TAG_const_type      ? "const"
           : tag == DW_TAG_volatile_type ? "volatile"
           : tag == DW_TAG_restrict_type ? "restrict"
           : tag == DW_TAG_atomic_type   ? "_Atomic"
                                         : NULL;
}

static const char *pointer_sign_of(int tag)
{
    return tag == DW_TAG_pointer_type            ? "*"
           : tag == DW_TAG_reference_type        ? "&"
           : tag == DW_TAG_rvalue_reference_type ? "&&"
           : tag == DW_TAG_ptr_to_member_type    ? "::*"
                                                 : NULL;
}

/* The tag under any qualifiers, and with `through_arrays` that of an array's elements. */
static int inner_tag(Dwarf_Die die, bool through_arrays)
{
    for (unsigned i = 0; i < TYPE_NESTING_LIMIT; i++, die = die_type(&die)) {
        int tag = tag_of(&die);
        if (!qualifier_of(tag) && !(through_arrays && tag == DW_TAG_array_type))
            return tag;
    }
    return 0;
}

static bool needs_parentheses(Dwarf_Die target)
{
    int tag = inner_tag(target, false);
    return tag == DW_TAG_array_type || tag == DW_TAG_subroutine_type;
}

static void write_word(struct namer *namer, const char *word)
{
    struct output *out = &namer->out;
    if (out->size && !strchr("*&( ", out->bytes[out->size - 1]))
        output_char(out, ' ');
    output_text(out, word);
}

static const char *usual_spelling(const char *name)
{
    static const char *const spellings[][2] = {
        {"short int", "short"},
        {"long int", "long"},
        {"long long int", "long long"},
        {"short unsigned int", "unsigned short"},
        {"long unsigned int", "unsigned long"},
        {"long long unsigned int", "unsigned long long"},
        {"__int128 unsigned", "unsigned __int128"},
    };
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        if (!strcmp(name, spellings[i][0]))
            return spellings[i][1];
    }
    return name;
}

static void write_named(struct namer *namer, Dwarf_Die die)
{
    Dwarf_Die definition;
    if (die_reference(&die, DW_AT_signature, &definition))
        die = definition;
    int tag = dwarf_tag(&die);
    const char *name = dwarf_diename(&die);
    const char *keyword = tag == DW_TAG_structure_type     ? "struct"
                          : tag == DW_TAG_class_type       ? "class"
                          : tag == DW_TAG_union_type       ? "union"
                          : tag == DW_TAG_enumeration_type ? "enum"
                                                           : NULL;
    if (keyword && (!name || namer->language == LANGUAGE_C))
        write_word(namer, keyword);
    if (name && tag == DW_TAG_base_type)
        name = usual_spelling(name);
    else if (name && namer->language != LANGUAGE_C)
        name = type_qualified_name(namer->types, &die);
    write_word(namer, name ? name : keyword ? "{...}" : "?");
}

static void write_prefix(struct namer *namer, Dwarf_Die die, int outer_qualifier)
{
    int tag = tag_of(&die);
    if (!tag || ++namer->steps > STEP_LIMIT) {
        write_word(namer, tag ? "..." : "void");
        return;
    }
    Dwarf_Die target = die_type(&die), class;
    if (qualifier_of(tag)) {
        /* gcc qualifies both an array and its elements. */
        bool repeated = tag == outer_qualifier, after = pointer_sign_of(inner_tag(target, true));
        if (!after && !repeated)
            write_word(namer, qualifier_of(tag));
        write_prefix(namer, target, tag);
        if (after && !repeated)
            write_word(namer, qualifier_of(tag));
    } else if (pointer_sign_of(tag)) {
        write_prefix(namer, target, 0);
        write_word(namer, needs_parentheses(target) ? "(" : "");
        if (die_reference(&die, DW_AT_containing_type, &class))
            write_named(namer, class);
        output_text(&namer->out, pointer_sign_of(tag));
    } else if (tag == DW_TAG_array_type || tag == DW_TAG_subroutine_type) {
        write_prefix(namer, target, tag == DW_TAG_array_type ? outer_qualifier : 0);
    } else {
        write_named(namer, die);
    }
}

static void write_count(struct namer *namer, Dwarf_Die *subrange)
{
    uint64_t count;
    if (subrange_count(namer->types->debug, subrange, NULL, &count) == VALUE_OK)
        output_unsigned(&namer->out, count);
}

static void write_parameters(struct namer *namer, Dwarf_Die *function)
{
    bool first = true;
    output_char(&namer->out, '(');
    FOR_EACH_CHILD (child, function) {
        Dwarf_Die type = die_type(&child);
        int tag = dwarf_tag(&child);
        if ((tag != DW_TAG_formal_parameter && tag != DW_TAG_unspecified_parameters) ||
            dwarf_hasattr(&child, DW_AT_artificial) || ++namer->steps > STEP_LIMIT)
            continue;
        output_text(&namer->out, first ? "" : ", ");
        if (tag == DW_TAG_formal_parameter)
            write_type(namer, &type, 0);
        else if (!first || namer->language != LANGUAGE_C)
            output_text(&namer->out, "...");
        first = false;
    }
    output_text(&namer->out, first && namer->language == LANGUAGE_C ? "void)" : ")");
}

static void write_suffix(struct namer *namer, Dwarf_Die die, unsigned dimension)
{
    struct output *out = &namer->out;
    for (; die.addr && ++namer->steps <= STEP_LIMIT; die = die_type(&die), dimension = 0) {
        int tag = tag_of(&die);
        if ((tag == DW_TAG_array_type || tag == DW_TAG_subroutine_type) && out->size &&
            !strchr(")]", out->bytes[out->size - 1]))
            write_word(namer, "");
        if (tag == DW_TAG_array_type) {
            unsigned index = 0;
            FOR_EACH_CHILD (subrange, &die) {
                if (index++ < dimension || ++namer->steps > STEP_LIMIT)
                    continue;
                output_char(out, '[');
                write_count(namer, &subrange);
                output_char(out, ']');
            }
        } else if (tag == DW_TAG_subroutine_type) {
            write_parameters(namer, &die);
        } else if (pointer_sign_of(tag)) {
            output_text(out, needs_parentheses(die_type(&die)) ? ")" : "");
        } else if (!qualifier_of(tag)) {
            return;
        }
    }
}

/* rustc names everything but arrays and some raw pointers. */
static void write_rust_type(struct namer *namer, Dwarf_Die *die)
{
    int tag = tag_of(die);
    if (!tag || ++namer->steps > STEP_LIMIT) {
        output_text(&namer->out, tag ? "..." : "()");
        return;
    }
    Dwarf_Die target = die_type(die), subrange;
    if (tag == DW_TAG_array_type && dwarf_child(die, &subrange) == 0) {
        output_char(&namer->out, '[');
        write_rust_type(namer, &target);
        output_text(&namer->out, "; ");
        write_count(namer, &subrange);
        output_char(&namer->out, ']');
    } else if (tag == DW_TAG_pointer_type && !dwarf_diename(die)) {
        output_text(&namer->out, "*const ");
        write_rust_type(namer, &target);
    } else {
        const char *name = debug_info_qualified_name(namer->types->debug, die);
        output_text(&namer->out, name ? name : "?");
    }
}

static void write_type(struct namer *namer, Dwarf_Die *die, unsigned dimension)
{
    if (namer->language == LANGUAGE_RUST) {
        write_rust_type(namer, die);
    } else {
        write_prefix(namer, *die, 0);
        write_suffix(namer, *die, dimension);
    }
}

const char *type_full_name(struct types *types, Dwarf_Die *die, unsigned dimension)
{
    /* Go names every type. In generic code, ".param0" stands for the shape of an argument. */
    if (die->addr && die_unit_language(die) == LANGUAGE_GO) {
        Dwarf_Die named = *die_name(die) == '.' ? die_type(die) : *die;
        return die_name(&named);
    }
    struct namer namer = {.types = types,
                          .out = output_to_string(types->arena),
                          .language = die_language(types, die)};
    write_type(&namer, die, dimension);
    return output_string(&namer.out);
}

const char *type_name(struct types *types, Dwarf_Die *die, unsigned dimension)
{
    uint64_t key = (uintptr_t)die->addr ^ (uint64_t)dimension << 56;
    const char *name = map_get(&types->names, key);
    if (name)
        return name;
    name = type_full_name(types, die, dimension);
    if (name && die_language(types, die) == LANGUAGE_CXX)
        name = type_name_shorten(types->arena, name);
    if (name)
        map_put(&types->names, types->arena, key, (char *)name);
    return name;
}
