#include "process/postmortem.h"

#include "dwarf/shared_code.h"
#include "process/roles.h"
#include "unwind/guide.h"

#include <stdlib.h>

static bool open_debug_info(struct postmortem *self, struct error *error)
{
    self->debug = debug_info_create(self->modules, &self->arena, &self->warnings);
    self->values = self->debug ? value_reader_create(self->debug) : NULL;
    return self->values || error_set_no_memory(error);
}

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
    return open_debug_info(self, error);
}

static void describe_code(void *context, struct place *place)
{
    struct postmortem *self = context;
    FOR_EACH_RUNTIME_WITH (describe_code, self)
        if (runtime->describe_code(self, place))
            return;
}

/* Lets the runtimes, as they are found, judge and describe code. */
static bool consult_runtimes(struct postmortem *self, struct error *error)
{
    self->debug->revise_place = describe_code;
    self->debug->revise_context = self;
    self->roles = roles_create(self->runtimes, self->options.ignored_frames, &self->arena);
    return self->roles || error_set_no_memory(error);
}

static bool detect_runtimes(struct postmortem *self, const struct runtime *const *known,
                            struct error *error)
{
    size_t count = 0;
    while (known[count])
        count++;
    self->runtimes = arena_alloc(&self->arena, count + 1, sizeof(const struct runtime *));
    if (!self->runtimes)
        return error_set_no_memory(error);
    if (!consult_runtimes(self, error))
        return false;
    for (size_t found = 0; *known; known++)
        if (!(*known)->detect || (*known)->detect(self))
            self->runtimes[found++] = *known;
    return true;
}

/* Runtimes have many aliases and much folded code, none of which changes what a user looks at. */
static void resolve_shared_code(struct postmortem *self, struct stack *stack)
{
    struct frame *frames = (struct frame *)stack->frames;
    bool is_changed = false;
    for (size_t i = stack->count; i-- > 0;) {
        const struct place *place = frames[i].at.place;
        if (!place->may_be_shared || runtime_owns_level(self, place, place->level_count - 1))
            continue;
        bool has_caller = i + 1 < stack->count && frames[i + 1].kind != FRAME_SIGNAL &&
                          frames[i + 1].trust != TRUST_SCAN;
        place = shared_code_resolve(self->debug, place, has_caller ? frames[i + 1].at.pc : 0);
        frames[i].at.place = place ? place : frames[i].at.place;
        is_changed = true;
    }
    if (is_changed)
        stack_set_frames(stack, frames, stack->count);
}

/* What was learnt of an address while it was in no module is wrong once it is in one. */
static bool forget_places(struct postmortem *self, struct error *error)
{
    return open_debug_info(self, error) && consult_runtimes(self, error);
}

static void put_crashed_thread_first(struct postmortem *self)
{
    FOR_EACH_RUNTIME_WITH (find_crashed_thread, self) {
        struct stack *crashed = runtime->find_crashed_thread(self), dumper = self->stacks[0];
        if (crashed) {
            self->stacks[0] = *crashed;
            *crashed = dumper;
            return;
        }
    }
}

static bool walk_threads(struct postmortem *self, bool is_first_walk, struct error *error)
{
    struct unwinder *unwinder = unwinder_create(self->core, self->debug);
    self->stacks = arena_alloc(&self->arena, self->core->threads.count, sizeof *self->stacks);
    if (!unwinder || !self->stacks)
        return error_set_no_memory(error);
    unwinder_set_trace(unwinder, self->options.unwind_trace);
    FOR_EACH_RUNTIME_WITH (guide, self)
        unwinder_set_guide(unwinder, runtime->guide, self);
    self->stack_count = self->core->threads.count;
    for (size_t i = 0; i < self->stack_count && !self->arena.failed; i++) {
        unwinder_walk(unwinder, &self->core->threads.items[i], &self->stacks[i]);
        resolve_shared_code(self, &self->stacks[i]);
    }
    FOR_EACH_RUNTIME_WITH (add_modules, self)
        if (is_first_walk && !self->arena.failed && runtime->add_modules(self))
            return forget_places(self, error) && walk_threads(self, false, error);
    if (self->arena.failed)
        return error_set_no_memory(error);
    put_crashed_thread_first(self);
    for (struct stack *stack = self->stacks; stack < self->stacks + self->stack_count; stack++)
        if (!postmortem_stack_of(self, stack->thread->tid))
            map_put(&self->stacks_by_tid, &self->arena, (uint32_t)stack->thread->tid, stack);
    FOR_EACH_RUNTIME_WITH (revise_stack, self)
        for (size_t i = 0; i < self->stack_count && !self->arena.failed; i++)
            runtime->revise_stack(self, &self->stacks[i]);
    FOR_EACH_RUNTIME_WITH (list_goroutines, self)
        runtime->list_goroutines(self, unwinder);
    return postmortem_check(self, error);
}

struct postmortem *postmortem_open(int fd, const char *name, const struct analysis_options *options,
                                   const struct runtime *const *runtimes, struct error *error)
{
    struct postmortem *self = calloc(1, sizeof *self);
    if (!self) {
        error_set_no_memory(error);
        return NULL;
    }
    self->warnings.arena = &self->arena;
    self->options = *options;
    if (load(self, fd, name, &options->files, error) && detect_runtimes(self, runtimes, error) &&
        walk_threads(self, true, error))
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

const struct stack *postmortem_stack_of(const struct postmortem *postmortem, int32_t tid)
{
    return map_get(&postmortem->stacks_by_tid, (uint32_t)tid);
}

void *runtime_state(struct postmortem *postmortem, const struct runtime *runtime, size_t size,
                    bool *is_new)
{
    struct arena *arena = &postmortem->arena;
    void *state = map_get(&postmortem->runtime_states, (uintptr_t)runtime);
    *is_new = !state;
    if (!state && (state = arena_alloc(arena, 1, size)) &&
        !map_put(&postmortem->runtime_states, arena, (uintptr_t)runtime, state))
        return NULL;
    return state;
}
