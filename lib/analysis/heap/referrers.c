/* What still points into a block, and what that says of the block's type. */
#include "analysis/heap/pointers.h"
#include "process/evidence.h"
#include "process/location/regions.h"
#include "process/roles.h"
#include "target/window.h"

#include <elf.h>
#include <inttypes.h>

enum { REFERRER_LIMIT = 16, FRAMES_SEARCHED = 4096, BYTES_SEARCHED = 256 << 20 };

struct search {
    struct postmortem *postmortem;
    struct heap_finding *finding;
    struct window window;
    uint64_t bytes_left;
    struct field *type; /* the largest that a pointer to the block's start has */
    bool type_is_disputed;
};

static bool points_into(const struct search *self, uint64_t word)
{
    const struct heap_block *block = &self->finding->block;
    return (word & self->postmortem->arch->address_mask) - block->address < block->size;
}

static bool add(struct search *self, struct heap_referrer referrer)
{
    struct heap_finding *finding = self->finding;
    /* A function's static is both a local and a global. */
    for (size_t i = 0; referrer.address && i < finding->referrers.count; i++)
        if (finding->referrers.items[i].address == referrer.address)
            return true;
    return finding->referrers.count < REFERRER_LIMIT &&
           ARRAY_PUSH(&self->postmortem->arena, &finding->referrers, referrer);
}

static void consider_type(struct search *self, struct types *types, struct field *target)
{
    if (!target || target->type->kind != TYPE_STRUCT ||
        !block_fits_one(self->finding->block.size, target->type->size))
        return;
    field_prepare(types, target);
    uint64_t best = self->type ? self->type->type->size : 0;
    if (target->type->size > best) {
        self->type = target;
        self->type_is_disputed = false;
    } else if (self->type && target->type->size == best && target->type != self->type->type) {
        self->type_is_disputed |=
            !type_same_name(types, &target->type->die, &self->type->type->die);
    }
}

static bool add_variable(struct search *self, const struct held_word *word, const char *name)
{
    struct types *types = value_reader_types(self->postmortem->values);
    struct output path = output_to_string(&self->postmortem->arena);
    output_text(&path, name);
    if (word->variable) {
        struct typed_pointer pointer =
            pointer_at(types, variable_field(types, word->variable), word->offset, &path);
        if (word->value == self->finding->block.address && !pointer.starts_array)
            consider_type(self, types, pointer.target);
    } else if (word->offset) {
        output_printf(&path, "+%" PRIu64, word->offset);
    }
    return add(self, (struct heap_referrer){output_string(&path), word->address,
                                            word->level ? word->level->function : NULL,
                                            .tid = word->stack ? word->stack->thread->tid : 0});
}

static bool take_local(void *context, const struct held_word *word)
{
    return !points_into(context, word->value) || add_variable(context, word, word->variable->name);
}

/* Moves `*at` to the next word before `end` that points into the block. */
static bool seek(struct search *self, uint64_t *at, uint64_t end, uint64_t *word)
{
    size_t size = self->postmortem->arch->word_size;
    for (; *at < end && self->bytes_left >= size && window_word(&self->window, *at, word);
         *at += size) {
        self->bytes_left -= size;
        if (points_into(self, *word))
            return true;
    }
    return false;
}

static bool search_globals(struct search *self)
{
    struct postmortem *postmortem = self->postmortem;
    const struct core *core = postmortem->core;
    for (const struct segment *segment = core->segments.items;
         segment < core->segments.items + core->segments.count; segment++) {
        const struct module *module =
            segment->flags & PF_W ? module_set_find(postmortem->modules, segment->start) : NULL;
        if (!module || runtime_owns_module(postmortem, module))
            continue;
        uint64_t end = MIN(segment->start + segment->present, module->end);
        for (struct held_word word = {.address = segment->start};
             seek(self, &word.address, end, &word.value);
             word.address += postmortem->arch->word_size) {
            const struct symbol *symbol = global_identify(postmortem, &word);
            /* In a static program, malloc's own links are among the globals. */
            if (!symbol || (!word.variable && strcmp(symbol->name, "main_arena") == 0))
                continue;
            struct extent global = {.start = symbol->start, .name = symbol->name};
            location_name_global(postmortem, &global);
            if (!add_variable(self, &word, global.name))
                return false;
        }
    }
    return true;
}

static bool search_block(void *context, const struct heap_block *block)
{
    struct search *self = context;
    uint64_t word;
    if (block->is_free || block->is_bookkeeping || block->address == self->finding->block.address)
        return true;
    for (uint64_t at = block->address; seek(self, &at, block->address + block->size, &word);
         at += self->postmortem->arch->word_size)
        if (!add(self, (struct heap_referrer){.address = at, .block = block->address}))
            return false;
    return self->bytes_left >= sizeof word;
}

void referrers_find(struct postmortem *postmortem, const struct allocator *allocator,
                    struct heap_finding *finding)
{
    struct search self = {postmortem, finding,
                          window_over(&postmortem->core->memory, &postmortem->arena),
                          .bytes_left = BYTES_SEARCHED};
    struct heap_survey survey = {0};
    size_t frames = FRAMES_SEARCHED;
    bool is_complete = search_globals(&self);
    for (size_t i = 0; i < postmortem->stack_count && is_complete; i++)
        is_complete =
            locals_visit(postmortem, &postmortem->stacks[i], 0, &frames, take_local, &self);
    if (is_complete)
        allocator->walk(postmortem, search_block, &self, &survey);
    finding->has_more_referrers = !is_complete || self.bytes_left < sizeof(uint64_t) ||
                                  finding->referrers.count == REFERRER_LIMIT ||
                                  postmortem->core->slim_version;
    finding->type =
        finding->block.is_free ? NULL : evidence_class_at(postmortem, finding->block.address);
    if (!finding->type && self.type && !self.type_is_disputed)
        finding->type = type_name(value_reader_types(postmortem->values), &self.type->type->die, 0);
}
