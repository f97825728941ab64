#include "analysis/signature/hash.h"

#include "base/output.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    NAMELESS_FRAMES = 16, /* the first dozen may be abort machinery that cannot be recognised */
    RARE = 16, /* a function this many times rarer than the commonest is outside the cycle */
};

/* C's, or a Rust crate's. */
static bool is_main(const char *name)
{
    const char *scope_end = strchr(name, ':');
    return strcmp(name, "main") == 0 || (scope_end && strcmp(scope_end, "::main") == 0);
}

void trail_add(struct trail *trail, const char *name, bool nameless)
{
    /* main says nothing, and is gone if it makes a tail call. */
    if (name && is_main(name))
        trail->ended = true;
    if (!name || (trail->ended && trail->count))
        return;
    size_t i = 0;
    while (i < trail->count && strcmp(trail->functions[i].name, name) != 0)
        i++;
    if (i == TRAIL_FUNCTION_LIMIT)
        return;
    if (i == trail->count)
        trail->functions[trail->count++] =
            (struct trail_function){name, nameless, .first = trail->appearances};
    trail->functions[i].count++;
    trail->functions[i].last = trail->appearances++;
}

void trail_add_script(struct trail *trail, const char *file, const char *function)
{
    size_t count = trail->count;
    if (file && function)
        trail_add(trail, arena_printf(trail->arena, "%s:%s", text_file_name(file), function),
                  false);
    if (trail->count > count)
        trail->functions[count].is_script = true;
}

static void list_add(name_list *list, struct arena *arena, const char *name)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i], name) == 0)
            return;
    (void)ARRAY_PUSH(arena, list, name);
}

/* Which function ran out of stack is chance; the cycle is the bug. */
static void choose_cycle(const struct trail *trail, name_list *list)
{
    size_t most = 0;
    for (size_t i = 0; i < trail->count; i++)
        most = MAX(most, trail->functions[i].count);
    for (size_t i = 0; i < trail->count; i++)
        if (trail->functions[i].count > 2 && trail->functions[i].count * RARE >= most)
            list_add(list, trail->arena, trail->functions[i].name);
}

/* The newest few, and the rest of any cycle that they reach into. */
static void choose_newest(const struct trail *trail, size_t wanted, name_list *list)
{
    size_t weight = 0, reach = 0;
    for (size_t i = 0; i < trail->count; i++) {
        const struct trail_function *function = &trail->functions[i];
        if (weight >= wanted * NAMELESS_FRAMES && function->first > reach)
            break;
        weight += function->nameless ? TRAIL_CHOSEN : NAMELESS_FRAMES;
        reach = MAX(reach, function->last);
        list_add(list, trail->arena, function->name);
    }
}

void trail_choose(const struct trail *trail, enum cause cause, size_t wanted, name_list *names)
{
    if (cause == CAUSE_STACK_OVERFLOW)
        choose_cycle(trail, names);
    /* After stack corruption, the callers may have been overwritten. */
    if (cause != CAUSE_STACK_OVERFLOW || !names->count)
        choose_newest(trail, cause == CAUSE_STACK_CORRUPTION || trail->is_scanned ? 1 : wanted,
                      names);
    if (cause == CAUSE_STACK_OVERFLOW)
        return;
    /* However deep in an extension it ended, the script that called tells one bug from another. */
    for (size_t i = 0, taken = 0; i < trail->count && taken < wanted; i++)
        if (trail->functions[i].is_script) {
            list_add(names, trail->arena, trail->functions[i].name);
            taken++;
        }
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void signature_hash_bytes(const void *bytes, size_t size, char out[SIGNATURE_SIZE])
{
    snprintf(out, SIGNATURE_SIZE, "%016" PRIx64, (uint64_t)XXH64(bytes, size, 0));
}

void signature_hash(struct signature *signature, size_t ordered, struct arena *arena)
{
    size_t count = signature->frame_count;
    const char **sorted = arena_alloc(arena, count + 1, sizeof *sorted);
    if (!sorted)
        return;
    for (size_t i = 0; i < count; i++)
        sorted[i] = signature->frames[i];
    if (count > ordered)
        qsort(sorted + ordered, count - ordered, sizeof *sorted, compare_names);
    struct output text = output_to_string(arena);
    output_printf(&text, "%u\n%s\n%s\n", signature->version, signature->kind,
                  signature->variety ? signature->variety : "");
    for (size_t i = 0; i < count; i++)
        output_printf(&text, "%s\n", sorted[i]);
    if (!text.failure && text.bytes)
        signature_hash_bytes(text.bytes, text.size, signature->hash);
}
