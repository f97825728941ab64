#include "runtime/python/object.h"

#include "base/cursor.h"
#include "base/output.h"

enum { NAME_LIMIT = 4096, CLASS_NAME_LIMIT = 200, BASE_LIMIT = 64, CLASS_IS_READY = 1 << 12 };
#define CLASS_IS_METACLASS (UINT64_C(1) << 31)

static enum class_kind kind_by_flags(uint64_t flags)
{
    enum { FIRST_SUBCLASS_BIT = 24 };
    static const enum class_kind kinds[] = {KIND_INT, KIND_LIST, KIND_TUPLE,     KIND_BYTES,
                                            KIND_STR, KIND_DICT, KIND_EXCEPTION, KIND_CLASS};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (flags >> (FIRST_SUBCLASS_BIT + i) & 1)
            return kinds[i];
    return KIND_OTHER;
}

static enum class_kind kind_by_name(const char *name)
{
    static const struct {
        const char *name;
        enum class_kind kind;
    } kinds[] = {{"NoneType", KIND_NONE},       {"bool", KIND_BOOL},
                 {"float", KIND_FLOAT},         {"set", KIND_SET},
                 {"frozenset", KIND_SET},       {"cell", KIND_CELL},
                 {"bytearray", KIND_BYTEARRAY}, {"module", KIND_MODULE},
                 {"function", KIND_FUNCTION},   {"builtin_function_or_method", KIND_FUNCTION}};
    for (size_t i = 0; name && i < COUNT_OF(kinds); i++)
        if (strcmp(name, kinds[i].name) == 0)
            return kinds[i].kind;
    return KIND_OTHER;
}

static bool is_class_of_entry(struct cpython *python, uint64_t class, uint64_t dict,
                              const char *key)
{
    uint64_t value = dict_walk_find(python, dict_walk_start(python, dict), key);
    return cpython_word(python, value, OBJECT_TYPE) == class;
}

/* A built-in class has its name in the interpreter's read-only data, which no core holds. Without
 * the file, most can still be found among the builtins. */
static const char *builtin_name(struct cpython *python, uint64_t class)
{
    uint64_t interpreter = cpython_word(python, python->runtime, RUNTIME_INTERPRETERS);
    uint64_t builtins = cpython_word(python, interpreter, INTERPRETER_BUILTINS), key, value;
    struct dict_walk walk = dict_walk_start(python, builtins);
    while (dict_walk_next(python, &walk, &key, &value))
        if (value == class)
            return name_in(python, key);
    if (is_class_of_entry(python, class, builtins, "None"))
        return "NoneType";
    uint64_t modules = cpython_word(python, interpreter, INTERPRETER_MODULES);
    return is_class_of_entry(python, class, modules, "builtins") ? "module" : NULL;
}

static void identify(struct cpython *python, struct python_class *class, unsigned depth);

static const struct python_class *find_class(struct cpython *python, uint64_t address,
                                             unsigned depth)
{
    struct python_class *class = map_get(&python->classes, address);
    if (class)
        return class;
    uint64_t flags = cpython_word(python, address, TYPE_FLAGS);
    uint64_t metaclass = cpython_word(python, address, OBJECT_TYPE);
    if (!(flags & CLASS_IS_READY) ||
        !(cpython_word(python, metaclass, TYPE_FLAGS) & CLASS_IS_METACLASS) ||
        !(class = ARENA_NEW(python->arena, struct python_class)) ||
        !map_put(&python->classes, python->arena, address, class))
        return NULL;
    *class = (struct python_class){address, flags, NULL, kind_by_flags(flags)};
    identify(python, class, depth);
    return class;
}

static void identify(struct cpython *python, struct python_class *class, unsigned depth)
{
    bool is_static = !(class->flags & CLASS_IS_ON_HEAP), is_whole = false;
    const char *name = memory_read_string(python->memory, python->arena,
                                          cpython_word(python, class->address, TYPE_NAME),
                                          CLASS_NAME_LIMIT, &is_whole);
    class->name = is_whole ? name : is_static ? builtin_name(python, class->address) : NULL;
    enum class_kind named = is_static ? kind_by_name(class->name) : KIND_OTHER;
    if (named)
        class->kind = named;
    const struct python_class *base =
        !class->kind && depth < BASE_LIMIT
            ? find_class(python, cpython_word(python, class->address, TYPE_BASE), depth + 1)
            : NULL;
    if (base)
        class->kind = base->kind;
}

const struct python_class *class_at(struct cpython *python, uint64_t address)
{
    return find_class(python, address, 0);
}

/* An object that has been freed still names its class. Its reference count is then 0, or the
 * allocator's link to another block. Only 3.14 uses the top 16 bits, for flags. */
static bool is_alive(const struct cpython *python, uint64_t object)
{
    enum { SHARED_FLAG_BITS = 2 };
    if (cpython_has(python, OBJECT_OWN_REFERENCES))
        return cpython_number(python, object, OBJECT_OWN_REFERENCES, 4) ||
               cpython_word(python, object, OBJECT_SHARED_REFERENCES) >> SHARED_FLAG_BITS;
    uint64_t references = cpython_word_at(python, object);
    return references && (uint16_t)(references >> 32) <= 1;
}

const struct python_class *class_of(struct cpython *python, uint64_t object)
{
    if (!object || object % CPYTHON_WORD || !is_alive(python, object))
        return NULL;
    return class_at(python, cpython_word(python, object, OBJECT_TYPE));
}

bool object_is(struct cpython *python, uint64_t object, enum class_kind kind)
{
    const struct python_class *class = class_of(python, object);
    return class && class->kind == kind;
}

struct characters {
    uint64_t address, length;
    size_t size; /* of each */
    bool needs_encoding;
};

static bool find_characters(struct cpython *python, uint64_t object, struct characters *out)
{
    enum { SIZE_MASK = 7, IS_COMPACT = 1 << 3, IS_ASCII = 1 << 4 };
    const struct python_class *class = class_of(python, object);
    *out = (struct characters){.size = 1};
    if (class && (class->kind == KIND_BYTES || class->kind == KIND_BYTEARRAY)) {
        out->address = class->kind == KIND_BYTES ? object + python->at[BYTES_DATA]
                                                 : cpython_word(python, object, BYTEARRAY_DATA);
        return cpython_read(python, object, OBJECT_COUNT, CPYTHON_WORD, &out->length);
    }
    if (!class || class->kind != KIND_STR)
        return false;
    uint64_t state =
        cpython_number(python, object, STRING_STATE, 4) >> python->at[STRING_KIND_SHIFT];
    out->size = state & SIZE_MASK;
    out->needs_encoding = !(state & IS_ASCII);
    if (state & IS_COMPACT)
        out->address =
            object + python->at[state & IS_ASCII ? STRING_ASCII_DATA : STRING_COMPACT_DATA];
    else
        out->address = cpython_word(python, object, STRING_COMPACT_DATA);
    return (out->size == 1 || (out->needs_encoding && (out->size == 2 || out->size == 4))) &&
           cpython_read(python, object, STRING_LENGTH, CPYTHON_WORD, &out->length);
}

/* Python has U+DC80 to U+DCFF stand for the bytes of a path that are no UTF-8. */
static void put_character(struct output *out, uint32_t code)
{
    enum { REPLACEMENT = 0xfffd };
    if (code < 0x80 || (code >= 0xdc80 && code <= 0xdcff)) {
        output_char(out, (char)code);
        return;
    }
    if (code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
        code = REPLACEMENT;
    int more = 1 + (code >= 0x800) + (code >= 0x10000);
    output_char(out, (char)(0xff80 >> more | code >> 6 * more));
    while (more--)
        output_char(out, (char)(0x80 | (code >> 6 * more & 0x3f)));
}

struct python_text text_of(struct cpython *python, uint64_t object, size_t limit,
                           struct arena *arena)
{
    enum { MOST_CHARACTERS = 1 << 24 };
    struct characters characters;
    if (!find_characters(python, object, &characters) || characters.length >> 48)
        return (struct python_text){0};
    size_t wanted = MIN(characters.length, MIN(limit, MOST_CHARACTERS)), size = characters.size;
    char *bytes = arena_alloc(arena, wanted + 1, size);
    size_t count =
        bytes ? memory_read_some(python->memory, characters.address, bytes, wanted * size) / size
              : 0;
    if (!bytes || (wanted && !count))
        return (struct python_text){0};
    struct python_text text = {bytes, count, characters.length, count < characters.length};
    if (characters.needs_encoding) {
        struct output out = output_to_string(arena);
        for (size_t i = 0; i < count; i++)
            put_character(&out, bytes_load(bytes + i * size, size, false));
        text.size = out.size;
        text.bytes = output_string(&out);
    }
    return text;
}

const char *name_in(struct cpython *python, uint64_t object)
{
    char *name = map_get(&python->names, object);
    if (name || !object_is(python, object, KIND_STR))
        return name;
    uint64_t length = cpython_word(python, object, STRING_LENGTH);
    if (length > NAME_LIMIT || !cpython_spend(python, 4 * length))
        return NULL;
    struct python_text text = text_of(python, object, length, python->arena);
    name = text.is_cut ? NULL : text.bytes;
    return name && map_put(&python->names, python->arena, object, name) ? name : NULL;
}
