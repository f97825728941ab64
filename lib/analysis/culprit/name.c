#include "analysis/culprit/name.h"

#include "analysis/culprit/callers.h"
#include "analysis/culprit/facts.h"
#include "base/output.h"
#include "base/short_name.h"
#include "base/text.h"
#include "object/type_die.h"
#include "value/contents.h"

#include <inttypes.h>

enum { DEPTH_LIMIT = 48, LONGEST_NAME = 300, SETTLING_LIMIT = 32 };

struct namer *namer_create(struct history *history, size_t level)
{
    struct tracer *tracer = history->tracer;
    struct namer *self = ARENA_NEW(&tracer->arena, struct namer);
    if (self)
        *self = (struct namer){
            .history = history,
            .tracer = tracer,
            .level = level,
            .scope = postmortem_scope(tracer->postmortem, &history->at, &tracer->arena),
            .variables = place_variables(tracer->postmortem->debug, history->at.place, level),
        };
    return self;
}

const char *namer_print(struct namer *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vprintf(&self->tracer->arena, format, arguments);
    va_end(arguments);
    return text ? text : "";
}

const struct name *name_finish(struct namer *self, struct name name)
{
    if (name.is_pointee)
        name.text = namer_print(self, "*%s", name.text);
    name.is_pointee = false;
    if (name.field)
        name.size = field_type(self->scope.types, name.field)->size;
    return *name.text && strlen(name.text) <= LONGEST_NAME
               ? (struct name *)arena_copy(&self->tracer->arena, &name, sizeof name)
               : NULL;
}

bool name_is_pointer(struct namer *self, const struct name *name)
{
    enum type_kind kind =
        name && name->field ? field_type(self->scope.types, name->field)->kind : TYPE_UNSUPPORTED;
    return kind == TYPE_POINTER || kind == TYPE_REFERENCE;
}

struct term namer_settle(struct namer *self, const struct term *term)
{
    struct term settled = *term;
    for (size_t i = 0, rounds = 0; i < settled.count && rounds < SETTLING_LIMIT;) {
        struct share share = settled.shares[i++];
        const struct term *source =
            share.atom->history != self->history || name_of_atom(self, share.atom)
                ? NULL
                : facts_source(share.atom);
        struct term replaced = term_without(&settled, share.atom);
        if (source && term_add(&replaced, source, share.scale, self->tracer->bits)) {
            settled = replaced;
            i = 0;
            rounds++;
        }
    }
    return settled;
}

/* The object that an address is counted from, by way of its one pointer. */
static bool find_pointee(struct namer *self, const struct term *address, struct name *out,
                         struct term *offset)
{
    size_t count = 0;
    FOR_EACH_SHARE (share, address) {
        const struct name *name = share->scale == 1 ? name_of_atom(self, share->atom) : NULL;
        if (name && name_is_pointer(self, name)) {
            *out = *name;
            *offset = term_without(address, share->atom);
            count++;
        }
    }
    return count == 1 && name_follow(self, out, offset);
}

/* A compiler may count from outside an array, for `table[i - 1]`. So the variable is the one that
 * the whole address lies in, if that is known. */
static bool find_variable(struct namer *self, const struct term *address, struct name *out,
                          struct term *offset)
{
    uint64_t whole = address->constant, inside;
    facts_value(self->tracer, address, &whole);
    const struct name *name = variable_covering(self, whole, &inside);
    if (!name)
        return false;
    *out = *name;
    *offset = *address;
    offset->constant -= whole - inside;
    return true;
}

const struct name *name_of_place(struct namer *self, const struct term *address, uint64_t size)
{
    struct term settled = namer_settle(self, address), offset;
    const struct name *near = variable_leading_to(self, &settled, &offset);
    struct name name = near ? *near : (struct name){0};
    if (near && name_descend(self, &name, offset, size))
        return name_finish(self, name);
    if (find_pointee(self, &settled, &name, &offset) && name_descend(self, &name, offset, size))
        return name_finish(self, name);
    /* What a nameless pointer leads to may happen to be a variable, of which the code knew nothing.
     */
    uint64_t value;
    FOR_EACH_SHARE (share, &settled) {
        struct term alone = term_of_atom(share->atom);
        if (share->scale == 1 && share->atom->kind != ATOM_STEPS &&
            (!facts_value(self->tracer, &alone, &value) ||
             module_set_is_mapped(self->tracer->postmortem->modules, value)))
            return NULL;
    }
    return find_variable(self, &settled, &name, &offset) && name_descend(self, &name, offset, size)
               ? name_finish(self, name)
               : NULL;
}

const struct name *name_of_address(struct namer *self, const struct term *address)
{
    const struct name *place = name_of_place(self, address, 0);
    if (!place)
        return NULL;
    bool is_array = place->field && field_type(self->scope.types, place->field)->kind == TYPE_ARRAY;
    return name_finish(self,
                       (struct name){is_array ? place->text : namer_print(self, "&%s", place->text),
                                     .size = self->tracer->bits / 8});
}

/* Whether the instruction that made an atom is the namer's function's, or inlined into it. */
static bool is_made_here(struct namer *self, const struct atom *atom)
{
    const struct place *own = self->history->at.place;
    if (self->level + 1 == own->level_count)
        return true;
    const struct place *place =
        place_at(self->scope.debug, self->history->addresses.items[atom->time]);
    Dwarf_Die *wanted, *found;
    for (size_t i = 0; place && i < place->level_count; i++)
        if (place_level_scopes(&own->levels[self->level], &wanted) &&
            place_level_scopes(&place->levels[i], &found) && found->addr == wanted->addr)
            return true;
    return false;
}

/* Once it is overwritten, the place no longer holds the value. But `*p++` still means the old p. */
static const struct name *name_of_load(struct namer *self, struct atom *load)
{
    const struct store *later = facts_store_after(load);
    const struct term *stored = facts_stored(later, &load->operand, load->size);
    if (later && !(stored && stored->count == 1 && term_scale_of(stored, load) == 1))
        return NULL;
    const struct name *name = name_of_place(self, &load->operand, load->size);
    if (name && later && !name_is_pointer(self, name))
        return NULL;
    /* A global has a name in any function, but an inlined one may have been passed its value. */
    if (name && name->is_global && !is_made_here(self, load))
        return NULL;
    return name && facts_support(load) ? name : NULL;
}

static const struct name *name_of_argument(struct namer *self, const struct atom *result,
                                           size_t index, bool is_object)
{
    int slot = self->tracer->postmortem->arch->argument_slots[index];
    struct term passed = history_register(self->history, slot, result->time);
    return is_object ? name_of_place(self, &passed, 0) : name_of_term(self, &passed);
}

/* Unoptimised C++ calls the standard library to get at what a smart pointer or a vector holds. */
static const struct name *name_of_accessor(struct namer *self, const struct atom *result,
                                           const char *function, struct field *returned)
{
    bool indexes = text_ends_with(function, "::operator[]") || text_ends_with(function, "::at");
    bool unwraps = text_ends_with(function, "::operator->") || text_ends_with(function, "::get") ||
                   text_ends_with(function, "::operator*");
    const struct name *object = indexes || unwraps ? name_of_argument(self, result, 0, true) : NULL;
    if (!object || !object->field || !returned)
        return NULL;
    /* A struct starts where its first member does, and the container may be that member. */
    struct name name = *object;
    struct types *types = self->scope.types;
    for (int depth = 0; !type_container(types, field_type(types, name.field)); depth++) {
        struct field *first = type_member_at(types, name.field->type, 0);
        if (!first || depth == DEPTH_LIMIT)
            return NULL;
        bool is_pointee = name.text[0] == '*';
        name.text = namer_print(self, "%s%s%s", name.text + is_pointee, is_pointee ? "->" : ".",
                                first->label.name);
        name.field = first;
    }
    const struct name *index = indexes ? name_of_argument(self, result, 1, false) : NULL;
    const char *whole = name.text[0] == '*' ? namer_print(self, "(%s)", name.text) : name.text;
    if (indexes)
        name.text = namer_print(self, "%s[%s]", whole, index ? index->text : "...");
    else if (text_ends_with(function, "::operator*"))
        name.text = namer_print(self, "(*%s)", whole);
    return name_finish(self, (struct name){.text = name.text, .field = returned});
}

/* A name that starts with two underscores is the C library's own for what the source called. */
static const struct name *name_of_result(struct namer *self, struct atom *result)
{
    uint64_t callee = result->operand.count ? 0 : tracer_callee(self->tracer, &result->operand);
    const struct place *place = callee ? place_at(self->scope.debug, callee) : NULL;
    const struct place_level *level = place ? &place->levels[place->level_count - 1] : NULL;
    if (!level || !level->function || text_starts_with(level->function, "__") ||
        place->candidates.count || !is_made_here(self, result))
        return NULL;
    Dwarf_Die *dies;
    struct field *returned = NULL;
    if (place_level_scopes(level, &dies)) {
        Dwarf_Die type = die_type(dies);
        types_turn_to(self->scope.types, place->module, *dies);
        returned = field_create(self->scope.types, "", &type);
        enum type_kind kind = returned ? field_type(self->scope.types, returned)->kind : TYPE_VOID;
        if (kind == TYPE_VOID || kind == TYPE_STRUCT || kind == TYPE_FLOAT)
            return NULL;
    }
    if (text_starts_with(level->function, "std::"))
        return name_of_accessor(self, result, level->function, returned);
    const char *function = short_name_of(level->function, &self->tracer->arena);
    return name_finish(self, (struct name){namer_print(self, "%s(...)", function), returned,
                                           .size = self->tracer->bits / 8});
}

/* After `cart->owner = find()` an optimiser uses the result where the source reads the member. */
static const struct name *name_of_destination(struct namer *self, struct atom *atom)
{
    struct history *history = self->history;
    const struct name *found = NULL;
    struct term whole = term_of_atom(atom);
    for (size_t i = 0; i < history->stores.count; i++) {
        const struct store *store = &history->stores.items[i];
        if (!store->has_value || !term_equal(&store->value, &whole) ||
            facts_store_before(history, &store->address, store->size, history->now) != store)
            continue;
        struct atom *reload = history_add_atom(history, ATOM_LOAD);
        reload->operand = store->address;
        reload->size = store->size;
        reload->has_fact = atom->has_fact && 8 * store->size == self->tracer->bits;
        reload->fact = atom->fact;
        const struct name *name = name_of_load(self, reload);
        if (name && (name->is_variable || atom->kind == ATOM_RESULT) && !found)
            found = name;
    }
    return found;
}

static const struct name *name_of_narrowed(struct namer *self, struct atom *atom)
{
    const struct name *name = atom_narrowing(atom) ? name_of_term(self, &atom->operand) : NULL;
    return name && name->size <= atom_narrowing(atom) / 8 && facts_support(atom) ? name : NULL;
}

static const char *as_factor(struct namer *self, const struct name *name)
{
    return strchr(name->text, ' ') ? namer_print(self, "(%s)", name->text) : name->text;
}

static const struct name *name_of_product(struct namer *self, struct atom *atom)
{
    const struct name *one = name_of_term(self, &atom->operand);
    const struct name *other = name_of_term(self, atom->factor);
    if (!one || !other || !facts_support(atom))
        return NULL;
    return name_finish(self, (struct name){namer_print(self, "%s * %s", as_factor(self, one),
                                                       as_factor(self, other)),
                                           .size = MAX(one->size, other->size)});
}

static const struct name *find_name(struct namer *self, struct atom *atom)
{
    struct term whole = term_of_atom(atom);
    const struct name *name = variable_holding(self, &whole);
    if (!name && atom->kind == ATOM_LOAD)
        name = name_of_load(self, atom);
    if (!name && atom->kind == ATOM_OPERATION)
        name = name_of_narrowed(self, atom);
    if (!name && atom->kind == ATOM_PRODUCT)
        name = name_of_product(self, atom);
    if (!name)
        name = name_of_destination(self, atom);
    return name || atom->kind != ATOM_RESULT ? name : name_of_result(self, atom);
}

const struct name *name_of_atom(struct namer *self, struct atom *atom)
{
    if (atom->history != self->history || self->depth > DEPTH_LIMIT ||
        !tracer_spend(self->tracer, 64 + self->history->stores.count / 8))
        return NULL;
    if (atom->named_by != self) {
        atom->named_by = self;
        atom->name = NULL; /* what a cycle finds */
        self->depth++;
        atom->name = find_name(self, atom);
        self->depth--;
    }
    return atom->name;
}

static void put_addend(struct output *out, int64_t scale, const char *text)
{
    uint64_t size = scale < 0 ? -(uint64_t)scale : (uint64_t)scale;
    output_text(out, !out->size ? scale < 0 ? "-" : "" : scale < 0 ? " - " : " + ");
    if (size != 1 || !text)
        output_printf(out, "%" PRIu64 "%s", size, text ? " * " : "");
    output_text(out, text ? text : "");
}

/* Only integers are summed: with a pointer the source would count in elements. */
static const struct name *name_of_sum(struct namer *self, const struct term *term)
{
    struct output text = output_to_string(&self->tracer->arena);
    struct name sum = {0};
    for (int is_negative = 0; is_negative <= 1; is_negative++) {
        FOR_EACH_SHARE (share, term) {
            const struct name *name = name_of_atom(self, share->atom);
            if (!name || name_is_pointer(self, name))
                return NULL;
            if ((share->scale < 0) == is_negative)
                put_addend(&text, share->scale,
                           share->scale == 1 ? name->text : as_factor(self, name));
            sum.size = MAX(sum.size, name->size);
        }
    }
    if (term->constant || !term->count)
        put_addend(&text, (int64_t)term->constant, NULL);
    sum.text = output_string(&text);
    return sum.text ? name_finish(self, sum) : NULL;
}

const struct name *name_of_term(struct namer *self, const struct term *term)
{
    struct term settled = namer_settle(self, term);
    if (term_atom(&settled))
        return name_of_atom(self, term_atom(&settled));
    const struct name *name = variable_holding(self, &settled);
    return name ? name : name_of_sum(self, &settled);
}
