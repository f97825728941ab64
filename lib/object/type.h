/* Types compiled from DIEs, so that showing a value calls libdw no more.
 *
 * Everything is worked out on first use and lives in the debug info's arena. A type has lost its
 * typedefs and qualifiers; the field that refers to it keeps them for its label.
 */
#pragma once

#include "base/array.h"
#include "base/map.h"
#include "dwarf/language.h"
#include "dwarf/variable.h"
#include "object/label.h"

#include <string.h>

enum float_format {
    FLOAT_BINARY16,
    FLOAT_BRAIN16,
    FLOAT_BINARY32,
    FLOAT_BINARY64,
    FLOAT_X87,
    FLOAT_BINARY128,
    FLOAT_TWO_DOUBLES, /* or binary128: DWARF does not say which long double a ppc64le has */
};

enum { INTEGER_MAX_SIZE = 16 };

static inline uint64_t low_bits(unsigned count)
{
    return count >= 64 ? UINT64_MAX : ((uint64_t)1 << count) - 1;
}

struct type;
struct types;

/* How the standard libraries' containers are told from plain structs. The layer that knows how to
 * show them supplies this. */
struct library_types {
    /* Sets `container` and `is_collection`, and loads the fields. */
    void (*recognise)(struct types *types, struct type *type);
    /* Completes a type that the program only declares, if its library's ABI fixes its layout. */
    bool (*adopt_declared)(struct types *types, struct type *type);
};

struct types {
    struct debug_info *debug;
    struct arena *arena;
    const struct library_types *library;
    struct map by_die, names, own_names, qualified_names, structors, vtables, trait_vtables;
    struct map go_units;             /* of go_type.c */
    struct map builtins;             /* for the layer that evaluates expressions */
    ARRAY(struct field *) variables; /* by id */
    uint32_t label_count;
    uint64_t revisions;   /* how often a type was sought anew, after which it may show more */
    uint64_t settlements; /* how often a type's size was taken from a frame */
    unsigned nesting;     /* of compilations under way */
    /* See types_turn_to. */
    struct module *module;
    Dwarf_Die user;
};

/* Says whose types are about to be compiled. Declared structs are sought in `module`, and a type in
 * a partial unit, which names no language, is in the language of the DIE that uses it. */
static inline void types_turn_to(struct types *types, struct module *module, Dwarf_Die user)
{
    module_turn_to(module, PART_DWARF);
    types->module = module;
    types->user = user;
}

enum type_kind {
    TYPE_UNSUPPORTED,
    TYPE_VOID,
    TYPE_UNIT, /* Rust's () */
    TYPE_INTEGER,
    TYPE_BOOLEAN,
    TYPE_CHARACTER,
    TYPE_FLOAT,
    TYPE_COMPLEX,
    TYPE_ENUM,
    TYPE_POINTER,
    TYPE_REFERENCE, /* Rust's Box too */
    TYPE_MEMBER_POINTER,
    TYPE_FUNCTION,
    TYPE_ARRAY,
    TYPE_STRUCT,
    TYPE_DECLARED, /* a struct whose definition has not been found */
};

/* The way to a virtual base: go `offset` bytes on, evaluate `location` there, then take `next`. */
struct virtual_path {
    uint64_t offset;
    Dwarf_Attribute location;
    const struct type *base;
    const struct virtual_path *next;
};

/* A typed place in something: a member, an element, a pointer's target or a variable. */
struct field {
    struct label label;
    struct type *type; /* NULL until field_type */
    uint64_t offset;
    uint16_t bit_size;  /* 0 unless a bit-field */
    uint8_t bit_offset; /* within the byte at `offset`, counted in the target's bit order */
    bool labelled;
    bool misplaced;    /* its offset is not a constant */
    uint8_t dimension; /* for a row of an array: how many of the DIE's dimensions to drop */
    uint8_t alignment; /* as declared, up to 255; 0 if not known */
    const struct virtual_path *virtual_path;
    const char *name;   /* as declared, where the label's may be qualified */
    const char *owner;  /* the plain name of the class that declares it */
    Dwarf_Die type_die; /* all zeros for void */
};

struct enumerator {
    uint64_t value;
    const char *name;
};

/* One alternative of a Rust enum or std::variant. */
struct variant {
    const char *name; /* or NULL */
    uint64_t tag;
    bool is_default;
    struct field payload; /* a struct */
};

/* How an argument gets to a function when the registers have run out. */
enum passing {
    PASSING_NOT_KNOWN_YET,
    PASSED_SOMEHOW,
    PASSED_AS_COPY,
    PASSED_BY_ADDRESS,
    PASSED_AS_SLOT_SHOWS
};

struct type {
    enum type_kind kind;
    enum float_format format;
    uint64_t size;
    bool big_endian;
    bool is_signed;
    bool is_byte;         /* unsigned char and the like: as likely data as text */
    bool is_flag_set;     /* an enum whose values are combined */
    bool has_count;       /* an array that is not flexible */
    bool variable_length; /* an array whose count or size is only known in an activation */
    bool is_vector;       /* an array for SIMD */
    bool is_never_text;   /* such an array, or Rust's [char; N], which a NUL does not end */
    bool may_be_item;     /* a Rust function pointer, unless it is a function item of no size */
    bool has_fields, has_container;
    bool is_cut;          /* it has more fields than FIELD_LIMIT */
    bool may_have_vtable; /* it has one, or a base that is only declared; set with the fields */
    bool is_collection;   /* a container of elements or characters, not a wrapper of one value */
    uint8_t sought;       /* how hard the definition of a declared struct has been looked for */
    uint8_t passing;      /* an enum passing; see argument_correct */

    struct field *target; /* an array's element; for pointers see type_target */
    struct type *element; /* an array's */
    uint64_t count;
    Dwarf_Die subrange;

    const char *name;           /* of a struct, without its scopes; set with the fields */
    ARRAY(struct field) fields; /* see type_load_fields */
    ARRAY(struct enumerator) enumerators;
    ARRAY(struct variant) variants;
    struct field *tag;                 /* selects the variant; NULL if there is only one */
    const struct container *container; /* see type_container */
    Dwarf_Die die;
};

enum { TYPE_NESTING_LIMIT = 48, FIELD_LIMIT = 4096 };

/* None of these return NULL: what cannot be compiled is TYPE_UNSUPPORTED. */
struct type *type_of(struct types *types, Dwarf_Die *die);
struct type *field_compile(struct types *types, struct field *field);
/* What a pointer, reference or member pointer points to, with its type set; NULL without memory. */
struct field *type_target(struct types *types, struct type *pointer);

static inline struct type *field_type(struct types *types, struct field *field)
{
    return field->type ? field->type : field_compile(types, field);
}

/* A new field of the type that `die` has; NULL when out of memory. */
struct field *field_create(struct types *types, const char *name, const Dwarf_Die *type_die);
void field_make_label(struct types *types, struct field *field);

/* Makes `type` and `label` usable. */
static inline void field_prepare(struct types *types, struct field *field)
{
    if (!field->labelled)
        field_make_label(types, field);
}

/* Fills `fields` and `variants`. The members of base classes and of anonymous structs and unions
 * are among the fields. */
void type_load_fields(struct types *types, struct type *type);

/* Loads a struct's fields, and tells what container it is, if any. */
static inline const struct container *type_container(struct types *types, struct type *type)
{
    if (type->kind == TYPE_STRUCT && !type->has_container)
        types->library->recognise(types, type);
    return type->container;
}

/* Follows a path of members such as "_M_impl._M_start", or the first of several separated by "|".
 * Underscores at the end of a name are ignored, as libc++ has added them over the years. */
bool type_find(struct types *types, struct type *type, const char *paths, struct field *out);
/* The type DIE of a template's argument. */
bool type_argument(const struct type *type, unsigned index, Dwarf_Die *out);

/* The number of elements in a dimension. `activation` may be NULL. */
enum value_status subrange_count(struct debug_info *debug, Dwarf_Die *subrange,
                                 const struct activation *activation, uint64_t *count);
/* Gives a variable-length array its size, in a copy in `scratch`. */
enum value_status type_settle(struct types *types, struct type **type,
                              const struct activation *activation, struct arena *scratch);

/* The type as its language writes it, less the first `dimension` dimensions of an array. */
const char *type_name(struct types *types, Dwarf_Die *die, unsigned dimension);
/* A DIE's name without and with its scopes. They have the template arguments that clang's
 * -gsimple-template-names leaves out. The first is never NULL. */
const char *type_own_name(struct types *types, Dwarf_Die *die);
const char *type_qualified_name(struct types *types, Dwarf_Die *die);
/* As type_name, but with inline namespaces and default arguments. */
const char *type_full_name(struct types *types, Dwarf_Die *die, unsigned dimension);
/* "std::vector<int>" for "std::__1::vector<int, std::__1::allocator<int> >". */
const char *type_name_shorten(struct arena *arena, const char *name);

/* How much a type is worth: a report searches only small modules, but a user's question all. */
enum search_effort { SEARCH_FOR_POINTER = 1, SEARCH_FOR_OBJECT, SEARCH_ON_REQUEST };
enum { OPEN_UNIT_LIMIT = 32 }; /* of those in use, searched for an object in a large module */
bool type_search_is_affordable(struct types *types, struct module *module,
                               enum search_effort effort);
/* Turns a declared struct into its definition, if there is one to be had. Returns `type`. */
struct type *type_complete(struct types *types, struct type *type, enum search_effort effort);
/* Finds the one definition of a declared struct in another unit. */
bool type_find_definition(struct types *types, Dwarf_Die *declaration, enum search_effort effort,
                          Dwarf_Die *out);
/* The same for a C++ class, by way of its constructors and destructor. */
bool type_find_home(struct types *types, Dwarf_Die *declaration, enum search_effort effort,
                    Dwarf_Die *out);
bool type_same_name(struct types *types, Dwarf_Die *one, Dwarf_Die *other);
/* Whether two units' types of one name are the same type. */
bool type_same_definition(Dwarf_Die *one, Dwarf_Die *other);
/* The module whose DWARF holds a type. */
struct module *type_module(struct types *types, Dwarf_Die *die);
/* The class whose method starts at `address`, if its unit defines that class. */
bool type_of_method(struct types *types, uint64_t address, Dwarf_Die *out);
