#include "runtime/go/scheduler.h"

enum { MACHINE_LIMIT = 1 << 16 };

struct machine {
    uint64_t address;
    const struct core_thread *thread; /* or NULL */
};

struct go_scheduler {
    struct go_slice goroutines;
    ARRAY(struct machine *) machines;
    struct map by_address, by_tid, by_thread;
};

/* A thread's record is known by the goroutine that holds its own stack, which points back to it. */
static bool is_machine(const struct go_image *image, uint64_t address)
{
    return address &&
           go_word(image, go_word(image, address, image->layout.m.g0), G_MACHINE) == address;
}

/* Each record links to the one that was made before it. */
static void add_machines_from(struct go_image *image, uint64_t address)
{
    struct go_scheduler *self = image->scheduler;
    struct arena *arena = &image->postmortem->arena;
    for (; self->machines.count < MACHINE_LIMIT && is_machine(image, address) &&
           !map_get(&self->by_address, address);
         address = go_word(image, address, image->layout.m.alllink)) {
        struct machine *machine = ARENA_NEW(arena, struct machine);
        if (!machine || !map_put(&self->by_address, arena, address, machine) ||
            !ARRAY_PUSH(arena, &self->machines, machine))
            return;
        machine->address = address;
        uint64_t tid = go_word(image, address, image->layout.m.procid);
        if (tid && !map_get(&self->by_tid, tid))
            map_put(&self->by_tid, arena, tid, machine);
    }
}

/* The head of that list is one of the runtime's globals. */
static bool consider_global(void *context, uint64_t address, const uint64_t *words)
{
    struct go_image *image = context;
    (void)address;
    if (words[0] && evidence_is_writable(image->postmortem, words[0]))
        add_machines_from(image, words[0]);
    return false;
}

/* A debugger outside the process's pid namespace knows its threads by other ids than Go does. */
static struct machine *find_by_stack(const struct go_image *image, const struct core_thread *thread)
{
    enum { SEARCHED = 1024 };
    const struct go_scheduler *self = image->scheduler;
    const struct arch *arch = image->postmortem->arch;
    const uint32_t stacks[] = {image->layout.m.g0, image->layout.m.gsignal, image->layout.m.curg};
    struct registers registers;
    uint64_t sp;
    if (image->postmortem->core->writer == CORE_BY_KERNEL ||
        !arch->load_registers(&thread->notes, &registers) ||
        !registers_get(&registers, arch->sp_slot, &sp))
        return NULL;
    for (size_t i = 0; i < MIN(self->machines.count, SEARCHED); i++)
        for (size_t k = 0; k < COUNT_OF(stacks); k++)
            if (go_stack_holds(image, go_word(image, self->machines.items[i]->address, stacks[k]),
                               sp))
                return self->machines.items[i];
    return NULL;
}

static void match_threads(struct go_image *image)
{
    struct go_scheduler *self = image->scheduler;
    const struct core *core = image->postmortem->core;
    for (size_t i = 0; i < core->threads.count; i++) {
        const struct core_thread *thread = &core->threads.items[i];
        struct machine *machine = map_get(&self->by_tid, (uint32_t)thread->tid);
        machine = machine ? machine : find_by_stack(image, thread);
        if (machine && !machine->thread &&
            map_put(&self->by_thread, &image->postmortem->arena, (uintptr_t)thread, machine))
            machine->thread = thread;
    }
}

static const struct go_scheduler *scheduler_of(struct go_image *image)
{
    static const struct go_scheduler NONE;
    struct postmortem *postmortem = image->postmortem;
    if (image->scheduler)
        return image->scheduler;
    if (!go_layout_of(image) ||
        !(image->scheduler = ARENA_NEW(&postmortem->arena, struct go_scheduler)))
        return &NONE;
    image->scheduler->goroutines = go_goroutine_list_find(postmortem->memory, &image->data);
    go_search_words(postmortem->memory, image->data.bss, 1, consider_global, image);
    match_threads(image);
    return image->scheduler;
}

struct go_slice go_goroutine_list(struct go_image *image)
{
    return scheduler_of(image)->goroutines;
}

uint64_t go_machine_of(struct go_image *image, const struct core_thread *thread)
{
    const struct machine *machine = map_get(&scheduler_of(image)->by_thread, (uintptr_t)thread);
    return machine ? machine->address : 0;
}

const struct core_thread *go_thread_of(struct go_image *image, uint64_t machine)
{
    const struct machine *found = map_get(&scheduler_of(image)->by_address, machine);
    return found ? found->thread : NULL;
}

uint64_t go_current_goroutine(struct go_image *image, const struct core_thread *thread)
{
    uint64_t machine = go_machine_of(image, thread);
    return go_word(image, machine, image->layout.m.curg);
}

uint64_t go_faulted_goroutine(struct go_image *image, const struct core_thread *thread, uint64_t sp)
{
    uint64_t goroutine = go_current_goroutine(image, thread);
    return go_stack_holds(image, goroutine, sp)
               ? goroutine
               : go_word(image, go_machine_of(image, thread), image->layout.m.g0);
}
