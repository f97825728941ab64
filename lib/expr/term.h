/* Operands and the operations on them. Private to this layer.
 *
 * An expression is evaluated while it is parsed. A mistake in it ends the evaluation: the function
 * returns false, as it does when out of memory. Trouble with a value, such as a null pointer, only
 * marks the result, which keeps its type. So `sizeof *p` and `p && p->next` can drop it. */
#pragma once

#include "dwarf/number.h"
#include "expr/expr.h"
#include "object/lookup.h"

struct evaluator {
    struct value_reader *reader;
    struct scope scope;
    size_t level;
    bool is_c; /* the frame's language, in which a comparison gives an int */
    const char *text;
    struct expr_error *error;
};

struct term {
    struct object object;
    struct span span;
    enum value_status status;        /* why the object has no place, if it has none */
    struct expr_error trouble;       /* why it could not be computed */
    const struct variable *variable; /* if it is nothing but one */
    struct {
        struct span span;
        uint64_t address;
    } pointer;          /* the last that led to it; all zeros if none did */
    bool is_target;     /* of `*` or `[]` */
    bool lies_apart;    /* an element of a container that is no block */
    bool is_enumerator; /* and so an int in C, whatever its enum is */
    bool is_untyped;    /* a symbol that has no DWARF */
};

/* term.c */
bool evaluator_fail(struct evaluator *self, struct span span, const char *format, ...)
    PRINTF_LIKE(3);
/* A part of the expression, for a message. Never NULL, nor is the next. */
const char *evaluator_quote(struct evaluator *self, struct span span);
const char *term_type_name(struct evaluator *self, const struct term *term);
/* "`p` is a `char *`, " and then `complaint`. */
bool term_refuse(struct evaluator *self, const struct term *term, const char *complaint);
/* Keeps an earlier trouble. */
void term_note_trouble(struct evaluator *self, struct term *term, struct span span,
                       const char *format, ...) PRINTF_LIKE(4);
/* Notes why its bytes cannot be read. */
void term_note_unreadable(struct evaluator *self, struct term *term, enum value_status status);
/* Puts another object in its place. The span, the status and any trouble stay. */
void term_become(struct term *term, struct object object);
bool term_become_number(struct evaluator *self, struct term *term, struct field *type,
                        wide_bits bits);
bool term_become_unknown(struct evaluator *self, struct term *term, struct field *type);
/* Takes a reference for its referent. */
bool term_drop_reference(struct evaluator *self, struct term *term);
/* Takes a smart pointer, optional, atomic and the like for what it holds. False if it is none. */
bool term_unwrap(struct evaluator *self, struct term *term);
/* Makes it a number or a pointer, as C does with an operand, and reads it; 0 if there is trouble.
 */
bool term_load(struct evaluator *self, struct term *term, struct number *out);
/* The same for an integer, which is extended or cut to 64 bits. */
bool term_load_integer(struct evaluator *self, struct term *term, int64_t *out);
bool term_load_truth(struct evaluator *self, struct term *term, bool *out);

static inline bool type_is_integral(const struct type *type)
{
    return type->kind == TYPE_INTEGER || type->kind == TYPE_BOOLEAN ||
           type->kind == TYPE_CHARACTER || type->kind == TYPE_ENUM;
}

static inline struct span span_over(struct span first, struct span last)
{
    return (struct span){first.start, last.end};
}

/* builtin.c: C's own types on the target. NULL if there is none such, or when out of memory. */
struct field *builtin_named(struct evaluator *self, const char *name);
struct field *builtin_integer(struct evaluator *self, size_t size, bool is_signed);
struct field *builtin_truth(struct evaluator *self);
bool builtin_exists(const char *name);
struct number_type number_type_of(const struct type *type);

/* primary.c */
bool term_of_number(struct evaluator *self, const char *text, struct term *out);
bool term_of_string(struct evaluator *self, const char *bytes, size_t size, struct term *out);
bool term_of_register(struct evaluator *self, const char *name, struct term *out);
bool term_of_name(struct evaluator *self, const char *name, const char *file, struct term *out);
/* False for what names nothing, or several things; `what` is "variable" or "type". */
bool term_of_meaning(struct evaluator *self, const struct meaning *meaning, const char *name,
                     const char *what, struct term *out);
bool term_at_entry(struct evaluator *self, struct term *argument);
/* As strtod, whatever the locale. */
double decimal_read(const char *text, char **end);

/* arithmetic.c: each leaves its result in its first term, as do all that follow. */
bool term_unary(struct evaluator *self, const char *sign, struct term *term);
bool term_binary(struct evaluator *self, const char *sign, struct term *left, struct term *right);
bool term_choose(struct evaluator *self, struct term *condition, struct term *if_true,
                 struct term *if_false);

/* access.c */
bool term_dereference(struct evaluator *self, struct term *term);
bool term_take_address(struct evaluator *self, struct term *term);
bool term_member(struct evaluator *self, struct term *term, bool is_arrow, const char *name,
                 struct span name_span);
bool term_index(struct evaluator *self, struct term *term, struct term *index);
bool term_repeat(struct evaluator *self, struct term *first, struct term *count);
bool term_size(struct evaluator *self, struct term *term);
/* What a pointer points to, with its definition sought. */
struct field *term_target(struct evaluator *self, const struct term *pointer);

/* contained.c */
bool term_index_container(struct evaluator *self, struct term *container, struct term *key);
/* size(), front(), get() and a few more, which need no code to be run. */
bool term_call(struct evaluator *self, struct term *term, const char *method,
               struct span name_span);
/* Whether `==` compares these two by their text. */
bool terms_are_texts(struct evaluator *self, struct term *left, struct term *right);
bool terms_have_same_text(struct evaluator *self, struct term *left, struct term *right);

/* cast.c. Unless `adjusts`, a pointer to a class keeps its address. */
bool term_cast(struct evaluator *self, struct term *term, struct field *type, bool adjusts);
