/* C's operators on numbers and pointers, with its promotions and conversions on the target. */
#include "expr/term.h"
#include "object/type_die.h"

enum { INT_SIZE = 4 };

/* `is_integral` operators take no floats. */
static const struct operation {
    const char *sign;
    uint8_t opcode;
    bool is_integral;
} OPERATIONS[] = {
    {"+", DW_OP_plus, false}, {"-", DW_OP_minus, false}, {"*", DW_OP_mul, false},
    {"/", DW_OP_div, false},  {"%", DW_OP_mod, true},    {"&", DW_OP_and, true},
    {"|", DW_OP_or, true},    {"^", DW_OP_xor, true},    {"<<", DW_OP_shl, true},
    {">>", DW_OP_shr, true},  {"==", DW_OP_eq, false},   {"!=", DW_OP_ne, false},
    {"<", DW_OP_lt, false},   {"<=", DW_OP_le, false},   {">", DW_OP_gt, false},
    {">=", DW_OP_ge, false},
};

/* A loaded operand. */
struct side {
    struct term *term;
    struct number number;
};

static bool is_comparison(uint8_t opcode)
{
    return opcode >= DW_OP_eq && opcode <= DW_OP_ne;
}

static bool is_pointer(const struct side *side)
{
    return side->term->object.type->kind == TYPE_POINTER;
}

/* C++ promotes an enum by its values, and C by the type that the compiler chose for it. */
static bool enum_fits_int(struct evaluator *self, const struct term *term)
{
    struct type *type = term->object.type;
    if (type->kind != TYPE_ENUM || type->size != INT_SIZE ||
        (!term->is_enumerator && die_language(self->scope.types, &type->die) == LANGUAGE_C))
        return false;
    for (size_t i = 0; i < type->enumerators.count; i++)
        if (type->enumerators.items[i].value > INT32_MAX)
            return false;
    return true;
}

static struct number_type promoted_type(struct evaluator *self, const struct side *side)
{
    struct number_type type = side->number.type;
    unsigned bits = side->term->object.field->bit_size;
    if (type.kind == NUMBER_FLOAT)
        return type;
    if (type.size < INT_SIZE || (bits && bits < 8 * INT_SIZE) || enum_fits_int(self, side->term))
        return (struct number_type){NUMBER_SIGNED, INT_SIZE};
    return (struct number_type){type.kind, bits == 8 * INT_SIZE ? INT_SIZE : type.size};
}

static struct number_type common_type(struct number_type one, struct number_type other)
{
    if ((one.kind == NUMBER_FLOAT) != (other.kind == NUMBER_FLOAT))
        return one.kind == NUMBER_FLOAT ? one : other;
    if (one.size != other.size)
        return one.size > other.size ? one : other;
    return one.kind == NUMBER_UNSIGNED ? one : other;
}

static void convert_both(struct evaluator *self, struct side *left, struct side *right)
{
    struct number_type type = common_type(promoted_type(self, left), promoted_type(self, right));
    number_convert(&left->number, type);
    number_convert(&right->number, type);
}

static bool become(struct evaluator *self, struct term *term, struct number number)
{
    struct field *type =
        number.type.kind == NUMBER_FLOAT
            ? builtin_named(self, number.type.size == 4 ? "float" : "double")
            : builtin_integer(self, number.type.size, number.type.kind == NUMBER_SIGNED);
    return term_become_number(self, term, type, number.bits);
}

static bool need_number(struct evaluator *self, const struct side *side, const char *sign,
                        bool is_integral)
{
    if (!is_pointer(side) && (!is_integral || number_is_integer(&side->number)))
        return true;
    const char *complaint = arena_printf(self->scope.scratch, "but `%s` needs %s", sign,
                                         is_integral ? "an integer" : "a number");
    return complaint && term_refuse(self, side->term, complaint);
}

bool term_unary(struct evaluator *self, const char *sign, struct term *term)
{
    struct side side = {.term = term};
    bool truth;
    if (*sign == '!')
        return term_load_truth(self, term, &truth) &&
               term_become_number(self, term, builtin_truth(self), !truth);
    if (!term_load(self, term, &side.number) || !need_number(self, &side, sign, *sign == '~'))
        return false;
    number_convert(&side.number, promoted_type(self, &side));
    if (*sign != '+')
        number_unary(*sign == '-' ? DW_OP_neg : DW_OP_not, &side.number);
    return become(self, term, side.number);
}

/* As in GNU C, void and functions count as one byte. */
static bool step_of(struct evaluator *self, struct term *pointer, uint64_t *step)
{
    const struct field *target = term_target(self, pointer);
    if (!target)
        return false;
    enum type_kind kind = target->type->kind;
    *step = kind == TYPE_VOID || kind == TYPE_FUNCTION ? 1 : target->type->size;
    return *step || term_refuse(self, pointer, "and the size of its target is not known");
}

static bool subtract_pointers(struct evaluator *self, struct side *left, struct side *right,
                              struct term *out)
{
    uint64_t step, other_step;
    if (!step_of(self, left->term, &step) || !step_of(self, right->term, &other_step))
        return false;
    if (step != other_step)
        return evaluator_fail(self, out->span, "`%s` and `%s` point to things of different sizes",
                              term_type_name(self, left->term), term_type_name(self, right->term));
    struct number_type difference = {NUMBER_SIGNED, left->number.type.size};
    struct number bytes = number_make(difference, left->number.bits - right->number.bits);
    struct number divisor = number_make(difference, step);
    number_binary(DW_OP_div, &bytes, &divisor, difference);
    return term_become_number(self, out, builtin_named(self, "long"), bytes.bits);
}

static bool compute_with_pointer(struct evaluator *self, const struct operation *operation,
                                 struct side *left, struct side *right, struct term *out)
{
    struct side *pointer = is_pointer(left) ? left : right,
                *other = is_pointer(left) ? right : left;
    uint8_t opcode = operation->opcode;
    if (opcode == DW_OP_minus && is_pointer(left) && is_pointer(right))
        return subtract_pointers(self, left, right, out);
    if (is_comparison(opcode) && number_is_integer(&other->number)) {
        number_convert(&other->number, pointer->number.type);
        number_binary(opcode, &left->number, &right->number, pointer->number.type);
        return term_become_number(self, out, builtin_truth(self), left->number.bits);
    }
    if (!is_comparison(opcode) && opcode != DW_OP_plus &&
        (opcode != DW_OP_minus || pointer != left))
        return need_number(self, pointer, operation->sign, operation->is_integral);
    uint64_t step;
    if (!need_number(self, other, operation->sign, true) || !step_of(self, pointer->term, &step))
        return false;
    number_convert(&other->number, (struct number_type){NUMBER_SIGNED, sizeof step});
    wide_bits distance = other->number.bits * step;
    return term_become_number(self, out, pointer->term->object.field,
                              pointer->number.bits + (opcode == DW_OP_plus ? distance : -distance));
}

static bool shift(struct evaluator *self, uint8_t opcode, struct side *left, struct side *right,
                  struct term *out)
{
    struct number_type type = promoted_type(self, left);
    number_convert(&left->number, type);
    number_convert(&right->number, (struct number_type){NUMBER_UNSIGNED, NUMBER_MAX_SIZE});
    if (right->number.bits >= (wide_bits)8 * type.size)
        term_note_trouble(self, out, right->term->span,
                          "a shift of this type must be by 0 to %d bits", 8 * type.size - 1);
    else
        number_binary(opcode == DW_OP_shr && type.kind == NUMBER_SIGNED ? DW_OP_shra : opcode,
                      &left->number, &right->number, type);
    return become(self, out, left->number);
}

static bool compute(struct evaluator *self, const struct operation *operation, struct side *left,
                    struct side *right, struct term *out)
{
    uint8_t opcode = operation->opcode;
    if (is_pointer(left) || is_pointer(right))
        return compute_with_pointer(self, operation, left, right, out);
    if (!need_number(self, left, operation->sign, operation->is_integral) ||
        !need_number(self, right, operation->sign, operation->is_integral))
        return false;
    if (opcode == DW_OP_shl || opcode == DW_OP_shr)
        return shift(self, opcode, left, right, out);
    convert_both(self, left, right);
    if (!number_binary(opcode, &left->number, &right->number, left->number.type))
        term_note_trouble(self, out, right->term->span, "division by zero");
    return is_comparison(opcode)
               ? term_become_number(self, out, builtin_truth(self), left->number.bits)
               : become(self, out, left->number);
}

static struct term result_of(const struct term *left, const struct term *right)
{
    return (struct term){.span = span_over(left->span, right->span),
                         .trouble = left->trouble.message ? left->trouble : right->trouble};
}

static bool join_truths(struct evaluator *self, bool is_and, struct term *left, struct term *right)
{
    bool first, second;
    if (!term_load_truth(self, left, &first) || !term_load_truth(self, right, &second))
        return false;
    if (first != is_and)
        right->trouble = (struct expr_error){0};
    *left = result_of(left, right);
    return term_become_number(self, left, builtin_truth(self), first == is_and ? second : first);
}

bool term_binary(struct evaluator *self, const char *sign, struct term *left, struct term *right)
{
    if (!strcmp(sign, "&&") || !strcmp(sign, "||"))
        return join_truths(self, *sign == '&', left, right);
    const struct operation *operation = OPERATIONS;
    while (strcmp(operation->sign, sign) != 0)
        operation++;
    if ((operation->opcode == DW_OP_eq || operation->opcode == DW_OP_ne) &&
        terms_are_texts(self, left, right)) {
        bool same = terms_have_same_text(self, left, right);
        *left = result_of(left, right);
        return term_become_number(self, left, builtin_truth(self), same == (*sign == '='));
    }
    struct side first = {.term = left}, second = {.term = right};
    if (!term_load(self, left, &first.number) || !term_load(self, right, &second.number))
        return false;
    struct term result = result_of(left, right);
    bool done = compute(self, operation, &first, &second, &result);
    *left = result;
    return done;
}

static bool is_arithmetic(const struct term *term)
{
    return term->object.type->kind != TYPE_POINTER &&
           number_type_of(term->object.type).kind != NUMBER_OPAQUE;
}

bool term_choose(struct evaluator *self, struct term *condition, struct term *if_true,
                 struct term *if_false)
{
    struct side sides[2] = {{.term = if_false}, {.term = if_true}};
    bool truth;
    if (!term_load_truth(self, condition, &truth) || !term_drop_reference(self, if_true) ||
        !term_drop_reference(self, if_false))
        return false;
    struct term *chosen = sides[truth].term;
    const struct term *other = sides[!truth].term;
    bool keeps_type = !self->is_c && chosen->object.type == other->object.type;
    if (is_arithmetic(if_true) && is_arithmetic(if_false) && !keeps_type) {
        if (!term_load(self, if_false, &sides[0].number) ||
            !term_load(self, if_true, &sides[1].number))
            return false;
        convert_both(self, &sides[0], &sides[1]);
        if (!become(self, chosen, sides[truth].number))
            return false;
    } else if (other->object.type->kind == TYPE_POINTER && is_arithmetic(chosen) &&
               !term_cast(self, chosen, other->object.field, false)) {
        return false;
    }
    if (condition->trouble.message)
        chosen->trouble = condition->trouble;
    chosen->span = span_over(condition->span, if_false->span);
    *condition = *chosen;
    return true;
}
