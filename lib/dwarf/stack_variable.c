#include "dwarf/stack_variable.h"

#include "dwarf/line_table.h"
#include "dwarf/scopes.h"

enum { ATTRIBUTE_LLVM_TAG_OFFSET = 0x3e03, NO_BASE_REGISTER = -1 };

struct listing {
    struct debug_info *debug;
    struct unit *unit;
    ARRAY(struct stack_variable) variables;
};

/* The DW_OP_bregN that means the same as DW_OP_fbreg in this function. */
static int base_register_opcode(Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    Dwarf_Block block;
    if (dwarf_formblock(dwarf_attr(function, DW_AT_frame_base, &attribute), &block) != 0 ||
        !block.length || block.data[0] < DW_OP_reg0 || block.data[0] > DW_OP_reg31)
        return NO_BASE_REGISTER;
    return block.data[0] - DW_OP_reg0 + DW_OP_breg0;
}

/* The first slot in the variable's location list that holds it or its address. */
static bool find_frame_offset(Dwarf_Die *die, int base_opcode, int64_t *offset)
{
    Dwarf_Attribute attribute;
    if (!dwarf_attr(die, DW_AT_location, &attribute))
        return false;
    Dwarf_Addr base, start, end;
    Dwarf_Op *ops;
    size_t count;
    for (ptrdiff_t next = 0;
         (next = dwarf_getlocations(&attribute, next, &base, &start, &end, &ops, &count)) > 0;) {
        if ((count == 1 || (count == 2 && ops[1].atom == DW_OP_deref)) &&
            (ops[0].atom == DW_OP_fbreg || ops[0].atom == base_opcode)) {
            *offset = (int64_t)ops[0].number;
            return true;
        }
    }
    return false;
}

static bool find_size(const struct arch *arch, Dwarf_Die *die, uint64_t *size)
{
    Dwarf_Attribute attribute;
    Dwarf_Die type, member;
    if (!dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), &type) ||
        dwarf_peel_type(&type, &type) != 0)
        return false;
    die_reference(&type, DW_AT_signature, &type);
    if (dwarf_tag(&type) != DW_TAG_ptr_to_member_type)
        return dwarf_aggregate_size(&type, size) == 0;
    bool to_function =
        die_reference(&type, DW_AT_type, &member) && dwarf_tag(&member) == DW_TAG_subroutine_type;
    *size = (to_function ? 2 : 1) * arch->word_size;
    return true;
}

/* After link-time optimisation or dwz, the declaration is in another unit, with other files. */
static const char *find_file(struct debug_info *debug, struct unit *unit, Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    Dwarf_Word index;
    if (dwarf_formudata(dwarf_attr_integrate(die, DW_AT_decl_file, &attribute), &index) != 0)
        return NULL;
    Dwarf_Die other;
    if (attribute.cu != unit->die.cu &&
        dwarf_cu_die(attribute.cu, &other, NULL, NULL, NULL, NULL, NULL, NULL))
        unit = unit_open(debug, unit->owner, &other);
    struct line_table *table = unit ? line_table_of(debug, unit) : NULL;
    const char *file = table ? line_table_file(table, debug->arena, index) : NULL;
    const char *directory = file && file[0] != '/' ? table->compilation_directory : NULL;
    if (!directory || !*directory)
        return file;
    return arena_printf(debug->arena, "%s%s%s", directory,
                        directory[strlen(directory) - 1] == '/' ? "" : "/", file);
}

const char *declaration_file(struct debug_info *debug, struct module *module, Dwarf_Die *die)
{
    struct debug_module *owner = debug_module_of(debug, module);
    if (!owner || !owner->opened_units.count)
        return NULL;
    /* Only an opened unit knows the skeleton of a split one. */
    size_t i = owner->opened_units.count - 1;
    while (i && owner->opened_units.items[i]->die.cu != die->cu)
        i--;
    return find_file(debug, owner->opened_units.items[i], die);
}

static enum die_step visit(void *context, Dwarf_Die *die, Dwarf_Die *parents, size_t depth)
{
    struct listing *listing = context;
    int tag = dwarf_tag(die), line;
    if (tag != DW_TAG_variable && tag != DW_TAG_formal_parameter)
        return tag != DW_TAG_subprogram && tag != DW_TAG_subroutine_type && !die_is_class(die);
    while (depth && dwarf_tag(&parents[depth]) != DW_TAG_inlined_subroutine)
        depth--;
    struct stack_variable variable = {.function = dwarf_diename(&parents[depth]),
                                      .name = dwarf_diename(die),
                                      .file = find_file(listing->debug, listing->unit, die),
                                      .line = dwarf_decl_line(die, &line) == 0 ? line : 0};
    variable.has_frame_offset =
        find_frame_offset(die, base_register_opcode(&parents[depth]), &variable.frame_offset);
    variable.has_size = find_size(listing->debug->arch, die, &variable.size);
    variable.has_tag_offset = die_number(die, ATTRIBUTE_LLVM_TAG_OFFSET, &variable.tag_offset);
    return ARRAY_PUSH(listing->debug->arena, &listing->variables, variable) ? DIE_SKIP : DIE_STOP;
}

static struct stack_variable_list list_level(struct debug_info *debug, uint64_t address,
                                             bool innermost)
{
    const struct place *place = place_at(debug, address);
    struct function *function = place_function(place);
    if (!function)
        return (struct stack_variable_list){0};
    struct listing listing = {.debug = debug, .unit = function->unit};
    die_walk(innermost ? place->levels[0].scopes->dies : &function->die, visit, &listing);
    return (struct stack_variable_list){listing.variables.items, listing.variables.count};
}

struct stack_variable_list stack_variables_at(struct debug_info *debug, uint64_t address)
{
    return list_level(debug, address, false);
}

struct stack_variable_list stack_variables_of_innermost(struct debug_info *debug, uint64_t address)
{
    return list_level(debug, address, true);
}
