/* From an object and an offset to members and elements, by its type. */
#include "analysis/culprit/facts.h"
#include "analysis/culprit/name.h"
#include "object/type_die.h"
#include "value/contents.h"

#include <inttypes.h>

/* What a postfix operator can be put after. */
static const char *operand_text(struct namer *self, const char *text)
{
    return text[0] == '*' || text[0] == '&' ? namer_print(self, "(%s)", text) : text;
}

static void become_part(struct name *name, const char *text, struct field *field)
{
    *name = (struct name){.text = text, .field = field, .is_global = name->is_global};
}

static void enter_member(struct namer *self, struct name *name, struct field *member)
{
    enum language language = self->history->at.place->levels[self->level].language;
    bool has_arrow = name->is_pointee && language != LANGUAGE_RUST && language != LANGUAGE_GO;
    /* gcc and clang add the class to the name of a vtable pointer, each in its own way. */
    const char *label = strncmp(member->name, "_vptr", 5) ? member->label.name : "_vptr";
    become_part(
        name,
        namer_print(self, "%s%s%s", operand_text(self, name->text), has_arrow ? "->" : ".", label),
        member);
}

/* How many bytes a share moves an address at a time. */
static int64_t reach_of(const struct share *share)
{
    const struct atom *atom = share->atom;
    return atom->kind == ATOM_STEPS ? (int64_t)((uint64_t)share->scale * (uint64_t)atom->stride)
                                    : share->scale;
}

static bool has_index(const struct term *offset, int64_t element)
{
    FOR_EACH_SHARE (share, offset)
        if (reach_of(share) % element == 0)
            return true;
    return false;
}

/* An optimised loop moves a pointer through the array, and may keep no index at all. */
static const char *spell_number(struct namer *self, const struct term *bytes, int64_t index)
{
    const struct name *counter = NULL;
    FOR_EACH_SHARE (share, bytes)
        if (share->atom->kind == ATOM_STEPS && !counter)
            counter = variable_counting(self, share->atom, index);
    return counter ? counter->text : namer_print(self, "%" PRId64, index);
}

/* Takes whole elements out of `offset`, and spells how many. `count` is 0 if it is not known. */
static const char *take_index(struct namer *self, struct term *offset, int64_t element,
                              uint64_t count)
{
    int64_t constant = (int64_t)offset->constant, inside = (constant % element + element) % element;
    struct term rest = term_constant(inside), bytes = term_constant(offset->constant - inside);
    struct term index = term_constant((int64_t)bytes.constant / element);
    bool is_exact = true;
    FOR_EACH_SHARE (share, offset) {
        struct term *to = reach_of(share) % element ? &rest : &bytes;
        to->shares[to->count++] = *share;
        if (share->atom->kind == ATOM_ROUNDING)
            return NULL;
        is_exact &= to == &rest || share->scale % element == 0;
        if (to == &bytes && is_exact)
            index.shares[index.count++] = (struct share){share->atom, share->scale / element};
    }
    *offset = rest;
    const struct name *name = is_exact ? name_of_term(self, &index) : NULL;
    uint64_t value;
    if (!facts_value(self->tracer, &bytes, &value))
        return count && index.constant >= count ? NULL : name ? name->text : "...";
    int64_t number = (int64_t)value / element;
    if ((int64_t)value % element || (count && (uint64_t)number >= count))
        return NULL;
    return name ? name->text : spell_number(self, &bytes, number);
}

static bool is_sized(const struct type *type)
{
    return type->size && type->size <= INT32_MAX && !type->variable_length;
}

bool name_follow(struct namer *self, struct name *name, struct term *offset)
{
    struct types *types = self->scope.types;
    struct type *pointer = field_type(types, name->field);
    struct field *target = type_target(types, pointer);
    if (!target)
        return false;
    const struct type *type = field_type(types, target);
    bool is_struct = type->kind == TYPE_STRUCT, is_reference = pointer->kind == TYPE_REFERENCE;
    bool is_outside = offset->constant >= type->size;
    /* Past the end of a struct may be the next one, or more of a larger one that it was cast to. */
    bool is_element = is_outside || (type->kind == TYPE_POINTER && !name->is_variable);
    bool is_indexed =
        is_sized(type) && !is_reference &&
        (name->is_sequence || (is_struct ? !is_outside && has_index(offset, type->size)
                                         : is_element || has_index(offset, type->size)));
    if (!is_indexed) {
        become_part(name, name->text, target);
        name->is_pointee = !is_reference;
        return true;
    }
    const char *index = take_index(self, offset, (int64_t)type->size, 0);
    if (index)
        become_part(name, namer_print(self, "%s[%s]", operand_text(self, name->text), index),
                    target);
    return index != NULL;
}

/* Before C99 an array of any length was declared with one element, at the end of its struct. */
static bool is_open_ended(const struct type *owner, const struct field *member)
{
    const struct type *type = member->type;
    return type->kind == TYPE_ARRAY && (!type->has_count || type->count <= 1) &&
           member == &owner->fields.items[owner->fields.count - 1];
}

static bool covers(struct types *types, const struct type *owner, struct field *member,
                   uint64_t offset)
{
    uint64_t size = field_type(types, member)->size;
    if (member->virtual_path || member->misplaced || (int64_t)offset < 0 || offset < member->offset)
        return false;
    if (member->bit_size)
        size = (member->bit_offset + member->bit_size + 7u) / 8;
    /* An empty base or member takes up no room of its own. */
    if (member->type->kind == TYPE_STRUCT && size == 1 &&
        (type_load_fields(types, member->type), !member->type->fields.count))
        return false;
    return offset - member->offset < size || is_open_ended(owner, member);
}

/* The code does not tell which member of a union the source named, unless only one has the size. */
static struct field *sole_member(struct types *types, struct type *type, uint64_t offset,
                                 uint64_t size)
{
    struct field *found = NULL;
    type_load_fields(types, type);
    for (size_t i = 0; i < type->fields.count; i++) {
        struct field *member = &type->fields.items[i];
        if (!covers(types, type, member, offset))
            continue;
        bool is_scalar = member->type->kind != TYPE_STRUCT && member->type->kind != TYPE_ARRAY;
        if (is_scalar && !member->bit_size && size && member->type->size != size)
            continue;
        if (found || member->bit_size)
            return NULL;
        found = member;
    }
    return found;
}

/* The source names a smart pointer, an atomic or a vector, and not the library's members in it. */
static bool enter_container(struct namer *self, struct name *name, struct term *offset)
{
    struct types *types = self->scope.types;
    struct type *type = name->field->type;
    struct field start;
    struct object inner, outer = object_at(&self->scope, name->field, 0);
    bool is_vector = type_container(types, type) && is_instance_of(type->name, "vector") &&
                     type_find(types, type, "_M_impl._M_start|__begin", &start) &&
                     start.offset == offset->constant;
    if (is_vector)
        inner.field = (struct field *)arena_copy(&self->tracer->arena, &start, sizeof start);
    else if (!type_container(types, type) || contents_is_optional(types, type) ||
             contents_unwrap(&self->scope, &outer, &inner) != UNWRAPPED)
        return false;
    if (!inner.field ||
        offset->constant - inner.field->offset >= field_type(types, inner.field)->size)
        return false;
    offset->constant -= inner.field->offset;
    name->field = inner.field;
    name->is_sequence = is_vector;
    return true;
}

static bool enter_element(struct namer *self, struct name *name, struct term *offset, bool is_open)
{
    const struct type *type = name->field->type;
    const char *index = is_sized(type->element)
                            ? take_index(self, offset, (int64_t)type->element->size,
                                         type->has_count && !is_open ? type->count : 0)
                            : NULL;
    const char *array = name->is_pointee ? namer_print(self, "*%s", name->text) : name->text;
    if (index)
        become_part(name, namer_print(self, "%s[%s]", operand_text(self, array), index),
                    type->target);
    return index != NULL;
}

#define ANY_SCALAR UINT64_MAX

bool name_descend(struct namer *self, struct name *name, struct term offset, uint64_t size)
{
    struct types *types = self->scope.types;
    bool is_open = false;
    for (unsigned depth = 0; depth < TYPE_NESTING_LIMIT; depth++) {
        bool is_there = !offset.count && !offset.constant;
        if (!name->field)
            return is_there && name->size == size;
        struct type *type = field_type(types, name->field);
        if ((is_there && !size) || (type->kind != TYPE_ARRAY && type->kind != TYPE_STRUCT))
            return is_there && (!size || size == ANY_SCALAR || size == type->size);
        if (type->kind == TYPE_ARRAY) {
            if (!enter_element(self, name, &offset, is_open))
                return false;
            is_open = false;
        } else if (!enter_container(self, name, &offset)) {
            struct field *member =
                sole_member(types, type, offset.constant, size == ANY_SCALAR ? 0 : size);
            if (!member)
                return false;
            is_open = is_open_ended(type, member);
            offset.constant -= member->offset;
            enter_member(self, name, member);
        }
    }
    return false;
}

const char *name_of_member(struct namer *self, const struct name *pointer, struct term offset,
                           uint64_t size)
{
    struct name name = {.text = "", .field = pointer->field};
    if (!name_is_pointer(self, pointer) || !name_follow(self, &name, &offset) ||
        field_type(self->scope.types, name.field)->kind != TYPE_STRUCT)
        return NULL;
    become_part(&name, "", name.field);
    /* An optimiser reads only the byte of a member that has the flag it tests. */
    for (uint64_t whole = size ? size : ANY_SCALAR;; whole *= 2) {
        struct name member = name;
        /* A vtable pointer is read on the way to a method, and is nothing that the source names. */
        if (name_descend(self, &member, offset, whole))
            return member.text[0] == '.' && !strstr(member.text, "_vptr") ? member.text + 1 : NULL;
        if (whole >= self->tracer->bits / 8)
            return NULL;
        offset.constant &= ~(2 * whole - 1);
    }
}
