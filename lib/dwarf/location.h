/* Locations and expressions, decoded once for a place. Private to this layer. */
#pragma once

#include "dwarf/evaluator.h"
#include "dwarf/unit.h"

struct variable_location {
    enum {
        LOCATION_ABSENT,   /* for the reason in `status` */
        LOCATION_CONSTANT, /* `bytes`, or else `offset` itself */
        LOCATION_COMPUTED,
        /* The common expressions, which need no evaluator. */
        LOCATION_ADDRESS,  /* at `offset` */
        LOCATION_CFA,      /* at `offset` from it */
        LOCATION_FRAME,    /* at `offset` from the frame base */
        LOCATION_RELATIVE, /* at `offset` from the register */
        LOCATION_REGISTER,
    } kind;
    enum value_status status;
    uint64_t dwarf_number;
    uint64_t offset;
    const uint8_t *bytes;
    size_t size;
    bool is_negative, is_string;     /* of a constant */
    struct number_type integer_type; /* only from location_of_reference */
    bool outlives_call;              /* see spared_registers.h */
    bool is_displaced;               /* of a frame base, as is the next; see fixed_frame.h */
    bool may_have_entry_value;       /* see variable_may_have_entry_value */
    bool knows_passing_register;     /* the memo of entry_value_of_argument, as is the next */
    uint16_t passing_register;
    uint64_t fixed_size; /* up to the CFA; 0 if it is not known */
    struct expression expression;
};

/* Where expressions are decoded for. */
struct location_context {
    struct debug_info *debug;
    struct debug_module *owner;
    const struct place *place; /* NULL for a global */
    const struct variable_location *frame_base;
};

struct location_context location_context_at(struct debug_info *debug, struct debug_module *owner,
                                            const struct place *place);

/* An expression, or the entry of a location list for the context's place. */
void location_decode(const struct location_context *context, Dwarf_Attribute *attribute,
                     struct variable_location *out);
/* A variable's location or constant. */
void location_decode_variable(const struct location_context *context, Dwarf_Die *die,
                              struct variable_location *out);

/* Whether it is the same in every call of a function. */
bool location_is_static(const struct variable_location *location);
/* That of a thread-local at `offset` in its module's block. False when out of memory. */
bool location_of_thread_local(struct debug_info *debug, struct module *module, uint64_t offset,
                              struct variable_location *out);

/* These two are memoised, and return NULL only when out of memory or without DWARF. */
const struct variable_location *location_of_attribute(const struct evaluation *evaluation,
                                                      Dwarf_Attribute *attribute);
const struct variable_location *location_of_reference(const struct evaluation *evaluation,
                                                      const struct operand *reference);

/* The operands of an expression. False when out of memory. */
bool location_resolve_operands(const struct location_context *context, Dwarf_Attribute *attribute,
                               struct expression *expression);
/* The number type of a base, enumeration or pointer type. */
bool location_number_type(const struct arch *arch, Dwarf_Die *type, struct number_type *out);

/* `base` may be NULL. */
enum value_status location_frame_base(const struct evaluation *evaluation,
                                      const struct variable_location *base, uint64_t *address);
/* The value of the integer variable that an operand refers to, extended to all of its bits. */
enum value_status location_read_integer(const struct evaluation *evaluation,
                                        const struct operand *reference, struct number *out);
enum value_status location_locate(const struct evaluation *evaluation,
                                  const struct variable_location *location, size_t size,
                                  struct arena *scratch, struct storage *out);

/* Where location lists are looked up for the context's place. In a call that is its last byte, as
 * the compiler sees it. */
uint64_t location_address(const struct location_context *context);
