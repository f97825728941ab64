/* The members of structs, with those of bases and anonymous members drawn into one list. */
#include "base/cursor.h"
#include "base/text.h"
#include "object/type_die.h"

/* Before DWARF 3 even a constant offset was an expression. */
static bool member_offset(Dwarf_Die *member, uint64_t *offset)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *ops;
    size_t count;
    *offset = 0;
    if (!dwarf_attr(member, DW_AT_data_member_location, &attribute) ||
        attribute_constant(&attribute, offset))
        return true;
    if (dwarf_getlocation(&attribute, &ops, &count) != 0 || count != 1 ||
        ops[0].atom != DW_OP_plus_uconst)
        return false;
    *offset = ops[0].number;
    return true;
}

static void place_bit_field(struct types *types, Dwarf_Die *member, uint64_t bit_size,
                            struct field *field)
{
    uint64_t start = 0, from_top, unit_size;
    if (!die_number(member, DW_AT_data_bit_offset, &start) &&
        die_number(member, DW_AT_bit_offset, &from_top)) {
        /* The older style counts from the most significant bit of a storage unit. */
        if (!die_number(member, DW_AT_byte_size, &unit_size))
            unit_size = field_type(types, field)->size;
        start = types->debug->arch->big_endian ? from_top : unit_size * 8 - from_top - bit_size;
    }
    start += field->offset * 8;
    field->offset = start / 8;
    field->bit_offset = start % 8;
    field->bit_size = bit_size;
    field->misplaced |= !bit_size || bit_size > INTEGER_MAX_SIZE * 8;
}

static struct field describe_member(struct types *types, struct type *owner, Dwarf_Die *member)
{
    struct field field = {.name = dwarf_diename(member),
                          .owner = owner->name,
                          .type_die = die_type(member),
                          .alignment = die_alignment(member)};
    uint64_t bit_size;
    field.label.name = field.name;
    field.misplaced = !member_offset(member, &field.offset);
    if (die_number(member, DW_AT_bit_size, &bit_size))
        place_bit_field(types, member, bit_size, &field);
    /* rustc gives a tail of no fixed size the type of one element. */
    if (field.offset >= owner->size && die_language(types, member) == LANGUAGE_RUST)
        field.misplaced |= field_type(types, &field)->size > 0;
    /* rustc calls the fields of a tuple __0, __1, ... */
    if (field.name && !strncmp(field.name, "__", 2) && field.name[2] >= '0' &&
        field.name[2] <= '9' && die_language(types, member) == LANGUAGE_RUST)
        field.label.name += 2;
    return field;
}

static const struct type *last_virtual_base(const struct field *field)
{
    const struct virtual_path *path = field->virtual_path;
    while (path && path->next)
        path = path->next;
    return path ? path->base : NULL;
}

/* A virtual base is there once, however many ways lead to it. */
static bool is_repeated(const struct type *type, const struct field *field)
{
    const struct type *base = last_virtual_base(field);
    for (size_t i = 0; base && i < type->fields.count; i++) {
        const struct field *other = &type->fields.items[i];
        if (other->offset == field->offset && other->name == field->name &&
            last_virtual_base(other) == base)
            return true;
    }
    return false;
}

static void add_field(struct types *types, struct type *type, const struct field *field)
{
    type->is_cut |= type->fields.count == FIELD_LIMIT;
    if (type->fields.count < FIELD_LIMIT && !is_repeated(type, field))
        (void)ARRAY_PUSH(types->arena, &type->fields, *field);
}

/* Adds `inner`, a field of the base or anonymous member `outer`, as a field of `type`. */
static void add_inner_field(struct types *types, struct type *type, const struct field *outer,
                            struct field inner)
{
    inner.labelled = false;
    inner.misplaced |= outer->misplaced;
    if (outer->virtual_path || inner.virtual_path) {
        struct virtual_path *path = ARENA_NEW(types->arena, struct virtual_path);
        if (!path)
            return;
        *path = outer->virtual_path ? *outer->virtual_path : *inner.virtual_path;
        if (outer->virtual_path)
            path->next = inner.virtual_path;
        else
            path->offset += outer->offset;
        inner.virtual_path = path;
    } else {
        inner.offset += outer->offset;
    }
    add_field(types, type, &inner);
}

/* A base class or an anonymous member. */
static void add_unnamed(struct types *types, struct type *type, Dwarf_Die *die)
{
    struct field outer = describe_member(types, type, die);
    struct type *inner = field_type(types, &outer);
    struct virtual_path *path;
    if (inner->kind != TYPE_STRUCT && inner->kind != TYPE_DECLARED)
        return;
    if (outer.misplaced && dwarf_tag(die) == DW_TAG_inheritance &&
        (path = ARENA_NEW(types->arena, struct virtual_path))) {
        dwarf_attr(die, DW_AT_data_member_location, &path->location);
        path->base = inner;
        outer.virtual_path = path;
        outer.misplaced = false;
    }
    bool is_opaque = inner->kind == TYPE_DECLARED || type_container(types, inner);
    type->may_have_vtable |= dwarf_tag(die) == DW_TAG_inheritance &&
                             (inner->kind == TYPE_DECLARED || inner->may_have_vtable);
    if (is_opaque) {
        outer.name = die_name(&inner->die);
        outer.label.name = type_name(types, &outer.type_die, 0);
        if (outer.label.name)
            add_field(types, type, &outer);
        return;
    }
    for (size_t i = 0, count = inner->fields.count; i < count; i++)
        add_inner_field(types, type, &outer, inner->fields.items[i]);
    type->is_cut |= inner->is_cut;
}

/* Of members with one name, the last is the most derived. The others become "Base::name". */
static void qualify_hidden_fields(struct types *types, struct type *type)
{
    struct field *fields = type->fields.items;
    for (size_t i = 0; i < type->fields.count; i++) {
        for (size_t j = i + 1; j < type->fields.count; j++) {
            if (fields[i].owner == fields[j].owner || !*fields[i].owner ||
                strcmp(fields[i].label.name, fields[j].label.name) != 0)
                continue;
            const char *name =
                arena_printf(types->arena, "%s::%s", fields[i].owner, fields[i].name);
            fields[i].label.name = name ? name : fields[i].name;
            break;
        }
    }
}

static bool variant_tag(struct types *types, struct type *type, Dwarf_Die *die, uint64_t *tag)
{
    Dwarf_Attribute attribute;
    Dwarf_Block block;
    if (!type->tag || !dwarf_attr(die, DW_AT_discr_value, &attribute))
        return false;
    const struct type *tag_type = field_type(types, type->tag);
    if (dwarf_formblock(&attribute, &block) == 0 && block.length == 16)
        *tag = bytes_load(block.data + (type->big_endian ? 8 : 0), 8, type->big_endian);
    else if (tag_type->is_signed ? dwarf_formsdata(&attribute, (Dwarf_Sword *)tag)
                                 : dwarf_formudata(&attribute, tag))
        return false;
    *tag &= low_bits(MIN(tag_type->size, 8) * 8);
    return true;
}

static void load_variants(struct types *types, struct type *type, Dwarf_Die *part)
{
    Dwarf_Die member;
    if (die_reference(part, DW_AT_discr, &member) &&
        (type->tag = ARENA_NEW(types->arena, struct field)))
        *type->tag = describe_member(types, type, &member);
    FOR_EACH_CHILD (child, part) {
        if (dwarf_tag(&child) != DW_TAG_variant || dwarf_child(&child, &member) != 0)
            continue;
        struct variant variant = {.name = dwarf_diename(&member),
                                  .is_default = !dwarf_hasattr(&child, DW_AT_discr_value) &&
                                                !dwarf_hasattr(&child, DW_AT_discr_list),
                                  .payload = describe_member(types, type, &member)};
        /* The states of an async function are only numbered, but their types have names. */
        if (variant.name && variant.name[0] >= '0' && variant.name[0] <= '9')
            variant.name = die_name(&variant.payload.type_die);
        if (!variant.is_default && !variant_tag(types, type, &child, &variant.tag)) {
            type->kind = TYPE_UNSUPPORTED; /* the default would be taken for this variant */
            return;
        }
        (void)ARRAY_PUSH(types->arena, &type->variants, variant);
    }
}

/* The type of a member, or of its elements if it is an array. */
static Dwarf_Die innermost_type(Dwarf_Die *member)
{
    Dwarf_Die die = die_type(member);
    for (unsigned i = 0; i < TYPE_NESTING_LIMIT && die.addr; i++) {
        if (dwarf_peel_type(&die, &die) == 0 && dwarf_tag(&die) != DW_TAG_array_type)
            return die;
        die = die_type(&die);
    }
    return (Dwarf_Die){0};
}

/* Only the types of its numbers tell that a struct has gcc's scalar_storage_order. */
static bool is_reversed(struct types *types, struct type *type)
{
    if (die_language(types, &type->die) != LANGUAGE_C)
        return false;
    FOR_EACH_CHILD (child, &type->die) {
        Dwarf_Die die = innermost_type(&child);
        uint64_t order;
        if (die.addr && die_number(&die, DW_AT_endianity, &order))
            return order == (type->big_endian ? DW_END_little : DW_END_big);
    }
    return false;
}

/* gcc 12 leaves the enums there unmarked, so such a member gets a type of its own. */
static struct type *reverse_enums(struct types *types, struct type *type)
{
    struct type *copy;
    if ((type->kind != TYPE_ENUM && type->kind != TYPE_ARRAY) ||
        !(copy = ARENA_NEW(types->arena, struct type)))
        return type;
    *copy = *type;
    if (type->kind == TYPE_ENUM)
        copy->big_endian = !types->debug->arch->big_endian;
    else
        copy->element = reverse_enums(types, type->element);
    return copy;
}

void type_load_fields(struct types *types, struct type *type)
{
    if (type->kind != TYPE_STRUCT || type->has_fields || types->nesting >= TYPE_NESTING_LIMIT)
        return;
    type->has_fields = true;
    type->name = type_own_name(types, &type->die);
    types->nesting++;
    bool derived = false, reversed = is_reversed(types, type);
    FOR_EACH_CHILD (child, &type->die) {
        int tag = dwarf_tag(&child);
        derived |= tag == DW_TAG_inheritance;
        if (tag == DW_TAG_variant_part) {
            load_variants(types, type, &child);
        } else if (tag == DW_TAG_inheritance || (tag == DW_TAG_member && !*die_name(&child))) {
            add_unnamed(types, type, &child);
        } else if (tag == DW_TAG_member && !dwarf_hasattr(&child, DW_AT_declaration)) {
            struct field field = describe_member(types, type, &child);
            type->may_have_vtable |= text_starts_with(field.name, "_vptr");
            if (reversed)
                field.type = reverse_enums(types, field_type(types, &field));
            add_field(types, type, &field);
        }
    }
    if (derived)
        qualify_hidden_fields(types, type);
    types->nesting--;
}

static struct field *field_named(struct types *types, struct type *type, const char *name,
                                 size_t length)
{
    type_load_fields(types, type);
    for (size_t i = 0; i < type->fields.count; i++) {
        struct field *field = &type->fields.items[i];
        if (!strncmp(field->name, name, length) &&
            !field->name[length + strspn(field->name + length, "_")])
            return field->virtual_path || field->misplaced ? NULL : field;
    }
    return NULL;
}

static bool follow_path(struct types *types, struct type *type, const char *path, struct field *out)
{
    for (uint64_t offset = 0;; path++) {
        size_t length = strcspn(path, ".|");
        struct field *field = field_named(types, type, path, length);
        if (!field)
            return false;
        type = field_type(types, field);
        offset += field->offset;
        path += length;
        if (*path != '.') {
            *out = *field;
            out->offset = offset;
            out->labelled = false;
            return true;
        }
    }
}

bool type_find(struct types *types, struct type *type, const char *paths, struct field *out)
{
    while (!follow_path(types, type, paths, out)) {
        if (!(paths = strchr(paths, '|')))
            return false;
        paths++;
    }
    return true;
}

bool type_argument(const struct type *type, unsigned index, Dwarf_Die *out)
{
    Dwarf_Die die = type->die;
    if (!die.addr)
        return false;
    FOR_EACH_CHILD (child, &die) {
        if (dwarf_tag(&child) == DW_TAG_template_type_parameter && index-- == 0)
            return die_reference(&child, DW_AT_type, out);
    }
    return false;
}
