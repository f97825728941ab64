/* Look-up in a frame and in a class. */
#include "dwarf/function.h"
#include "dwarf/name_index.h"
#include "object/lookup_global.h"
#include "object/type_die.h"

enum { BASE_VISIT_LIMIT = 256 };

/* A child of a block or a class, or an enumerator that such a child declares. */
static bool find_child(Dwarf_Die *parent, const char *name, unsigned kinds, Dwarf_Die *out)
{
    FOR_EACH_CHILD (child, parent) {
        if (dwarf_tag(&child) == DW_TAG_enumeration_type && !die_flag(&child, DW_AT_enum_class) &&
            dwarf_tag(parent) != DW_TAG_enumeration_type && find_child(&child, name, kinds, out))
            return true;
        if (dwarf_tag(&child) != DW_TAG_subprogram && !strcmp(die_name(&child), name) &&
            lookup_kind_of(&child, kinds)) {
            *out = child;
            return true;
        }
    }
    return false;
}

static bool find_in_class(struct types *types, struct type *type, const char *name, unsigned kinds,
                          unsigned *visits, Dwarf_Die *out)
{
    if (type->kind != TYPE_STRUCT || !type->die.addr || ++*visits > BASE_VISIT_LIMIT)
        return false;
    if (find_child(&type->die, name, kinds, out))
        return true;
    FOR_EACH_CHILD (child, &type->die) {
        struct field base = {.type_die = die_type(&child)};
        if (dwarf_tag(&child) == DW_TAG_inheritance &&
            find_in_class(types, field_type(types, &base), name, kinds, visits, out))
            return true;
    }
    return false;
}

/* "Base::name" is the label of a hidden member, but the source may qualify any. */
static struct field *find_field(struct types *types, struct type *type, const char *name)
{
    struct field *found = type_member(types, type, name);
    const char *plain = name_last_part(name);
    for (size_t i = 0; !found && plain - name > 2 && i < type->fields.count; i++) {
        struct field *field = &type->fields.items[i];
        size_t length = plain - name - 2;
        if (!strcmp(field->name, plain) && field->owner && !strncmp(field->owner, name, length) &&
            (!field->owner[length] || field->owner[length] == '<'))
            found = field;
    }
    return found;
}

struct meaning lookup_member(const struct scope *scope, const struct object *parent,
                             const char *name, unsigned kinds)
{
    struct types *types = scope->types;
    struct field *field = kinds & NAME_OF_OBJECT ? find_field(types, parent->type, name) : NULL;
    struct meaning meaning = {.kind = field ? MEANS_OBJECT : MEANS_NOTHING};
    unsigned visits = 0;
    Dwarf_Die die;
    if (field)
        meaning.status = object_field(scope, parent, field, &meaning.object);
    else if (find_in_class(types, parent->type, name, kinds, &visits, &die))
        meaning = lookup_meaning_of(scope, type_module(types, &die), &die);
    return meaning;
}

static struct meaning find_variable(const struct scope *scope, size_t level, const char *name)
{
    struct variable_list variables = place_variables(scope->debug, scope->activation->place, level);
    for (size_t i = 0; i < variables.count; i++)
        if (!strcmp(variables.items[i].name, name))
            return lookup_meaning_of_variable(scope, &variables.items[i]);
    return (struct meaning){.kind = MEANS_NOTHING};
}

/* A member of what `pointer` points to, which has its status if that is not known. */
static struct meaning find_through(const struct scope *scope, const struct meaning *pointer,
                                   const char *name, unsigned kinds)
{
    struct field *target = pointer->kind && pointer->object.type->kind == TYPE_POINTER
                               ? type_target(scope->types, pointer->object.type)
                               : NULL;
    if (!target)
        return (struct meaning){.kind = MEANS_NOTHING};
    type_complete(scope->types, target->type, SEARCH_ON_REQUEST);
    struct object object = {target->type, view_of_bytes(scope, (const uint8_t *)"", 0), target};
    enum value_status status = pointer->status;
    if (status == VALUE_OK)
        status = object_dereference(scope, &pointer->object, &object);
    struct meaning member = lookup_member(scope, &object, name, kinds);
    if (status != VALUE_OK && find_field(scope->types, target->type, name))
        member.status = status;
    return member;
}

/* In a lambda, clang's `this` is the closure, whose members are the captures and the real `this`.
 * gcc describes those as locals. */
static struct meaning find_in_this(const struct scope *scope, const struct name_request *request)
{
    struct meaning self = find_variable(scope, request->level, "this");
    struct meaning found = find_through(scope, &self, request->name, request->kinds);
    if (found.kind || !strcmp(request->name, "this"))
        return found.kind ? found : self;
    self = find_through(scope, &self, "this", NAME_OF_OBJECT);
    return find_through(scope, &self, request->name, request->kinds);
}

static struct meaning find_in_frame(const struct scope *scope, const struct name_request *request,
                                    Dwarf_Die *blocks, size_t count)
{
    struct meaning meaning = {.kind = MEANS_NOTHING};
    if (request->kinds & NAME_OF_OBJECT && strcmp(request->name, "this") != 0)
        meaning = find_variable(scope, request->level, request->name);
    for (size_t i = count; !meaning.kind && i-- > 0;) {
        Dwarf_Die block = die_origin(&blocks[i]), die;
        if (find_child(&block, request->name, request->kinds, &die))
            meaning = lookup_meaning_of(scope, scope->activation->place->module, &die);
    }
    return meaning.kind ? meaning : find_in_this(scope, request);
}

struct static_search {
    const char *name;
    Dwarf_Die found;
};

static enum die_step visit_static(void *context, Dwarf_Die *die, Dwarf_Die *parents, size_t depth)
{
    (void)parents, (void)depth;
    struct static_search *search = context;
    if (dwarf_tag(die) != DW_TAG_variable || strcmp(die_name(die), search->name) != 0)
        return dwarf_tag(die) == DW_TAG_lexical_block;
    search->found = *die;
    return DIE_STOP;
}

/* "function::name". Without the function's frame, only a static variable has a place. */
static struct meaning find_function_static(const struct scope *scope, struct name_request request,
                                           struct name_use use)
{
    struct static_search search = {.name = name_last_part(request.name)};
    if (search.name - request.name <= 2 || !(request.kinds & NAME_OF_OBJECT) ||
        !(request.name = arena_copy(scope->scratch, request.name, search.name - request.name - 2)))
        return (struct meaning){.kind = MEANS_NOTHING};
    struct meaning function = lookup_global(scope, &request, use);
    if (function.kind != MEANS_OBJECT || function.object.type->kind != TYPE_FUNCTION)
        return (struct meaning){.kind = MEANS_NOTHING};
    struct function *code = function_at(scope->debug, view_address(function.object.view));
    Dwarf_Die *die = &function.object.type->die;
    if (code && die_origin(&code->die).addr == die->addr)
        die_walk(&code->die, visit_static, &search);
    if (!search.found.addr)
        die_walk(die, visit_static, &search);
    return search.found.addr
               ? lookup_meaning_of(scope, type_module(scope->types, die), &search.found)
               : (struct meaning){.kind = MEANS_NOTHING};
}

static struct meaning find_symbol(const struct scope *scope, const char *name, struct module *first)
{
    struct module *module;
    const struct symbol *symbol = lookup_symbol(scope->debug, name, first, &module);
    const struct variable *variable =
        symbol ? variable_of_symbol(scope->debug, module, symbol, &(Dwarf_Die){0}) : NULL;
    struct meaning meaning = lookup_meaning_of_variable(scope, variable);
    meaning.kind = meaning.kind ? MEANS_SYMBOL : MEANS_NOTHING;
    meaning.is_code = symbol && symbol->kind == SYMBOL_FUNCTION;
    return meaning;
}

struct meaning lookup_name(const struct scope *scope, const struct name_request *request)
{
    const struct place *place = scope->activation ? scope->activation->place : NULL;
    Dwarf_Die *blocks = NULL;
    size_t count = place ? place_level_scopes(&place->levels[request->level], &blocks) : 0;
    struct name_use use = {place ? place->module : NULL, count ? blocks[0] : (Dwarf_Die){0}};
    struct meaning meaning = {.kind = MEANS_NOTHING};
    if (count && !request->file) {
        types_turn_to(scope->types, use.module, use.function);
        meaning = find_in_frame(scope, request, blocks, count);
    }
    if (!meaning.kind)
        meaning = lookup_global(scope, request, use);
    if (!meaning.kind)
        meaning = find_function_static(scope, *request, use);
    if (!meaning.kind && request->kinds & NAME_OF_OBJECT && !request->file)
        meaning = find_symbol(scope, request->name, use.module);
    return meaning;
}
