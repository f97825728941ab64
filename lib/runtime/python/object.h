/* Python's objects: their classes, and the insides of strings, dicts and instances. */
#pragma once

#include "runtime/python/cpython.h"

/* The built-in class that a class is, or derives from. */
enum class_kind {
    KIND_OTHER,
    KIND_NONE,
    KIND_BOOL,
    KIND_INT,
    KIND_FLOAT,
    KIND_STR,
    KIND_BYTES,
    KIND_BYTEARRAY,
    KIND_TUPLE,
    KIND_LIST,
    KIND_DICT,
    KIND_SET,
    KIND_CELL,
    KIND_EXCEPTION,
    KIND_CLASS,
    KIND_MODULE,
    KIND_FUNCTION,
};

enum { CLASS_IS_ON_HEAP = 1 << 9 }; /* in its flags */

struct python_class {
    uint64_t address, flags;
    const char *name; /* NULL for one of a missing file's own */
    enum class_kind kind;
};

/* NULL unless the address is a class's. */
const struct python_class *class_at(struct cpython *python, uint64_t address);
/* NULL unless the address is a live object's. */
const struct python_class *class_of(struct cpython *python, uint64_t object);
bool object_is(struct cpython *python, uint64_t object, enum class_kind kind);

struct python_text {
    char *bytes; /* with a NUL after them; NULL if they cannot be read */
    size_t size;
    uint64_t length; /* of the whole, in characters */
    bool is_cut;
};

/* At most `limit` characters of a str, as UTF-8; or as many bytes of a bytes or bytearray. */
struct python_text text_of(struct cpython *python, uint64_t object, size_t limit,
                           struct arena *arena);
/* A whole str of a name's or a path's length; or NULL. */
const char *name_in(struct cpython *python, uint64_t object);

/* The entries of a dict, or of the keys and values that an instance has in place of one. */
struct dict_walk {
    uint64_t first_key, entry_size, values;
    uint64_t next, count;
    bool is_cut; /* it ended early */
};

struct dict_walk dict_walk_start(struct cpython *python, uint64_t dict);
/* An instance's attributes, but for those in slots. */
struct dict_walk dict_walk_of_instance(struct cpython *python, uint64_t object);
bool dict_walk_next(struct cpython *python, struct dict_walk *walk, uint64_t *key, uint64_t *value);
/* The value for a key that is a short ASCII str; or 0. */
uint64_t dict_walk_find(struct cpython *python, struct dict_walk walk, const char *wanted);

/* An int that is not negative and fits. */
bool integer_of(struct cpython *python, uint64_t object, uint64_t *out);
/* An int, a bool or a float as Python writes it; or NULL. */
const char *number_text(struct cpython *python, uint64_t object, struct arena *arena);
