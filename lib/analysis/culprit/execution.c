#include "analysis/culprit/execution.h"

enum { LARGEST_ALIGNMENT = 4096 };

static struct term unknown(struct history *self)
{
    return term_of_atom(history_add_atom(self, ATOM_UNKNOWN));
}

static struct term number(const struct history *self, uint64_t value)
{
    return term_constant(sign_extend(value, self->tracer->bits));
}

static void add(struct history *self, struct term *sum, struct term other, int64_t scale)
{
    if (!term_add(sum, &other, scale, self->tracer->bits))
        *sum = unknown(self);
}

/* No variable lies in a global offset table or a pool of literals, and their words never change.
 * On x86 the thread pointer is read from where it points. */
static bool is_linkers_word(const struct postmortem *postmortem, const struct thread_notes *notes,
                            uint64_t address)
{
    struct module *module = module_set_find(postmortem->modules, address);
    uint64_t pointer;
    if (!module)
        return postmortem->arch->tls_layout == TLS_BELOW_POINTER &&
               arch_thread_pointer(postmortem->arch, notes, &pointer) && pointer == address;
    const struct symbol *symbol = module_symbol_at(module, address);
    return symbol ? symbol->kind != SYMBOL_OBJECT || !symbol->size
                  : module->symbols >= SYMBOLS_SYMTAB;
}

static struct term load(struct history *self, struct term address, unsigned size)
{
    const struct postmortem *postmortem = self->tracer->postmortem;
    uint64_t where = address.constant & postmortem->arch->address_mask, value;
    if (!size || size > self->set->word_size)
        return unknown(self);
    if (!address.count && is_linkers_word(postmortem, &self->tracer->stack->thread->notes, where) &&
        memory_read_unsigned(postmortem->memory, where, size, &value) && value)
        return number(self, value);
    struct atom *atom = history_add_atom(self, ATOM_LOAD);
    atom->operand = address;
    atom->size = size;
    return term_of_atom(atom);
}

static struct operation operation_of(const struct computation *computation)
{
    return (struct operation){computation->mask, computation->set_bits, computation->shift,
                              computation->bits, computation->is_signed};
}

static uint64_t bits_changed(const struct history *self, struct operation operation)
{
    return (~operation.mask | operation.set_bits) & low_bits(self->tracer->bits);
}

static bool is_rounding(const struct history *self, struct operation operation)
{
    uint64_t changed = bits_changed(self, operation);
    return changed && changed < LARGEST_ALIGNMENT && !operation.shift &&
           (!operation.bits || operation.bits >= self->tracer->bits);
}

/* Code may widen one index twice and add multiples of both, so equal operations are one atom. */
static struct atom *atom_of_operation(struct history *self, enum atom_kind kind,
                                      const struct term *operand, struct operation operation)
{
    struct atom *first = operand->shares[0].atom, *atom = first->first_use;
    for (; atom && tracer_spend(self->tracer, 1); atom = atom->next_use)
        if (term_equal(&atom->operand, operand) && operation_equal(atom->operation, operation))
            return atom;
    atom = history_add_atom(self, kind);
    atom->operand = *operand;
    atom->operation = operation;
    atom->next_use = first->first_use;
    return first->first_use = atom;
}

static struct term operate(struct history *self, struct term value, struct operation operation)
{
    unsigned word = self->tracer->bits;
    if (operation.bits >= word)
        operation.bits = 0;
    if (!value.count)
        return number(self, operation_apply(operation, value.constant & low_bits(word)));
    const struct atom *whole = term_atom(&value);
    unsigned filled = whole && whole->kind == ATOM_LOAD ? 8 * whole->size : word;
    bool keeps_all = !operation.bits || filled + operation.is_signed <= operation.bits;
    if (!bits_changed(self, operation) && !operation.shift && keeps_all)
        return value;
    bool rounds = is_rounding(self, operation);
    struct atom *atom =
        atom_of_operation(self, rounds ? ATOM_ROUNDING : ATOM_OPERATION, &value, operation);
    if (!rounds)
        return term_of_atom(atom);
    add(self, &value, term_of_atom(atom), 1);
    return value;
}

static struct term multiply(struct history *self, struct term one, struct term other)
{
    struct term product = {0};
    if (!one.count || !other.count) {
        add(self, &product, one.count ? one : other, (int64_t)(one.count ? other : one).constant);
        return product;
    }
    struct atom *atom = history_add_atom(self, ATOM_PRODUCT);
    atom->operand = one;
    atom->factor = (struct term *)arena_copy(&self->tracer->arena, &other, sizeof other);
    return atom->factor ? term_of_atom(atom) : unknown(self);
}

static struct term read_register(struct history *self, int slot)
{
    uint64_t pointer;
    if (slot == SLOT_THREAD_POINTER &&
        arch_thread_pointer(self->tracer->postmortem->arch, &self->tracer->stack->thread->notes,
                            &pointer))
        return number(self, pointer);
    return history_register(self, slot, self->now + 1);
}

/* `memory` is what SLOT_MEMORY stands for. An address has no such addend, and passes NULL. */
static struct term evaluate(struct history *self, const struct formula *formula,
                            const struct term *memory)
{
    struct term sum = number(self, formula->constant);
    for (const struct addend *each = formula->addends; each < formula->addends + FORMULA_ADDENDS;
         each++) {
        if (!each->scale)
            continue;
        struct operation narrowing = {UINT64_MAX, 0, 0, each->bits, each->is_signed};
        struct term value = operate(
            self, each->slot == SLOT_MEMORY && memory ? *memory : read_register(self, each->slot),
            narrowing);
        if (each->has_factor)
            value =
                multiply(self, value, operate(self, read_register(self, each->factor), narrowing));
        add(self, &sum, value, each->scale);
    }
    return sum;
}

static struct term evaluate_sum(struct history *self, struct sum sum)
{
    struct formula formula = formula_of_sum(sum);
    return evaluate(self, &formula, NULL);
}

struct term history_formula(struct history *self, const struct formula *formula)
{
    const struct computation *computation = &self->computation;
    for (size_t i = 0; i < FORMULA_ADDENDS && computation->address_count; i++) {
        if (formula->addends[i].scale && formula->addends[i].slot == SLOT_MEMORY) {
            const struct formula *address = &computation->addresses[computation->address_count - 1];
            struct term memory = load(self, evaluate(self, address, NULL), computation->size);
            return evaluate(self, formula, &memory);
        }
    }
    return evaluate(self, formula, NULL);
}

struct term history_jump_target(struct history *self)
{
    struct term target = evaluate_sum(self, self->instruction.target);
    return self->instruction.target_in_memory ? load(self, target, self->set->word_size) : target;
}

void history_store(struct history *self, size_t from, struct term address, unsigned size,
                   const struct term *value)
{
    struct store record = {from, address, value ? *value : (struct term){0}, size, value != NULL};
    if (!ARRAY_PUSH(&self->tracer->arena, &self->stores, record))
        self->tracer->effort = 0;
}

static void assign(struct history *self, int slot, struct term value)
{
    history_assign(self, slot, self->now + 1, value, 0);
}

static void insert_bits(struct history *self, const struct step *step)
{
    struct operation insertion = {.mask = ~(UINT64_C(0xffff) << step->size),
                                  .set_bits = (uint64_t)step->sum.offset << step->size};
    assign(self, step->slot, operate(self, read_register(self, step->slot), insertion));
}

/* `pushed` is what a step stores that names no register; or NULL. */
static void run_step(struct history *self, const struct step *step, const struct term *pushed)
{
    struct term at = evaluate_sum(self, step->sum);
    if (step->kind == STEP_SET)
        assign(self, step->slot, at);
    else if (step->kind == STEP_INSERT)
        insert_bits(self, step);
    else if (step->slot == NO_SLOT)
        history_store(self, self->now + 1, at, step->size, pushed);
    if (step->kind != STEP_LOAD && step->kind != STEP_STORE)
        return;
    for (int slot = step->slot; slot != NO_SLOT; slot = step_next_slot(step, slot)) {
        struct term value =
            step->kind == STEP_LOAD ? load(self, at, step->size) : read_register(self, slot);
        if (step->kind == STEP_LOAD)
            assign(self, slot, value);
        else
            history_store(self, self->now + 1, at, step->size, &value);
        add(self, &at, term_constant(step->size), 1);
    }
}

uint64_t scratch_slots(const struct instruction_set *set)
{
    return low_bits(set->slot_count) &
           ~(set->callee_saved | set->reserved | SLOT_BIT(set->sp_slot));
}

/* gcc's code for i386 finds itself by calling a function that only loads its return address. */
static bool calls_for_own_address(struct history *self, uint64_t callee)
{
    const struct memory *memory = self->tracer->postmortem->memory;
    struct instruction first, second;
    if (!self->set->call_pushes || !instruction_read(self->set, memory, callee, &first) ||
        first.step_count != 1 || first.steps->kind != STEP_LOAD ||
        first.steps->sum.base != self->set->sp_slot || first.steps->sum.offset ||
        !instruction_read(self->set, memory, callee + first.length, &second) ||
        second.flow != FLOW_RETURN)
        return false;
    assign(self, first.steps->slot,
           number(self, self->addresses.items[self->now] + self->instruction.length));
    return true;
}

/* A result may take two registers. gcc keeps values in other scratch registers across a call to a
 * function that it knows to leave them alone. */
static void run_call(struct history *self)
{
    const struct instruction_set *set = self->set;
    struct term callee = history_jump_target(self);
    if (!callee.count && calls_for_own_address(self, callee.constant & set->address_mask))
        return;
    for (uint64_t slots = scratch_slots(set); slots; slots &= slots - 1) {
        int slot = __builtin_ctzll(slots);
        struct atom *atom = history_add_atom(self, slot == set->result_slot       ? ATOM_RESULT
                                                   : slot == set->result_slot + 1 ? ATOM_UNKNOWN
                                                                                  : ATOM_SPARED);
        atom->operand = atom->kind == ATOM_RESULT ? callee : read_register(self, slot);
        assign(self, slot, term_of_atom(atom));
    }
}

static bool has_store_step(const struct instruction *instruction)
{
    for (size_t i = 0; i < instruction->step_count; i++)
        if (instruction->steps[i].kind == STEP_STORE)
            return true;
    return false;
}

void history_run(struct history *self)
{
    const struct instruction *instruction = &self->instruction;
    const struct computation *computation = &self->computation;
    if (instruction->flow == FLOW_CALL) {
        run_call(self);
        return;
    }
    struct term result = {0};
    if (computation->target != NO_SLOT)
        result =
            operate(self, history_formula(self, &computation->value), operation_of(computation));
    if (computation->address_count && computation->access != ACCESS_READ &&
        !has_store_step(instruction))
        history_store(self, self->now + 1, evaluate(self, &computation->addresses[0], NULL),
                      computation->size ? computation->size : USUAL_STORE,
                      computation->target == SLOT_MEMORY ? &result : NULL);
    for (size_t i = 0; i < instruction->step_count; i++)
        run_step(self, &instruction->steps[i], computation->target == SLOT_PUSHED ? &result : NULL);
    for (uint64_t slots = instruction->clobbered; slots; slots &= slots - 1)
        if (__builtin_ctzll(slots) != computation->target)
            assign(self, __builtin_ctzll(slots), unknown(self));
    history_assign(self, computation->target, self->now + 1, result,
                   computation->is_signed ? 0 : computation->bits);
}

bool computation_rounds(const struct history *history, const struct computation *computation)
{
    return is_rounding(history, operation_of(computation));
}

struct term history_stepped(struct history *self, struct term start, int64_t stride)
{
    struct atom *steps = history_add_atom(self, ATOM_STEPS);
    steps->stride = stride;
    add(self, &start, term_of_atom(steps), 1);
    return start;
}
