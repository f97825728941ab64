#include "analysis/culprit/culprit.h"

#include "analysis/culprit/callers.h"
#include "analysis/culprit/disassembly.h"
#include "analysis/culprit/facts.h"
#include "analysis/culprit/look.h"
#include "analysis/culprit/suspect.h"
#include "base/cursor.h"
#include "process/evidence.h"
#include "process/roles.h"

#include <inttypes.h>

enum { EFFORT = 4 << 20, CALLER_LIMIT = 16, LONGEST_ACCESS = 256 };

struct search {
    struct tracer tracer;
    const struct inquest *inquest;
    struct culprit *out;
    struct complaint complaint;
    int slot; /* of the register that is to blame; or NO_SLOT */
    struct suspect suspect;
    bool names_runtimes; /* their variables will do too, not only the program's */
};

/* One function of a history, inlined or not. */
struct viewpoint {
    struct history *history;
    size_t level;
};

static bool may_name(const struct search *self, struct viewpoint at)
{
    const struct place *place = at.history->at.place;
    return place->module &&
           (self->names_runtimes || !runtime_owns_level(self->tracer.postmortem, place, at.level));
}

/* Moves to the function that called this one, and makes `term` that function's. */
static bool go_to_caller(struct viewpoint *at, struct term *term)
{
    if (++at->level < at->history->at.place->level_count)
        return true;
    if (!history_pass_up(at->history, term))
        return false;
    *at = (struct viewpoint){at->history->caller, 0};
    return true;
}

static struct source_expression expression_at(struct search *self, struct viewpoint at,
                                              const struct name *name)
{
    const struct frame *frame = at.history->frame;
    return (struct source_expression){arena_strdup(&self->tracer.postmortem->arena, name->text),
                                      at.history->at.place->levels[at.level].function,
                                      frame != NULL, frame ? frame->index + at.level : 0};
}

/* The oldest function that has a name for the value, as long as each one only passed it on. */
static void find_origin(struct search *self, struct viewpoint at)
{
    struct term term = self->suspect.term;
    const struct name *name = self->suspect.name;
    for (size_t count = 0; count < CALLER_LIMIT && (!name || name->is_variable); count++) {
        bool was_inlined = at.level + 1 < at.history->at.place->level_count;
        if ((was_inlined && name && !name->is_argument) || !go_to_caller(&at, &term))
            return;
        struct namer *namer = may_name(self, at) ? namer_create(at.history, at.level) : NULL;
        name = namer && term.count ? name_of_term(namer, &term) : NULL;
        if (namer && !name && term.count && self->suspect.kind == CULPRIT_POINTER)
            name = name_of_address(namer, &term);
        if (name)
            self->out->origin = expression_at(self, at, name);
    }
}

/* The newest function that has a name for the bad value. */
static bool find_by_code(struct search *self, struct viewpoint *at)
{
    struct complaint complaint = self->complaint;
    for (size_t count = 0; count < CALLER_LIMIT; count++) {
        struct namer *namer = may_name(self, *at) ? namer_create(at->history, at->level) : NULL;
        if (namer && suspect_find(namer, &complaint, &self->suspect)) {
            /* What a callee reaches through its argument, its caller's source does not name. */
            if (count)
                self->suspect.member = NULL;
            return true;
        }
        if (!go_to_caller(at, &complaint.term))
            return false;
    }
    return false;
}

static bool find_by_value(struct search *self, struct viewpoint *at)
{
    struct stack_position own;
    size_t struck = self->inquest->strike.frame;
    if (self->complaint.is_divisor || self->complaint.access == ACCESS_EXECUTE ||
        !stack_find_own(self->tracer.postmortem, self->tracer.stack, struck, &own) ||
        own.frame == struck)
        return false;
    *at = (struct viewpoint){history_of_caller_frame(&self->tracer, own.frame), own.level};
    struct namer *namer = at->history ? namer_create(at->history, at->level) : NULL;
    return namer && suspect_among_arguments(namer, &self->complaint, &self->suspect);
}

static void set_value(struct search *self, enum culprit_kind kind, uint64_t value)
{
    struct postmortem *postmortem = self->tracer.postmortem;
    struct culprit *out = self->out;
    out->kind = kind;
    if (kind != CULPRIT_POINTER) {
        out->value =
            arena_printf(&postmortem->arena, "%" PRId64, sign_extend(value, self->tracer.bits));
        return;
    }
    value &= low_bits(self->tracer.bits);
    out->value = arena_printf(&postmortem->arena, "0x%" PRIx64, value);
    pointer_describe(postmortem, value, self->complaint.access, out);
}

static const char *register_name(const struct arch *arch, int slot)
{
    for (unsigned number = 0; number < arch->register_count; number++)
        if (arch_slot(arch, number) == slot && arch->registers[number].part == REGISTER_OWN)
            return arch->registers[number].name;
    return NULL;
}

/* `history` stands at the faulting instruction, and is NULL if that cannot be understood. */
static void accuse(struct search *self, struct history *history, enum culprit_kind register_kind)
{
    struct viewpoint at = {history, 0};
    bool is_named = (history && find_by_code(self, &at)) || find_by_value(self, &at);
    if (!is_named && history) {
        self->names_runtimes = true;
        at = (struct viewpoint){history, 0};
        is_named = find_by_code(self, &at);
    }
    uint64_t held;
    if (history && registers_get(&history->facts, self->slot, &held)) {
        held = self->complaint.is_divisor ? 0 : sign_extend(held, self->tracer.bits);
        if (!is_named)
            set_value(self, register_kind, held);
        if (!is_named || held == self->suspect.value)
            self->out->register_name = register_name(self->tracer.postmortem->arch, self->slot);
    }
    if (!is_named)
        return;
    set_value(self, self->suspect.kind, self->suspect.value);
    self->out->expression = expression_at(self, at, self->suspect.name);
    if (self->suspect.member)
        self->out->member = arena_strdup(&self->tracer.postmortem->arena, self->suspect.member);
    find_origin(self, at);
}

static struct history *history_of_strike(struct search *self, uint64_t address)
{
    const struct strike *strike = &self->inquest->strike;
    const struct frame *frame = &self->tracer.stack->frames[strike->frame];
    struct standpoint standpoint = {frame->at, frame->at.cfa, address, strike->registers};
    standpoint.facts.pc = address;
    struct history *history = history_make(&self->tracer, &standpoint);
    if (history) {
        history->frame = frame;
        history->older = strike->frame + 1;
    }
    return history;
}

/* An instruction may have two addresses, and s390 reports only the page of the bad one. */
static const struct formula *choose_address(struct search *self, struct history *history)
{
    const struct inquest *inquest = self->inquest;
    const struct postmortem *postmortem = self->tracer.postmortem;
    const struct computation *computation = &history->computation;
    uint64_t page = postmortem->core->page_size, value;
    const struct formula *chosen = NULL;
    for (size_t i = 0; i < computation->address_count; i++) {
        struct term term = history_formula(history, &computation->addresses[i]);
        enum access_kind access = i                      ? ACCESS_READ
                                  : inquest->out->access ? inquest->out->access
                                                         : computation->access;
        if (!formula_evaluate(history->set, &computation->addresses[i], &history->facts, &value) &&
            !facts_value(&self->tracer, &term, &value))
            continue;
        value = sign_extend(value, self->tracer.bits);
        uint64_t distance = (inquest->bad_address - value) & postmortem->arch->address_mask;
        if (distance >= LONGEST_ACCESS &&
            (value & postmortem->arch->address_mask & -page) != inquest->bad_address)
            continue;
        if (chosen)
            return NULL;
        chosen = &computation->addresses[i];
        self->complaint = (struct complaint){term, value, access, false, computation->size};
    }
    return chosen;
}

static void accuse_access(struct search *self, uint64_t address)
{
    struct history *history = history_of_strike(self, address);
    enum culprit_kind kind = CULPRIT_POINTER;
    const struct formula *chosen = history ? choose_address(self, history) : NULL;
    if (chosen)
        self->slot = suspect_register(history, chosen, self->complaint.access, &kind);
    else
        self->complaint =
            (struct complaint){.value = sign_extend(self->inquest->bad_address, self->tracer.bits),
                               .access = self->inquest->out->access};
    accuse(self, chosen ? history : NULL, kind);
}

static void accuse_divisor(struct search *self, uint64_t address)
{
    struct history *history = history_of_strike(self, address);
    if (!history || !history->computation.divisor.scale)
        return;
    struct formula divisor = formula_of(history->computation.divisor, 0);
    self->complaint = (struct complaint){history_formula(history, &divisor), .is_divisor = true};
    self->slot = divisor.addends[0].slot;
    /* The same fault is raised for a quotient that does not fit, and only the divisor tells. */
    uint64_t value;
    bool is_known = registers_get(&history->facts, self->slot, &value);
    if (is_known)
        value &= low_bits(divisor.addends[0].bits ? divisor.addends[0].bits : self->tracer.bits);
    if ((is_known || facts_value(&self->tracer, &self->complaint.term, &value)) && !value)
        accuse(self, history, CULPRIT_DIVISOR);
}

/* A jump changes no register but the one for the return address. So when the pc is already at the
 * bad target, the registers are still those of the call or the tail call that went there. */
static struct history *history_of_bad_call(struct search *self)
{
    struct tracer *tracer = &self->tracer;
    const struct strike *strike = &self->inquest->strike;
    struct history *history = history_of_caller_frame(tracer, strike->frame + 1);
    if (!history || history->frame->trust != TRUST_BAD_CALL)
        return NULL;
    struct registers facts = strike->registers;
    facts.known &= ~SLOT_BIT(history->set->link_slot);
    uint64_t callee = history_callee(history);
    if (instruction_is_direct(&history->instruction) ||
        (callee && module_set_is_code(tracer->postmortem->modules, callee))) {
        struct history *caller = history;
        history = callee ? history_of_jump(tracer, callee, 0,
                                           tracer->stack->frames[strike->frame].at.cfa, &facts)
                         : NULL;
        if (history) {
            history->knows_caller = true;
            history->caller = history->entry ? caller : NULL;
        }
        return history;
    }
    facts.known &= ~SLOT_BIT(history->set->sp_slot);
    facts.origin = history->facts.origin;
    history->facts = facts;
    facts_gather(history);
    return history;
}

static void show_instruction(struct search *self, uint64_t address, uint8_t mode)
{
    struct function_code code = tracer_function_at(&self->tracer, address, mode);
    bool is_cold = address >= code.cold.start && address < code.cold.end;
    self->inquest->out->instruction.address = address;
    disassembly_list(self->tracer.postmortem, is_cold ? code.cold.start : code.body.start, mode,
                     &self->inquest->out->instruction);
}

static void accuse_call(struct search *self)
{
    const struct inquest *inquest = self->inquest;
    const struct arch *arch = self->tracer.postmortem->arch;
    bool has_jumped = inquest->strike.registers.pc == inquest->bad_address;
    struct history *history = has_jumped ? history_of_bad_call(self)
                                         : history_of_strike(self, inquest->strike.registers.pc);
    if (!history || instruction_is_direct(&history->instruction))
        return;
    struct term target = history_jump_target(history);
    uint64_t value = sign_extend(inquest->bad_address, self->tracer.bits);
    facts_value(&self->tracer, &target, &value);
    uint64_t ignored = arch->mode_bit | arch->ignored_jump_bits;
    if ((value ^ inquest->bad_address) & arch->address_mask & ~ignored)
        return;
    if (has_jumped)
        show_instruction(self, history->addresses.items[history->now], history->facts.origin.mode);
    self->complaint = (struct complaint){target, value, ACCESS_EXECUTE, false, 0};
    self->slot = history->instruction.target_in_memory ? NO_SLOT : history->instruction.target.base;
    accuse(self, history, CULPRIT_POINTER);
}

/* s390 raises some signals with the pc past the instruction. */
static uint64_t address_of_strike(const struct inquest *inquest)
{
    const struct strike *strike = &inquest->strike;
    unsigned number = strike->signal.number;
    if (number >= 32 || !(inquest->postmortem->arch->late_signals >> number & 1))
        return number == SIGNAL_TRAP && strike->effect.kind != INSTRUCTION_TRAP
                   ? 0
                   : strike->registers.pc;
    if (number == SIGNAL_TRAP || !strike->effect.size)
        return 0;
    return strike->signal.has_address ? strike->signal.address
                                      : strike->registers.pc - strike->effect.size;
}

void culprit_find(const struct inquest *inquest)
{
    struct postmortem *postmortem = inquest->postmortem;
    struct diagnosis *out = inquest->out;
    const struct strike *strike = &inquest->strike;
    if (!strike->is_fault || !strike->registers.known || strike->frame >= inquest->stack->count ||
        out->cause == CAUSE_SNAPSHOT || out->cause == CAUSE_KILLED)
        return;
    struct search self = {
        .tracer = {.postmortem = postmortem,
                   .stack = inquest->stack,
                   .unwinder = unwinder_create(postmortem->core, postmortem->debug),
                   .bits = 8 * postmortem->arch->word_size,
                   .effort = EFFORT,
                   .copy_effort = EFFORT},
        .inquest = inquest,
        .out = &out->culprit,
        .slot = NO_SLOT};
    uint64_t address = address_of_strike(inquest);
    if (self.tracer.unwinder) {
        if (address && module_set_is_code(postmortem->modules, address))
            show_instruction(&self, address, strike->registers.origin.mode);
        if (out->cause == CAUSE_BAD_CALL)
            accuse_call(&self);
        else if (out->cause == CAUSE_ARITHMETIC && out->instruction.address)
            accuse_divisor(&self, address);
        else if (inquest->has_bad_address && out->instruction.address &&
                 (out->cause == CAUSE_NULL_DEREFERENCE || out->cause == CAUSE_INVALID_ADDRESS ||
                  out->cause == CAUSE_WRITE_TO_READ_ONLY))
            accuse_access(&self, address);
    }
    /* A search that was cut short may have missed the second of two candidates. */
    if (self.tracer.effort <= 0)
        out->culprit = (struct culprit){0};
    postmortem->arena.failed |= self.tracer.code_scratch.failed;
    arena_destroy(&self.tracer.code_scratch);
    postmortem->arena.failed |= self.tracer.arena.failed;
    arena_destroy(&self.tracer.arena);
}

const char *culprit_finding(const struct culprit *culprit, struct arena *arena)
{
    /* The value of text is the program's data, which a summary must not hold. */
    static const char *const formats[] = {
        [LOOK_NULL] = "%s is null",
        [LOOK_SMALL_INTEGER] = "%s is the small integer %s",
        [LOOK_TEXT] = "%s holds text instead of an address",
        [LOOK_POISON] = "%s is the poison value %s",
        [LOOK_UNMAPPED] = "%s points to unmapped memory at %s",
        [LOOK_READ_ONLY] = "%s points to read-only memory at %s",
        [LOOK_PROTECTED] = "%s points to protected memory at %s",
        [LOOK_NOT_CODE] = "%s points to non-executable memory at %s",
    };
    const char *format = culprit->kind == CULPRIT_DIVISOR ? "the divisor %s is zero"
                         : culprit->kind == CULPRIT_INDEX ? "the index %s is out of bounds at %s"
                                                          : formats[culprit->look];
    return culprit->expression.text && culprit->value
               ? arena_printf(arena, format, culprit->expression.text, culprit->value)
               : NULL;
}
