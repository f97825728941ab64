/* The variables in scope at a place, and where their bytes are in an activation. */
#pragma once

#include "dwarf/activation.h"

enum value_status { VALUE_OK, VALUE_OPTIMIZED_OUT, VALUE_UNAVAILABLE, VALUE_UNSUPPORTED };

enum variable_role { ROLE_ARGUMENT, ROLE_LOCAL };

struct variable {
    const char *name;
    enum variable_role role;
    uint32_t id; /* counts up from 0, for tables indexed by variable */
    struct module *module;
    Dwarf_Die die;
    struct variable_location *location; /* private to this layer: decoded once for the place */
};

struct variable_list {
    const struct variable *items;
    size_t count;
    bool is_cut; /* there are more than the limit */
};

/* Arguments in order, then locals from the innermost scope out; but a local that shadows another
 * variable always comes before it. Memoised. */
struct variable_list place_variables(struct debug_info *debug, const struct place *place,
                                     size_t level);

/* Whether its location needs no activation: it is static, constant or optimised out. */
bool variable_is_invariant(const struct variable *variable);

/* The global or static variable whose storage starts at `address`, or NULL. */
const struct variable *variable_at_address(struct debug_info *debug, uint64_t address);
/* The same, but NULL if a variable of another name is known to share it, as equal constants may.
 * Without `anywhere`, only the units that are in use are searched. */
const struct variable *sole_variable_at_address(struct debug_info *debug, uint64_t address,
                                                bool anywhere);

/* A global or static variable of `module`. It lies where the module's code has it, which may be in
 * another module. NULL when out of memory. */
const struct variable *variable_of_die(struct debug_info *debug, struct module *module,
                                       Dwarf_Die *die);
/* A variable that only the symbol table places. `die` declares it, or is all zeros. */
const struct variable *variable_of_symbol(struct debug_info *debug, struct module *module,
                                          const struct symbol *symbol, Dwarf_Die *die);

/* The DIEs of a level's function, and then of its blocks from the outside in. */
size_t place_level_scopes(const struct place_level *level, Dwarf_Die **dies);

/* A pointer that the compiler removed, though it can still describe what it pointed to. */
struct implicit_pointer {
    uint64_t at;           /* the pointer's byte offset in the object */
    Dwarf_Die target;      /* for storage_of_implicit_pointer */
    int64_t target_offset; /* where it points inside the target */
};

/* The bytes of a variable: in memory, or put together from registers, pieces and constants. */
struct storage {
    bool in_memory;
    uint64_t address;
    const uint8_t *bytes; /* laid out as they would be in the target's memory */
    const uint8_t *known; /* a mask for each byte; NULL if every bit is known */
    size_t size;
    enum value_status unknown_status; /* why the other bits are not */
    const struct implicit_pointer *pointers;
    size_t pointer_count;
};

/* `size` is that of the variable's type. `activation` may be NULL for a global. */
enum value_status variable_locate(struct debug_info *debug, const struct variable *variable,
                                  const struct activation *activation, size_t size,
                                  struct arena *scratch, struct storage *out);

/* False if its entry value is surely not known, or is what its location gives anyway. */
bool variable_may_have_entry_value(const struct variable *variable);
/* What an argument was when its function was called, as far as the caller's call site tells. */
enum value_status variable_locate_at_entry(struct debug_info *debug,
                                           const struct variable *variable,
                                           const struct activation *activation, size_t size,
                                           struct arena *scratch, struct storage *out);

/* Whether LLVM says that the variable, found at `address`, lies among the caller's arguments. */
bool variable_is_in_argument_slot(const struct variable *variable,
                                  const struct activation *activation, uint64_t address);

/* The whole target of an implicit pointer, whose type has `size` bytes; 0 if it has no type. */
enum value_status storage_of_implicit_pointer(struct debug_info *debug,
                                              const struct implicit_pointer *pointer,
                                              const struct activation *activation, size_t size,
                                              struct arena *scratch, struct storage *out);

/* A property that may be a constant, an expression or a reference to a variable: an array's bound,
 * a virtual base's offset. `object_address` is what DW_OP_push_object_address gives; with
 * `push_object` it is on the stack from the start, as DW_AT_data_member_location expects. */
enum value_status attribute_evaluate(struct debug_info *debug, Dwarf_Attribute *attribute,
                                     const struct activation *activation, uint64_t object_address,
                                     bool push_object, uint64_t *value);
