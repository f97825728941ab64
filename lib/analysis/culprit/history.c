#include "analysis/culprit/history.h"

#include "analysis/culprit/execution.h"
#include "analysis/culprit/facts.h"
#include "analysis/culprit/route.h"
#include "unwind/routine.h"

struct function_code tracer_function_at(struct tracer *tracer, uint64_t address, uint8_t mode)
{
    const struct routine *routine = routine_at(tracer->unwinder, address);
    return routine && !routine->is_doubtful
               ? (struct function_code){routine->code.body, routine->code.cold, mode}
               : (struct function_code){0};
}

struct atom *history_add_atom(struct history *self, enum atom_kind kind)
{
    struct atom *atom = ARENA_NEW(&self->tracer->arena, struct atom);
    if (!atom) {
        self->tracer->effort = 0;
        atom = &self->tracer->spare;
    }
    *atom = (struct atom){.kind = kind, .history = self, .time = self->now};
    return atom;
}

void history_assign(struct history *self, int slot, size_t from, struct term value, unsigned bits)
{
    /* A reserved register is at most restored to what it was. */
    if (slot < 0 || (self->latest[slot] && self->set->reserved & SLOT_BIT(slot)))
        return;
    struct assignment *assignment = ARENA_NEW(&self->tracer->arena, struct assignment);
    if (!assignment) {
        self->tracer->effort = 0;
        return;
    }
    *assignment = (struct assignment){from, slot, bits, value, self->latest[slot]};
    self->latest[slot] = assignment;
}

struct term history_register(struct history *self, int slot, size_t time)
{
    const struct assignment *assignment = slot < 0 ? NULL : self->latest[slot];
    while (assignment && assignment->from > time && tracer_spend(self->tracer, 1))
        assignment = assignment->previous;
    return assignment && assignment->from <= time
               ? assignment->value
               : term_of_atom(history_add_atom(self, ATOM_UNKNOWN));
}

/* The stack pointer starts as a number, so that every address in the frame is one too. */
static void start(struct history *self, uint64_t entry)
{
    const struct instruction_set *set = self->set;
    struct registers newest = {0};
    const struct thread_notes *notes = &self->tracer->stack->thread->notes;
    if (set->reserved)
        self->tracer->postmortem->arch->load_registers(notes, &newest);
    self->entry = entry;
    for (int slot = 0; slot < set->slot_count; slot++) {
        uint64_t number = 0;
        if (set->reserved & SLOT_BIT(slot) && !registers_get(&self->facts, slot, &number))
            registers_get(&newest, slot, &number);
        else if (entry && set->holds_entry & SLOT_BIT(slot))
            number = entry;
        else if (entry && slot == set->sp_slot && self->cfa)
            number = self->cfa - set->cfa_above_entry_sp;
        struct atom *atom = history_add_atom(self, entry ? ATOM_ENTRY : ATOM_UNKNOWN);
        atom->slot = slot;
        history_assign(self, slot, 0,
                       number ? term_constant(sign_extend(number, self->tracer->bits))
                              : term_of_atom(atom),
                       0);
    }
}

static bool follow_route(struct history *self, struct graph *graph, struct route route)
{
    start(self, graph->function.body.start);
    for (const struct leg *leg = route.legs;; leg++, self->now++) {
        uint64_t address = graph_address(graph, leg->position);
        if (!ARRAY_PUSH(&self->tracer->arena, &self->addresses, address))
            return false;
        if (leg->detour_count)
            history_take_detour(self, graph, leg);
        if (!graph_decode(graph, leg->position, &self->instruction))
            return false;
        computation_decode(self->set, graph->code + leg->position, address, &self->instruction,
                           &self->computation);
        if (self->now + 1 == route.count)
            return true;
        history_run(self);
    }
}

/* Without a route, only the instruction's own registers can be named. */
static bool stand_alone(struct history *self, uint64_t address)
{
    uint8_t bytes[INSTRUCTION_MAX_LENGTH] = {0};
    size_t size = memory_read_some(self->tracer->postmortem->memory, address, bytes, sizeof bytes);
    start(self, 0);
    if (!instruction_decode(self->set, bytes, size, address, &self->instruction))
        return false;
    computation_decode(self->set, bytes, address, &self->instruction, &self->computation);
    return ARRAY_PUSH(&self->tracer->arena, &self->addresses, address);
}

static bool stack_pointer_agrees(struct history *self)
{
    struct term sp = history_register(self, self->set->sp_slot, self->now);
    uint64_t known;
    return sp.count || !registers_get(&self->facts, self->set->sp_slot, &known) ||
           !((known ^ sp.constant) & self->tracer->postmortem->arch->address_mask);
}

struct history *history_make(struct tracer *tracer, const struct standpoint *standpoint)
{
    const struct postmortem *postmortem = tracer->postmortem;
    uint8_t mode = standpoint->facts.origin.mode;
    const struct history blank = {.tracer = tracer,
                                  .set = instruction_set_at(postmortem->arch, mode),
                                  .at = standpoint->at,
                                  .cfa = standpoint->cfa,
                                  .facts = standpoint->facts};
    struct history *self = ARENA_NEW(&tracer->arena, struct history);
    if (!self || !blank.set)
        return NULL;
    *self = blank;
    struct function_code code = tracer_function_at(tracer, standpoint->inside, mode);
    struct graph *graph = graph_build(self->set, postmortem->memory, &code, &tracer->code_scratch);
    const struct place *place = standpoint->at.place;
    bool may_catch = place->levels[place->level_count - 1].language != LANGUAGE_C;
    struct route route = graph ? route_find(graph, graph_position(graph, standpoint->inside),
                                            may_catch, &tracer->arena)
                               : (struct route){0};
    if (!route.count || !follow_route(self, graph, route) || graph->failed ||
        standpoint->inside - self->addresses.items[self->now] >= self->instruction.length ||
        !stack_pointer_agrees(self)) {
        *self = blank;
        if (standpoint->inside != standpoint->facts.pc || !stand_alone(self, standpoint->inside))
            return NULL;
    }
    computation_resolve(self->set, postmortem->memory, &self->facts, &self->computation);
    for (uint64_t slots = self->computation.advances; slots; slots &= slots - 1) {
        int slot = __builtin_ctzll(slots);
        history_assign(self, slot, self->now,
                       history_stepped(self, history_register(self, slot, self->now), 1), 0);
    }
    facts_gather(self);
    return self;
}
