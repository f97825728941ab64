/* Going through dicts. Instances of one class share their keys, and have only the values each. */
#include "runtime/python/object.h"

#include <string.h>

enum { GENERAL_ENTRY = 3 * CPYTHON_WORD, STRING_ENTRY = 2 * CPYTHON_WORD, KEYS_ARE_GENERAL = 0 };

static const struct dict_walk BROKEN_WALK = {.is_cut = true};

/* The hash table comes before the entries, in numbers that are as narrow as they can be. */
static bool read_index_size(struct cpython *python, uint64_t keys, uint64_t *out)
{
    uint64_t number;
    if (cpython_read(python, keys, KEYS_SIZE, CPYTHON_WORD, &number)) {
        *out = number * (number <= UINT8_MAX ? 1 : number <= UINT16_MAX ? 2 : 4);
        return number <= UINT32_MAX;
    }
    if (!cpython_read(python, keys, KEYS_LOG2_INDEX_BYTES, 1, &number) || number > 34)
        return false;
    *out = UINT64_C(1) << number;
    return true;
}

static struct dict_walk walk_of(struct cpython *python, uint64_t keys, uint64_t values)
{
    struct dict_walk walk = {0};
    uint64_t index_size;
    if (!read_index_size(python, keys, &index_size) ||
        !cpython_read(python, keys, KEYS_ENTRY_COUNT, CPYTHON_WORD, &walk.count) ||
        walk.count > index_size)
        return BROKEN_WALK;
    bool has_hashes = cpython_number(python, keys, KEYS_KIND, 1) == KEYS_ARE_GENERAL;
    walk.entry_size = has_hashes ? GENERAL_ENTRY : STRING_ENTRY;
    walk.first_key = keys + python->at[KEYS_INDEXES] + index_size + (has_hashes ? CPYTHON_WORD : 0);
    walk.values = values ? values + python->at[VALUES_ITEMS] : 0;
    uint64_t capacity;
    if (cpython_read(python, values, VALUES_CAPACITY, 1, &capacity))
        walk.count = MIN(walk.count, capacity);
    return walk;
}

struct dict_walk dict_walk_start(struct cpython *python, uint64_t dict)
{
    uint64_t values;
    if (!object_is(python, dict, KIND_DICT) ||
        !cpython_read(python, dict, DICT_VALUES, CPYTHON_WORD, &values))
        return BROKEN_WALK;
    return walk_of(python, cpython_word(python, dict, DICT_KEYS), values);
}

/* Since 3.11 an instance gets a dict only when one is asked for. 3.12 has one word for both, which
 * is odd while it points to the values, less 1. */
static struct dict_walk walk_of_managed(struct cpython *python, uint64_t object,
                                        const struct python_class *class)
{
    uint64_t dict, values = 0;
    if (!memory_read_word(python->memory, object - python->at[MANAGED_DICT], &dict))
        return BROKEN_WALK;
    if (dict & 1) {
        values = dict + 1;
    } else if (dict) {
        return dict_walk_start(python, dict);
    } else if (cpython_has(python, MANAGED_VALUES)) {
        if (!memory_read_word(python->memory, object - python->at[MANAGED_VALUES], &values))
            return BROKEN_WALK;
    } else if (cpython_has(python, FLAG_INLINE_VALUES) &&
               class->flags & python->at[FLAG_INLINE_VALUES]) {
        values = object + cpython_word(python, class->address, TYPE_SIZE);
        if (!cpython_number(python, values, VALUES_ARE_VALID, 1))
            return BROKEN_WALK;
    }
    return values ? walk_of(python, cpython_word(python, class->address, TYPE_SHARED_KEYS), values)
                  : (struct dict_walk){0};
}

struct dict_walk dict_walk_of_instance(struct cpython *python, uint64_t object)
{
    const struct python_class *class = class_of(python, object);
    if (!class)
        return BROKEN_WALK;
    if (cpython_has(python, FLAG_MANAGED_DICT) && class->flags & python->at[FLAG_MANAGED_DICT])
        return walk_of_managed(python, object, class);
    int64_t offset = (int64_t)cpython_word(python, class->address, TYPE_DICT_OFFSET);
    uint64_t dict = offset > 0 ? cpython_word_at(python, object + offset) : 0;
    return dict ? dict_walk_start(python, dict) : (struct dict_walk){0};
}

bool dict_walk_next(struct cpython *python, struct dict_walk *walk, uint64_t *key, uint64_t *value)
{
    while (walk->next < walk->count) {
        uint64_t index = walk->next++, entry = walk->first_key + index * walk->entry_size;
        uint64_t slot = walk->values ? walk->values + index * CPYTHON_WORD : entry + CPYTHON_WORD;
        if (!cpython_spend(python, 1) || !memory_read_word(python->memory, entry, key) ||
            !memory_read_word(python->memory, slot, value)) {
            *walk = BROKEN_WALK;
            return false;
        }
        if (*value)
            return true;
    }
    return false;
}

uint64_t dict_walk_find(struct cpython *python, struct dict_walk walk, const char *wanted)
{
    size_t length = strlen(wanted);
    for (uint64_t key, value; dict_walk_next(python, &walk, &key, &value);) {
        char text[32];
        if (length < sizeof text && cpython_word(python, key, STRING_LENGTH) == length &&
            memory_read(python->memory, key + python->at[STRING_ASCII_DATA], text, length) &&
            memcmp(text, wanted, length) == 0 && object_is(python, key, KIND_STR))
            return value;
    }
    return 0;
}
