#include "analysis/culprit/callers.h"

#include "analysis/culprit/facts.h"
#include "process/evidence.h"

enum { EXIT_LIMIT = 32, STUB_LIMIT = 3, PASSING_DEPTH = 32, STACK_ARGUMENTS = 1024 };

/* A call changes the scratch registers, so what the frame has in them is not what it had before. */
static struct registers facts_at_call(const struct tracer *tracer, const struct frame *frame)
{
    const struct arch *arch = tracer->postmortem->arch;
    const struct instruction_set *set = instruction_set_at(arch, frame->at.registers->origin.mode);
    struct registers facts = {.origin = frame->at.registers->origin};
    uint64_t kept = set ? set->callee_saved | set->reserved | SLOT_BIT(set->sp_slot) : 0, value;
    for (int slot = 0; slot < REGISTER_SLOTS; slot++)
        if (kept & SLOT_BIT(slot) && saved_registers_get(frame->at.registers, slot, &value))
            registers_set(&facts, slot, value);
    return facts;
}

struct history *history_of_caller_frame(struct tracer *tracer, size_t index)
{
    const struct stack *stack = tracer->stack;
    const struct frame *frame = index && index < stack->count ? &stack->frames[index] : NULL;
    if (!frame || (frame->kind != FRAME_NORMAL && frame->kind != FRAME_TAIL_CALL) ||
        frame->trust == TRUST_SCAN || !frame->at.registers ||
        frame->at.registers->origin.whole_context)
        return NULL;
    /* A function that left by a jump had the frame that its callee has now. */
    const struct frame *holder = frame;
    while (holder->kind == FRAME_TAIL_CALL && holder > stack->frames)
        holder--;
    struct standpoint standpoint = {frame->at, holder->at.cfa, frame->at.place->address,
                                    facts_at_call(tracer, frame)};
    struct history *history = history_make(tracer, &standpoint);
    if (!history || history->instruction.flow != (frame == holder ? FLOW_CALL : FLOW_JUMP))
        return NULL;
    history->frame = frame;
    history->older = index + 1;
    return history;
}

static uint64_t pass_stubs(const struct postmortem *postmortem, struct branch_target target)
{
    for (int i = 0; i < STUB_LIMIT && target.kind != BRANCH_UNKNOWN; i++) {
        uint64_t address = target.kind == BRANCH_THROUGH_SLOT
                               ? evidence_word(postmortem, target.address, 0)
                               : target.address;
        address &= postmortem->arch->address_mask;
        struct module *module = module_set_find(postmortem->modules, address);
        const struct symbol *symbol = module ? module_symbol_at(module, address) : NULL;
        if ((symbol && symbol->kind == SYMBOL_FUNCTION && symbol->size) ||
            !module_set_stub_target(postmortem->modules, address, &target))
            return module_set_function_start(postmortem->modules, address);
    }
    return 0;
}

uint64_t tracer_callee(struct tracer *tracer, const struct term *target)
{
    uint64_t address;
    return facts_value(tracer, target, &address)
               ? pass_stubs(tracer->postmortem, (struct branch_target){BRANCH_DIRECT, address, 0})
               : 0;
}

uint64_t history_callee(struct history *history)
{
    struct term target = history_jump_target(history);
    return tracer_callee(history->tracer, &target);
}

struct history *history_of_jump(struct tracer *tracer, uint64_t entry, uint64_t target,
                                uint64_t cfa, const struct registers *facts)
{
    const struct postmortem *postmortem = tracer->postmortem;
    uint8_t mode = module_set_code_mode(postmortem->modules, entry);
    struct function_code code = tracer_function_at(tracer, entry, mode);
    struct branch_target exits[EXIT_LIMIT];
    size_t count = code_exits(postmortem->arch, postmortem->memory, &code, exits, EXIT_LIMIT);
    size_t matches = 0;
    uint64_t after = 0;
    for (size_t i = 0; i < count; i++) {
        if (!target || pass_stubs(postmortem, exits[i]) == target) {
            after = exits[i].after;
            matches++;
        }
    }
    const struct place *place = matches == 1 && count < EXIT_LIMIT && code.body.start == entry
                                    ? place_at(postmortem->debug, after - 1)
                                    : NULL;
    struct standpoint standpoint = {{.pc = after, .place = place}, cfa, after - 1, *facts};
    standpoint.facts.origin.mode = mode;
    standpoint.facts.origin.whole_context = false;
    standpoint.facts.pc = 0;
    standpoint.at.registers = place ? registers_save(&standpoint.facts, &tracer->arena) : NULL;
    return standpoint.at.registers ? history_make(tracer, &standpoint) : NULL;
}

/* Without DWARF's call sites the stack lacks a function that only passed the call on, as atoi does
 * to strtol. */
static struct history *find_caller(struct history *history)
{
    struct tracer *tracer = history->tracer;
    struct history *caller =
        history->entry ? history_of_caller_frame(tracer, history->older) : NULL;
    uint64_t callee = caller ? history_callee(caller) : 0;
    if (caller && !callee)
        callee = evidence_callee(tracer->postmortem, caller->frame);
    if (!callee || callee == history->entry)
        return callee ? caller : NULL;
    struct history *between = history_of_jump(tracer, callee, history->entry, history->cfa,
                                              &(struct registers){.origin = caller->facts.origin});
    if (between) {
        between->knows_caller = true;
        between->caller = between->entry ? caller : NULL;
    }
    return between;
}

struct history *history_caller(struct history *history)
{
    if (!history->knows_caller)
        history->caller = find_caller(history);
    history->knows_caller = true;
    return history->caller;
}

static bool is_stack_argument(struct atom *atom)
{
    struct history *history = atom->history;
    uint64_t offset = atom->operand.constant - (history->cfa - history->set->cfa_above_entry_sp);
    return atom->kind == ATOM_LOAD && !atom->operand.count && history->cfa &&
           (offset & history->set->address_mask) < STACK_ARGUMENTS &&
           !facts_store_before(history, &atom->operand, atom->size, atom->time);
}

/* What the caller passed for an atom that is an argument. */
static bool find_passed(struct atom *atom, struct term *out)
{
    struct history *caller =
        atom->kind == ATOM_ENTRY || is_stack_argument(atom) ? history_caller(atom->history) : NULL;
    if (!caller)
        return false;
    if (atom->kind == ATOM_ENTRY) {
        *out = history_register(caller, atom->slot, caller->now);
        return true;
    }
    const struct store *store = facts_store_before(caller, &atom->operand, atom->size, caller->now);
    const struct term *stored = facts_stored(store, &atom->operand, atom->size);
    if (stored) {
        *out = *stored;
        return true;
    }
    /* A function that leaves by a jump may pass its own arguments on where they lie. */
    if (store || caller->cfa != atom->history->cfa)
        return false;
    struct atom *same = history_add_atom(caller, ATOM_LOAD);
    same->operand = atom->operand;
    same->size = atom->size;
    *out = term_of_atom(same);
    return true;
}

static bool pass_up(struct history *history, struct term *term, unsigned depth);

static bool pass_atom_up(struct history *history, struct atom *atom, unsigned depth,
                         struct term *out)
{
    struct tracer *tracer = history->tracer;
    struct term own = term_of_atom(atom);
    const struct term *source = atom->history == history ? facts_source(atom) : NULL;
    uint64_t value;
    if (source) {
        *out = *source;
        return pass_up(history, out, depth + 1);
    }
    if (atom->history == history && atom_narrowing(atom)) {
        struct term operand = atom->operand;
        if (!pass_up(history, &operand, depth + 1))
            return false;
        struct atom *narrowed = history_add_atom(history->caller, ATOM_OPERATION);
        narrowed->operand = operand;
        narrowed->operation = atom->operation;
        *out = term_of_atom(narrowed);
    } else if (atom->history != history || !find_passed(atom, out)) {
        return false;
    }
    /* A narrow argument may have anything in the rest of its register. */
    if (facts_value(tracer, &own, &value) &&
        (atom->kind != ATOM_LOAD || 8 * atom->size == tracer->bits))
        return facts_learn(tracer, out, value);
    return true;
}

static bool pass_up(struct history *history, struct term *term, unsigned depth)
{
    struct term sum = term_constant(term->constant);
    bool has_argument = false;
    if (depth > PASSING_DEPTH || !tracer_spend(history->tracer, 1))
        return false;
    FOR_EACH_SHARE (share, term) {
        struct term part;
        if (pass_atom_up(history, share->atom, depth, &part))
            has_argument = true;
        else
            part = term_of_atom(share->atom);
        if (!term_add(&sum, &part, share->scale, history->tracer->bits))
            return false;
    }
    if (has_argument)
        *term = sum;
    return has_argument;
}

bool history_pass_up(struct history *history, struct term *term)
{
    return pass_up(history, term, 0);
}
