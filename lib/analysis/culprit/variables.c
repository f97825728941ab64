/* Which variable a term is, by where DWARF says that each one was while a register had the term. */
#include "analysis/culprit/facts.h"
#include "analysis/culprit/name.h"
#include "base/cursor.h"
#include "object/lookup.h"

enum { TIME_LIMIT = 12, LARGEST_TLS = 1 << 20 };

static const struct variable *variable_at_time(struct namer *self, const struct variable *variable,
                                               size_t time)
{
    const struct history *history = self->history;
    uint64_t address = history->addresses.items[time];
    if (address == history->at.place->address)
        return variable;
    const struct place *place = place_at(self->scope.debug, address);
    return place ? variable_elsewhere(self->scope.debug, variable, place, &self->tracer->arena)
                 : NULL;
}

static void bind_variable(struct namer *self, const struct variable *variable, size_t time,
                          struct bindings *out)
{
    const struct variable *then = variable_at_time(self, variable, time);
    struct holding holdings[HOLDING_LIMIT];
    size_t count = then ? variable_holdings(self->scope.debug->arch, then, holdings) : 0;
    for (const struct holding *each = holdings; each < holdings + count; each++) {
        struct binding binding = {variable, *each, term_constant(each->addend)};
        if (each->at_entry && !self->history->entry)
            continue;
        struct term held = history_register(self->history, each->slot, each->at_entry ? 0 : time);
        term_add(&binding.term, &held, 1, self->tracer->bits);
        if (binding.term.count)
            (void)ARRAY_PUSH(&self->tracer->arena, &out->list, binding);
    }
}

static const struct bindings *bindings_at(struct namer *self, size_t time)
{
    static const struct bindings none;
    struct bindings *bindings = map_get(&self->bindings_by_time, time);
    if (bindings)
        return bindings;
    bindings = ARENA_NEW(&self->tracer->arena, struct bindings);
    if (!bindings || !tracer_spend(self->tracer, 16 * self->variables.count) ||
        !map_put(&self->bindings_by_time, &self->tracer->arena, time, bindings))
        return &none;
    for (size_t i = 0; i < self->variables.count; i++)
        bind_variable(self, &self->variables.items[i], time, bindings);
    return bindings;
}

struct times {
    size_t items[TIME_LIMIT], count;
};

/* Keeps the latest, in falling order. */
static void add_time(struct times *times, size_t time)
{
    size_t at = 0;
    while (at < times->count && times->items[at] > time)
        at++;
    if (at == TIME_LIMIT || (at < times->count && times->items[at] == time))
        return;
    times->count = MIN(times->count + 1, TIME_LIMIT);
    memmove(times->items + at + 1, times->items + at, (times->count - 1 - at) * sizeof time);
    times->items[at] = time;
}

/* The present, and the first and last moments at which each register had all the term's atoms. A
 * variable often has no location once its last use is past. */
static struct times times_of(struct namer *self, const struct term *term)
{
    const struct history *history = self->history;
    struct times times = {{history->now}, 1};
    for (int slot = 0; slot < history->set->slot_count; slot++) {
        size_t end = history->now + 1;
        for (const struct assignment *each = history->latest[slot];
             each && tracer_spend(self->tracer, 1); end = each->from, each = each->previous) {
            bool has_all = each->from < end;
            FOR_EACH_SHARE (share, term)
                has_all &= term_scale_of(&each->value, share->atom) == share->scale;
            if (has_all) {
                add_time(&times, each->from);
                add_time(&times, end - 1);
            }
        }
    }
    return times;
}

static struct name name_of_variable(struct namer *self, const struct variable *variable)
{
    return (struct name){.text = variable->name,
                         .field = variable_field(self->scope.types, variable),
                         .is_variable = true,
                         .is_argument = variable->role == ROLE_ARGUMENT};
}

static bool read_number(struct namer *self, const struct variable *variable, uint64_t *value)
{
    struct object object;
    return object_of_variable(&self->scope, variable, &object) == VALUE_OK &&
           object_number(&self->scope, &object, value) == VALUE_OK;
}

/* A variable that held the term earlier must not be seen to have gone on to another value. One that
 * holds it now may tell what it is. */
static bool still_holds(struct namer *self, const struct binding *binding, size_t time,
                        uint64_t size)
{
    uint64_t value, current;
    bool is_whole = !binding->holding.size && !binding->holding.is_address;
    bool is_readable = is_whole && read_number(self, binding->variable, &current);
    if (is_readable && facts_value(self->tracer, &binding->term, &value))
        return time == self->history->now || !((value ^ current) & low_bits(8 * MIN(size, 8)));
    const struct bindings *present = bindings_at(self, self->history->now);
    for (size_t i = 0; time != self->history->now && i < present->list.count; i++)
        if (present->list.items[i].variable == binding->variable &&
            present->list.items[i].holding.offset == binding->holding.offset)
            return false;
    if (is_readable && time == self->history->now) {
        facts_learn(self->tracer, &binding->term, current);
        facts_gather(self->history);
    }
    return time == self->history->now || !is_readable;
}

/* Several variables may be copies of one value. The source is likeliest to use one that has a type
 * to use it with, and then the newest copy that it has already made. */
static uint64_t preference(struct namer *self, const struct variable *variable,
                           const struct name *name)
{
    struct types *types = self->scope.types;
    Dwarf_Die die = variable->die;
    int line = 0;
    dwarf_decl_line(&die, &line);
    const struct field *target =
        name_is_pointer(self, name) ? type_target(types, name->field->type) : NULL;
    uint64_t typed = !target ? 1 : target->type->kind == TYPE_VOID ? 2 : 3;
    bool is_declared = (uint32_t)line <= self->history->at.place->levels[self->level].line;
    return (typed * 2 + is_declared) << 32 | (uint32_t)line;
}

static bool name_binding(struct namer *self, const struct binding *binding, struct name *out)
{
    const struct holding *holding = &binding->holding;
    *out = name_of_variable(self, binding->variable);
    if (!out->field || holding->is_address)
        return false;
    uint64_t size = holding->size ? holding->size : out->field->type->size;
    return size && size <= self->tracer->bits / 8 &&
           name_descend(self, out, term_constant(holding->offset), size);
}

const struct name *variable_holding(struct namer *self, const struct term *term)
{
    struct times times = term->count ? times_of(self, term) : (struct times){0};
    for (const size_t *time = times.items; time < times.items + times.count; time++) {
        const struct bindings *bindings = bindings_at(self, *time);
        struct name name, best = {0};
        uint64_t best_preference = 0;
        for (size_t i = 0; i < bindings->list.count; i++) {
            const struct binding *binding = &bindings->list.items[i];
            if (!term_equal(term_widened(&binding->term, 1), term_widened(term, 1)) ||
                !name_binding(self, binding, &name))
                continue;
            uint64_t size = name.field->type->size,
                     rank = preference(self, binding->variable, &name);
            if (term_equal(term_widened(&binding->term, size), term_widened(term, size)) &&
                rank > best_preference && still_holds(self, binding, *time, size)) {
                best = name;
                best_preference = rank;
            }
        }
        if (best.text)
            return name_finish(self, best);
    }
    return NULL;
}

/* The object that a binding leads to, if the bytes `distance` further on are part of it. */
static bool name_object(struct namer *self, const struct binding *binding, uint64_t distance,
                        struct name *out)
{
    struct term offset = term_constant(0);
    if (binding->holding.is_address && !binding->holding.size)
        *out = name_of_variable(self, binding->variable);
    else if (!name_binding(self, binding, out) || !name_is_pointer(self, out) ||
             !name_follow(self, out, &offset))
        return false;
    return out->field && distance < field_type(self->scope.types, out->field)->size;
}

const struct name *variable_leading_to(struct namer *self, const struct term *address,
                                       struct term *offset)
{
    struct times times = address->count ? times_of(self, address) : (struct times){0};
    for (const size_t *time = times.items; time < times.items + times.count; time++) {
        const struct bindings *bindings = bindings_at(self, *time);
        struct name name, best = {0};
        uint64_t best_preference = 0;
        for (size_t i = 0; i < bindings->list.count; i++) {
            const struct binding *binding = &bindings->list.items[i];
            struct term rest = *address;
            if (!term_add(&rest, &binding->term, -1, self->tracer->bits) || rest.count ||
                !name_object(self, binding, rest.constant, &name))
                continue;
            uint64_t rank = preference(self, binding->variable, &name);
            if (rank > best_preference &&
                still_holds(self, binding, *time, self->tracer->bits / 8)) {
                best = name;
                best_preference = rank;
                *offset = rest;
            }
        }
        if (best.text)
            return (struct name *)arena_copy(&self->tracer->arena, &best, sizeof best);
    }
    return NULL;
}

static const struct name *local_covering(struct namer *self, uint64_t address, uint64_t *offset)
{
    struct name best = {0};
    uint64_t best_preference = 0;
    for (size_t i = 0; i < self->variables.count && tracer_spend(self->tracer, 4); i++) {
        const struct variable *variable = &self->variables.items[i];
        struct object object;
        uint64_t start;
        if (object_of_variable(&self->scope, variable, &object) != VALUE_OK ||
            !object_address(&object, &start) || address - start >= object.type->size)
            continue;
        struct name name = name_of_variable(self, variable);
        uint64_t rank = preference(self, variable, &name);
        if (rank > best_preference) {
            best = name;
            best_preference = rank;
            *offset = address - start;
        }
    }
    return best.text ? name_finish(self, best) : NULL;
}

/* A global that no DWARF describes, such as the C library's `stdin`, still has its symbol. */
static const struct name *global_covering(struct namer *self, struct module *module,
                                          uint64_t address, uint64_t *offset)
{
    const struct symbol *symbol = module_symbol_at(module, address);
    if (!symbol || symbol->kind != SYMBOL_OBJECT || !symbol->size)
        return NULL;
    *offset = address - symbol->start;
    const struct variable *variable = variable_at_address(self->scope.debug, symbol->start);
    if (variable)
        return name_finish(self, (struct name){.text = variable->name,
                                               .field = variable_field(self->scope.types, variable),
                                               .is_global = true});
    return symbol->name[0] == '_' || strchr(symbol->name, '.')
               ? NULL
               : name_finish(
                     self,
                     (struct name){.text = symbol->name, .size = symbol->size, .is_global = true});
}

static const struct name *thread_local_covering(struct namer *self, uint64_t address,
                                                uint64_t *offset)
{
    struct module *module = self->history->at.place->module;
    uint64_t pointer, block, start;
    if (!module ||
        !arch_thread_pointer(self->scope.debug->arch, &self->tracer->stack->thread->notes,
                             &pointer) ||
        !module_tls_address(module, pointer, 0, &block) || address - block > LARGEST_TLS)
        return NULL;
    const struct symbol *symbol = module_thread_local_at(module, address - block);
    if (!symbol || symbol->name[0] == '_' || strchr(symbol->name, '.'))
        return NULL;
    struct meaning meaning = lookup_name(
        &self->scope, &(struct name_request){symbol->name, NAME_OF_OBJECT, self->level, NULL});
    if (meaning.kind != MEANS_OBJECT || meaning.status != VALUE_OK ||
        !object_address(&meaning.object, &start) || start != block + symbol->start)
        return NULL;
    *offset = address - start;
    return name_finish(
        self,
        (struct name){.text = symbol->name, .field = meaning.object.field, .is_global = true});
}

const struct name *variable_covering(struct namer *self, uint64_t address, uint64_t *offset)
{
    const struct postmortem *postmortem = self->tracer->postmortem;
    address &= postmortem->arch->address_mask;
    const struct name *name = local_covering(self, address, offset);
    struct module *module = module_set_find(postmortem->modules, address);
    if (name)
        return name;
    return module ? global_covering(self, module, address, offset)
                  : thread_local_covering(self, address, offset);
}

static uint64_t slots_stepped_with(struct namer *self, const struct atom *steps)
{
    const struct history *history = self->history;
    uint64_t slots = 0;
    for (int slot = 0; slot < history->set->slot_count; slot++) {
        const struct term *term =
            history->latest[slot] ? term_widened(&history->latest[slot]->value, 1) : NULL;
        for (size_t i = 0; term && i < term->count; i++)
            if (term->shares[i].atom->kind == ATOM_STEPS &&
                term->shares[i].atom->time == steps->time)
                slots |= SLOT_BIT(slot);
    }
    return slots;
}

const struct name *variable_counting(struct namer *self, const struct atom *steps, uint64_t value)
{
    const struct variable *found = NULL;
    uint64_t slots = steps->history == self->history ? slots_stepped_with(self, steps) : 0, current;
    for (size_t i = 0; i < self->variables.count; i++) {
        const struct variable *variable = &self->variables.items[i];
        if (!(variable_slots_read(self->scope.debug->arch, variable) & slots) ||
            !read_number(self, variable, &current) || current != value)
            continue;
        if (found)
            return NULL;
        found = variable;
    }
    return found ? name_finish(self, name_of_variable(self, found)) : NULL;
}
