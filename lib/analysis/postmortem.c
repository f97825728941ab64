#include "analysis/postmortem.h"

#include <stdlib.h>

static bool load(struct postmortem *self, int fd, const char *name,
                 const struct module_options *options, struct error *error)
{
    self->core = core_open(fd, name, &self->arena, &self->warnings, error);
    if (!self->core)
        return false;
    self->arch = self->core->arch;
    self->modules = module_set_create(self->core, options, &self->arena, &self->warnings, error);
    if (!self->modules)
        return false;
    module_set_warn_of_omissions(self->modules);
    module_set_step(self->modules, self->core->notes.size);
    self->memory = module_set_memory(self->modules);
    self->debug = debug_info_create(self->modules, &self->arena, &self->warnings);
    self->values = self->debug ? value_reader_create(self->debug) : NULL;
    return self->values || error_set_no_memory(error);
}

static bool walk_threads(struct postmortem *self, struct error *error)
{
    struct unwinder *unwinder = unwinder_create(self->core, self->debug);
    self->stacks = arena_alloc(&self->arena, self->core->threads.count, sizeof *self->stacks);
    if (!unwinder || !self->stacks)
        return error_set_no_memory(error);
    self->stack_count = self->core->threads.count;
    for (size_t i = 0; i < self->stack_count && !self->arena.failed; i++)
        unwinder_walk(unwinder, &self->core->threads.items[i], &self->stacks[i]);
    return postmortem_check(self, error);
}

struct postmortem *postmortem_open(int fd, const char *name, const struct module_options *options,
                                   struct error *error)
{
    struct postmortem *self = calloc(1, sizeof *self);
    if (!self) {
        error_set_no_memory(error);
        return NULL;
    }
    self->warnings.arena = &self->arena;
    self->sysroot = options->sysroot;
    if (load(self, fd, name, options, error) && walk_threads(self, error))
        return self;
    postmortem_close(self);
    return NULL;
}

void postmortem_close(struct postmortem *postmortem)
{
    if (!postmortem)
        return;
    if (postmortem->modules)
        module_set_destroy(postmortem->modules);
    arena_destroy(&postmortem->arena);
    free(postmortem);
}

bool postmortem_check(const struct postmortem *postmortem, struct error *error)
{
    if (postmortem->arena.failed)
        return error_set_no_memory(error);
    return core_check_reads(postmortem->core, error);
}
