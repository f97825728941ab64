#include "dwarf/evaluator.h"

#include "dwarf/entry_value.h"
#include "dwarf/expression.h"
#include "dwarf/location.h"

#include <dwarf.h>

struct machine {
    const struct evaluation *evaluation;
    struct number_type generic;
    enum value_status status; /* the first failure, which ends the run */
    bool has_outcome;
    struct outcome *outcome;
    unsigned calls;
    size_t depth;
    struct number stack[EVALUATOR_STACK_SIZE];
};

/* One operation, with what it refers to. */
struct step {
    const struct expression *expression;
    const Dwarf_Op *op;
    const struct operand *operand; /* NULL unless it has one that could be looked up */
};

static bool check(struct machine *machine, enum value_status status)
{
    if (machine->status == VALUE_OK)
        machine->status = status;
    return machine->status == VALUE_OK;
}

static bool require(struct machine *machine, bool condition)
{
    check(machine, condition ? VALUE_OK : VALUE_UNSUPPORTED);
    return condition && machine->status == VALUE_OK;
}

static void push(struct machine *machine, struct number number)
{
    if (require(machine, machine->depth < EVALUATOR_STACK_SIZE))
        machine->stack[machine->depth++] = number;
}

static void push_word(struct machine *machine, uint64_t word)
{
    push(machine, number_make(machine->generic, word));
}

static struct number pop(struct machine *machine)
{
    return require(machine, machine->depth > 0) ? machine->stack[--machine->depth]
                                                : (struct number){0, machine->generic};
}

static uint64_t pop_word(struct machine *machine)
{
    struct number number = pop(machine);
    require(machine, number_is_integer(&number));
    return (uint64_t)number.bits;
}

static void conclude(struct machine *machine, struct outcome outcome)
{
    *machine->outcome = outcome;
    machine->has_outcome = true;
}

static void pick(struct machine *machine, uint64_t index)
{
    if (require(machine, index < machine->depth))
        push(machine, machine->stack[machine->depth - 1 - index]);
}

/* Moves the top entry down, to be the last of the top `count`. */
static void rotate(struct machine *machine, size_t count)
{
    if (!require(machine, count <= machine->depth))
        return;
    struct number *entry = &machine->stack[machine->depth - 1], top = *entry;
    for (size_t i = 1; i < count; i++, entry--)
        *entry = entry[-1];
    *entry = top;
}

static void push_register(struct machine *machine, uint64_t dwarf_number, struct number_type type,
                          uint64_t offset)
{
    struct number number;
    if (check(machine,
              evaluation_register_number(machine->evaluation, dwarf_number, type, &number)))
        push(machine, number_make(type, number.bits + offset));
}

static void dereference(struct machine *machine, struct number_type read, struct number_type pushed)
{
    uint64_t address = pop_word(machine);
    struct number number;
    if (require(machine, read.size > 0 && read.size <= pushed.size) &&
        check(machine, evaluation_read_memory(machine->evaluation, address, read, &number)))
        push(machine, number_make(pushed, number.bits));
}

static void compute(struct machine *machine, uint8_t opcode, struct number right)
{
    struct number left = pop(machine);
    if (require(machine, number_binary(opcode, &left, &right, machine->generic)))
        push(machine, left);
}

/* Each of the step functions returns whether the operation was one of its own. */
static bool step_stack(struct machine *machine, const Dwarf_Op *op)
{
    struct number number;
    switch (op->atom) {
    case DW_OP_lit0 ... DW_OP_lit31:
        return push_word(machine, op->atom - DW_OP_lit0), true;
    case DW_OP_const1u ... DW_OP_consts:
        return push_word(machine, op->number), true;
    case DW_OP_dup:
        return pick(machine, 0), true;
    case DW_OP_over:
        return pick(machine, 1), true;
    case DW_OP_pick:
        return pick(machine, op->number), true;
    case DW_OP_drop:
        return pop(machine), true;
    case DW_OP_swap:
        return rotate(machine, 2), true;
    case DW_OP_rot:
        return rotate(machine, 3), true;
    case DW_OP_abs:
    case DW_OP_neg:
    case DW_OP_not:
        number = pop(machine);
        require(machine, number_unary(op->atom, &number));
        return push(machine, number), true;
    case DW_OP_plus_uconst:
        return compute(machine, DW_OP_plus, number_make(machine->generic, op->number)), true;
    case DW_OP_and ... DW_OP_mul:
    case DW_OP_or:
    case DW_OP_plus:
    case DW_OP_shl ... DW_OP_xor:
    case DW_OP_eq ... DW_OP_ne:
        return compute(machine, op->atom, pop(machine)), true;
    default:
        return op->atom == DW_OP_nop;
    }
}

static bool step_process(struct machine *machine, const struct step *step)
{
    const struct evaluation *evaluation = machine->evaluation;
    const Dwarf_Op *op = step->op;
    struct number_type generic = machine->generic;
    uint64_t word = 0;
    switch (op->atom) {
    case DW_OP_addr:
        return push_word(machine, op->number + step->expression->bias), true;
    case DW_OP_breg0 ... DW_OP_breg31:
        return push_register(machine, op->atom - DW_OP_breg0, generic, op->number), true;
    case DW_OP_bregx:
        return push_register(machine, op->number, generic, op->number2), true;
    case DW_OP_fbreg:
        check(machine, location_frame_base(evaluation, step->expression->frame_base, &word));
        return push_word(machine, word + op->number), true;
    case DW_OP_call_frame_cfa:
        check(machine, evaluation->cfa ? VALUE_OK : VALUE_UNAVAILABLE);
        return push_word(machine, evaluation->cfa), true;
    case DW_OP_push_object_address:
        if (require(machine, evaluation->object_address))
            push_word(machine, *evaluation->object_address);
        return true;
    case DW_OP_deref:
        return dereference(machine, generic, generic), true;
    case DW_OP_deref_size:
        dereference(machine, (struct number_type){NUMBER_UNSIGNED, op->number}, generic);
        return true;
    case DW_OP_form_tls_address:
    case DW_OP_GNU_push_tls_address:
        word = pop_word(machine);
        check(machine, evaluation_thread_local(evaluation, step->expression->module, word, &word));
        return push_word(machine, word), true;
    default:
        return false;
    }
}

static bool step_outcome(struct machine *machine, const struct step *step)
{
    const Dwarf_Op *op = step->op;
    struct outcome outcome = {.number.type = machine->generic, .operand = step->operand};
    switch (op->atom) {
    case DW_OP_reg0 ... DW_OP_reg31:
    case DW_OP_regx:
        outcome.kind = OUTCOME_REGISTER;
        outcome.number.bits = op->atom == DW_OP_regx ? op->number : op->atom - (unsigned)DW_OP_reg0;
        break;
    case DW_OP_stack_value:
        outcome.kind = OUTCOME_NUMBER;
        outcome.number = pop(machine);
        break;
    case DW_OP_implicit_value:
        outcome.kind = OUTCOME_BYTES;
        require(machine, step->operand);
        break;
    case DW_OP_implicit_pointer:
    case DW_OP_GNU_implicit_pointer:
        outcome.kind = OUTCOME_POINTER;
        outcome.number.bits = op->number2;
        require(machine, step->operand);
        break;
    case DW_OP_GNU_uninit: /* gcc's doubt that it was assigned; the location itself holds */
        return true;
    default:
        return false;
    }
    return conclude(machine, outcome), true;
}

static bool step_typed(struct machine *machine, const Dwarf_Op *op, const struct operand *operand)
{
    struct number number;
    switch (op->atom) {
    case DW_OP_addrx:
    case DW_OP_GNU_addr_index:
    case DW_OP_constx:
    case DW_OP_GNU_const_index:
        return push_word(machine, operand->number), true;
    case DW_OP_const_type:
    case DW_OP_GNU_const_type:
        number = number_load(operand->type, operand->bytes, machine->evaluation->arch->big_endian);
        return push(machine, number), true;
    case DW_OP_regval_type:
    case DW_OP_GNU_regval_type:
        return push_register(machine, op->number, operand->type, 0), true;
    case DW_OP_deref_type:
    case DW_OP_GNU_deref_type:
        dereference(machine, (struct number_type){NUMBER_UNSIGNED, op->number}, operand->type);
        return true;
    case DW_OP_convert:
    case DW_OP_GNU_convert:
        number = pop(machine);
        require(machine, number_convert(&number, operand->type));
        if (operand->is_one_bit)
            number = number_make(number.type, number.type.kind == NUMBER_SIGNED ? -(number.bits & 1)
                                                                                : number.bits & 1);
        return push(machine, number), true;
    case DW_OP_reinterpret:
    case DW_OP_GNU_reinterpret:
        number = pop(machine);
        require(machine, number.type.size == operand->type.size);
        return push(machine, number_make(operand->type, number.bits)), true;
    default:
        return false;
    }
}

static void run(struct machine *machine, const struct expression *expression, size_t first,
                size_t end);

static void call(struct machine *machine, const struct operand *operand)
{
    const struct variable_location *callee = location_of_reference(machine->evaluation, operand);
    if (!require(machine, callee && machine->calls < EVALUATOR_MAX_NESTING))
        return;
    if (!callee->expression.count)
        check(machine, VALUE_OPTIMIZED_OUT);
    machine->calls++;
    run(machine, &callee->expression, 0, callee->expression.count);
    machine->calls--;
}

static bool step_reference(struct machine *machine, const Dwarf_Op *op,
                           const struct operand *operand)
{
    struct number number = {0, machine->generic};
    switch (op->atom) {
    case DW_OP_entry_value:
    case DW_OP_GNU_entry_value:
        check(machine, entry_value_find(machine->evaluation, operand, &number));
        return push(machine, number), true;
    case DW_OP_GNU_parameter_ref:
        check(machine, entry_value_find(machine->evaluation, operand, &number));
        require(machine, number_convert(&number, machine->generic));
        return push(machine, number), true;
    case DW_OP_GNU_variable_value:
        check(machine, location_read_integer(machine->evaluation, operand, &number));
        return push_word(machine, (uint64_t)number.bits), true;
    case DW_OP_call2:
    case DW_OP_call4:
    case DW_OP_call_ref:
        return call(machine, operand), true;
    default:
        return false;
    }
}

/* The index of the operation that the branch at `index` goes to; `end` if that is past the last. */
static size_t branch(struct machine *machine, const struct expression *expression, size_t index,
                     size_t first, size_t end)
{
    enum { BRANCH_SIZE = 3 };
    const Dwarf_Op *ops = expression->ops;
    int64_t next = (int64_t)ops[index].offset + BRANCH_SIZE;
    int64_t target = next + (int16_t)ops[index].number;
    size_t at = index;
    while (at > first && (int64_t)ops[at].offset > target)
        at--;
    while (at < end && (int64_t)ops[at].offset < target)
        at++;
    *machine->evaluation->steps += at > index ? at - index : index - at;
    bool is_past_last = at == expression->count && (at - 1 != index || target >= next);
    require(machine, is_past_last || (at < expression->count && (int64_t)ops[at].offset == target));
    return at;
}

static void run(struct machine *machine, const struct expression *expression, size_t first,
                size_t end)
{
    for (size_t i = first; i < end && machine->status == VALUE_OK;) {
        struct step step = {expression, &expression->ops[i], NULL};
        if (expression->operands && expression->operands[i].resolved)
            step.operand = &expression->operands[i];
        uint8_t opcode = step.op->atom;
        if (!require(machine, ++*machine->evaluation->steps <= EVALUATOR_MAX_STEPS &&
                                  (!machine->has_outcome || opcode == DW_OP_GNU_uninit)))
            return;
        if (opcode == DW_OP_skip || opcode == DW_OP_bra) {
            bool taken = opcode == DW_OP_skip || pop(machine).bits != 0;
            i = taken ? branch(machine, expression, i, first, end) : i + 1;
            continue;
        }
        require(machine, step_stack(machine, step.op) || step_process(machine, &step) ||
                             step_outcome(machine, &step) ||
                             (step.operand && (step_typed(machine, step.op, step.operand) ||
                                               step_reference(machine, step.op, step.operand))));
        i++;
    }
}

enum value_status evaluator_run(const struct evaluation *evaluation,
                                const struct expression *expression, size_t first, size_t end,
                                const uint64_t *initial, struct outcome *out)
{
    if (first == end && !initial)
        return VALUE_OPTIMIZED_OUT;
    struct machine machine; /* its stack is too large to clear each time */
    machine.evaluation = evaluation;
    machine.generic = evaluation_generic_type(evaluation);
    machine.status = VALUE_OK;
    machine.has_outcome = false;
    machine.outcome = out;
    machine.calls = machine.depth = 0;
    if (initial)
        push_word(&machine, *initial);
    run(&machine, expression, first, end);
    if (!machine.has_outcome)
        *out = (struct outcome){.kind = OUTCOME_MEMORY, .number = pop(&machine)};
    return machine.status;
}

enum value_status evaluator_compute(const struct evaluation *evaluation,
                                    const struct expression *expression, const uint64_t *initial,
                                    struct number *out)
{
    struct outcome outcome;
    enum value_status status =
        evaluator_run(evaluation, expression, 0, expression->count, initial, &outcome);
    if (status != VALUE_OK)
        return status;
    if (outcome.kind == OUTCOME_REGISTER)
        return evaluation_register_number(evaluation, (uint64_t)outcome.number.bits,
                                          evaluation_generic_type(evaluation), out);
    *out = outcome.number;
    return outcome.kind == OUTCOME_MEMORY || outcome.kind == OUTCOME_NUMBER ? VALUE_OK
                                                                            : VALUE_UNSUPPORTED;
}

enum value_status expression_evaluate_cfi(const struct arch *arch, const struct memory *memory,
                                          const struct registers *registers, uint64_t cfa,
                                          const Dwarf_Op *ops, size_t count, uint64_t *result)
{
    unsigned steps = 0;
    struct evaluation evaluation = {
        .arch = arch, .memory = memory, .registers = registers, .cfa = cfa, .steps = &steps};
    struct number number;
    enum value_status status = evaluator_compute(
        &evaluation, &(struct expression){.ops = ops, .count = count}, NULL, &number);
    if (status == VALUE_OK)
        *result = (uint64_t)number.bits;
    return status;
}
