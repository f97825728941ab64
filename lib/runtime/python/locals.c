#include "runtime/python/locals.h"

#include "base/text.h"
#include "runtime/python/object.h"

#include <string.h>

enum { LOCAL_LIMIT = 256 };
enum { CODE_HAS_SLOTS_ONLY = 1, CODE_TAKES_ARGS = 4, CODE_TAKES_KWARGS = 8 };
enum { SLOT_IS_CELL = 0x40, SLOT_IS_FREE = 0x80 };

struct lister {
    struct cpython *python;
    const struct python_call *call;
    struct python_locals found;
};

static void add(struct lister *lister, struct python_local local)
{
    if (!local.name || lister->found.list.count == LOCAL_LIMIT)
        lister->found.is_cut = true;
    else
        (void)ARRAY_PUSH(lister->python->arena, &lister->found.list, local);
}

/* The tuple of names in this field of the code. */
static size_t count_names(struct lister *lister, enum layout_field field)
{
    uint64_t names = cpython_word(lister->python, lister->call->code->address, field);
    bool is_readable = object_is(lister->python, names, KIND_TUPLE);
    uint64_t count = is_readable ? cpython_word(lister->python, names, OBJECT_COUNT) : 0;
    lister->found.is_cut |= !is_readable || count > UINT16_MAX;
    return count > UINT16_MAX ? 0 : count;
}

static const char *name_at(struct lister *lister, enum layout_field field, size_t index)
{
    struct cpython *python = lister->python;
    uint64_t names = cpython_word(python, lister->call->code->address, field);
    return name_in(python, cpython_word(python, names + index * CPYTHON_WORD, TUPLE_ITEMS));
}

/* An inlined comprehension may lend a cell's slot to a plain value. Without the interpreter's file
 * the class of cells has no name, but nothing else built in is so small and may be there. */
static bool is_cell(struct cpython *python, uint64_t object)
{
    const struct python_class *class = class_of(python, object);
    return class && (class->kind == KIND_CELL ||
                     (!class->name && cpython_word(python, class->address, TYPE_SIZE) ==
                                          (uint64_t)python->at[CELL_CONTENTS] + CPYTHON_WORD));
}

/* False if the variable is not bound. */
static bool read_slot(struct lister *lister, size_t slot, bool may_be_cell, uint64_t *object)
{
    struct cpython *python = lister->python;
    bool is_read =
        cpython_spend(python, 1) && cpython_read(python, lister->call->frame + slot * CPYTHON_WORD,
                                                 FRAME_SLOTS, CPYTHON_WORD, object);
    /* In 3.14 the lowest bit marks a reference that is not counted. */
    *object = is_read ? *object & ~UINT64_C(1) : 0;
    if (may_be_cell && is_cell(python, *object) &&
        !(is_read = cpython_read(python, *object, CELL_CONTENTS, CPYTHON_WORD, object)))
        *object = 0;
    return *object || !is_read;
}

static size_t count_arguments(const struct lister *lister)
{
    uint64_t code = lister->call->code->address;
    uint64_t flags = cpython_number(lister->python, code, CODE_FLAGS, 4);
    return cpython_number(lister->python, code, CODE_ARGUMENT_COUNT, 4) +
           cpython_number(lister->python, code, CODE_KEYWORD_COUNT, 4) +
           !!(flags & CODE_TAKES_ARGS) + !!(flags & CODE_TAKES_KWARGS);
}

static void add_slots(struct lister *lister)
{
    struct cpython *python = lister->python;
    uint64_t kinds = cpython_word(python, lister->call->code->address, CODE_SLOT_KINDS);
    size_t count = count_names(lister, CODE_SLOT_NAMES), arguments = count_arguments(lister);
    for (size_t i = 0; i < count && !lister->found.is_cut; i++) {
        uint64_t kind = cpython_number(python, kinds + i, BYTES_DATA, 1), object;
        if (read_slot(lister, i, kind & (SLOT_IS_CELL | SLOT_IS_FREE), &object))
            add(lister,
                (struct python_local){name_at(lister, CODE_SLOT_NAMES, i), object, i < arguments});
    }
}

/* In 3.10 the cells follow the plain variables. An argument that is a cell has moved to its cell,
 * and left its own slot empty. */
static void add_slots_then_cells(struct lister *lister)
{
    size_t plain = count_names(lister, CODE_SLOT_NAMES), arguments = count_arguments(lister);
    size_t cells = count_names(lister, CODE_CELL_NAMES),
           free = count_names(lister, CODE_FREE_NAMES);
    uint64_t object;
    const char *cell_names[LOCAL_LIMIT];
    if (cells > LOCAL_LIMIT) {
        lister->found.is_cut = true;
        return;
    }
    for (size_t k = 0; k < cells; k++)
        lister->found.is_cut |= !(cell_names[k] = name_at(lister, CODE_CELL_NAMES, k));
    for (size_t i = 0; i < plain && !lister->found.is_cut; i++) {
        const char *name = name_at(lister, CODE_SLOT_NAMES, i);
        size_t slot = i;
        for (size_t k = 0; name && i < arguments && k < cells; k++)
            if (cell_names[k] && strcmp(name, cell_names[k]) == 0) {
                slot = plain + k;
                cell_names[k] = NULL;
            }
        if (read_slot(lister, slot, slot != i, &object))
            add(lister, (struct python_local){name, object, i < arguments});
    }
    for (size_t k = 0; k < cells + free && !lister->found.is_cut; k++)
        if ((k >= cells || cell_names[k]) && read_slot(lister, plain + k, true, &object))
            add(lister, (struct python_local){
                            k < cells ? cell_names[k] : name_at(lister, CODE_FREE_NAMES, k - cells),
                            object, false});
}

static void add_namespace(struct lister *lister)
{
    struct cpython *python = lister->python;
    uint64_t names = cpython_word(python, lister->call->frame, FRAME_NAMESPACE);
    struct dict_walk walk = dict_walk_start(python, names);
    for (uint64_t key, value;
         !lister->found.is_cut && dict_walk_next(python, &walk, &key, &value);) {
        const struct python_class *class = class_of(python, value);
        if (class && (class->kind == KIND_CLASS || class->kind == KIND_MODULE ||
                      class->kind == KIND_FUNCTION))
            continue;
        const char *name = name_in(python, key);
        if (name && !(text_starts_with(name, "__") && text_ends_with(name, "__")))
            add(lister, (struct python_local){name, value, false});
    }
}

struct python_locals python_locals_read(struct cpython *python, const struct python_call *call)
{
    struct lister lister = {.python = python, .call = call};
    if (cpython_has(python, CODE_SLOT_KINDS))
        add_slots(&lister);
    else
        add_slots_then_cells(&lister);
    if (!(cpython_number(python, call->code->address, CODE_FLAGS, 4) & CODE_HAS_SLOTS_ONLY))
        add_namespace(&lister);
    return lister.found;
}
