/* Variables as people read them: trees of formatted values. A value is right or it is absent. */
#pragma once

#include "object/object.h"

enum value_shape {
    SHAPE_SCALAR,
    SHAPE_CHARACTER, /* `value` is the number, `text` the glyph if it has one */
    SHAPE_STRING,    /* `text`, and `value` too if it is a pointer */
    SHAPE_POINTER,   /* `children` are the members of what it points to, if it was followed */
    SHAPE_STRUCT,    /* for a Rust enum `value` names the variant */
    SHAPE_SEQUENCE,  /* `children` are named "[0]", "[1]", ... */
    SHAPE_MAP,       /* `children` are named likewise, and each has the children key and value */
};

/* How a script writes what its shape alone does not tell. */
enum value_spelling { SPELL_PLAIN, SPELL_TUPLE, SPELL_SET, SPELL_BYTES };

struct value {
    const struct label *label;
    const char *name;             /* an index such as "[3]", only where the label has none */
    const char *value;            /* NULL if there is none */
    const char *text;             /* untrusted bytes, which may include NULs; or NULL */
    const char *symbol;           /* the function or global that a pointer points to: "table+8" */
    const char *dynamic_type;     /* of the target or referent, if it is not the declared one */
    const struct value *at_entry; /* what an argument that is now lost was at the call; or NULL */
    struct value *children;
    uint32_t child_count;
    uint32_t text_size;
    uint64_t length; /* a container's number of elements, shown or not */
    enum value_status status : 8;
    enum value_shape shape : 8;
    enum value_spelling spelling : 8;
    uint8_t number_size; /* the length of `value` if that is a number, which needs no escaping */
    bool has_length;
    bool is_boxed;    /* `dynamic_type` is that of the value itself, as in an interface of Go's */
    bool truncated;   /* a limit cut `children` or `text` */
    bool bad_pointer; /* not null, and nothing is mapped there */
    bool freed;       /* it points or refers into a freed block */
    bool redacted;    /* its `text` or its bytes have been left out on purpose */
};

static inline const char *value_name(const struct value *value)
{
    return value->label->name ? value->label->name : value->name;
}

struct value_limits {
    uint32_t depth, elements, string_length;
};

#define VALUE_DEFAULT_LIMITS ((struct value_limits){8, 200, 256})

/* Holds the types met so far. Lives in the debug info's arena; NULL when out of memory. */
struct value_reader *value_reader_create(struct debug_info *debug);

enum heap_state { OUTSIDE_HEAP, IN_HEAP, IN_FREED_BLOCK }; /* the first holds for the whole page */

struct heap_oracle {
    enum heap_state (*ask)(void *context, uint64_t address);
    void *context;
};

/* Has pointers into freed blocks marked. */
void value_reader_set_heap(struct value_reader *reader, struct heap_oracle oracle);

/* Reads a variable into a tree in `scratch`; false only when out of memory. A variable has the
 * same label every time. `activation` may be NULL for a global. */
bool value_read(struct value_reader *reader, const struct variable *variable,
                const struct activation *activation, const struct value_limits *limits,
                struct arena *scratch, struct value *out);

/* Programs pass one pointer down through frame after frame. Two variables with equal `target`s have
 * the same value but for its label, so a writer need read only the first. */
struct value_identity {
    const struct label *label;
    struct {
        uint64_t type, address, epoch;
    } target;
};

/* False unless the variable is a readable pointer or reference to a struct. */
bool value_identify(struct value_reader *reader, const struct variable *variable,
                    const struct activation *activation, struct arena *scratch,
                    struct value_identity *out);

/* The same as value_read for any object, which gets the label of its declaration. */
bool value_read_object(struct value_reader *reader, const struct scope *scope,
                       const struct object *object, const struct value_limits *limits,
                       struct value *out);

/* The reader's types, for computing with objects. */
struct types *value_reader_types(struct value_reader *reader);

/* The type of a std::string or std::wstring as its library's ABI fixes it, for code that has no
 * debug information. `prefix` is "std::", "std::__cxx11::" or "std::__1::". NULL for any other. */
struct type *value_string_type(struct types *types, const char *prefix, uint64_t unit_size);
