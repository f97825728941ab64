/* What a slim core keeps of a Go program. The description of the runtime's types is in the file,
 * which is not at hand here. So records are kept whole, and known by their first few members. */
#include "runtime/go/module_data.h"
#include "runtime/slim_roots.h"

#include <elf.h>

enum {
    DATA_LIMIT = 8 << 20,
    ALL_DATA_LIMIT = 32 << 20,
    STACK_LIMIT = 1 << 20,
    OWN_STACK_LIMIT = 64 << 10,
    GOROUTINE_LIMIT = 1 << 21,
    MACHINE_LIMIT = 1 << 14,
    PROGRAM_LIMIT = 4, /* each library that is built as c-shared has a runtime of its own */
};
/* As far as they are read. */
enum { MODULE_DATA_SIZE = 512, GOROUTINE_SIZE = 384, MACHINE_SIZE = 2048 };

struct keeper {
    struct slim_roots *roots;
    ARRAY(uint64_t) machines;
    struct map seen;
};

static uint64_t word_at(const struct keeper *self, uint64_t address)
{
    uint64_t word;
    return memory_read_word(self->roots->memory, address, &word) ? word : 0;
}

static void keep(const struct keeper *self, uint64_t address, uint64_t size)
{
    uint8_t bytes[4096];
    for (uint64_t done = 0; done < size; done += sizeof bytes)
        memory_read_some(&self->roots->keeping, address + done, bytes,
                         MIN(sizeof bytes, size - done));
}

/* A running goroutine has not saved its stack pointer. */
static void keep_stack(const struct keeper *self, uint64_t record, bool may_run, uint64_t limit)
{
    uint64_t low = word_at(self, record + G_STACK_LOW), high = word_at(self, record + G_STACK_HIGH);
    uint64_t start = may_run && high - low <= limit ? low : word_at(self, record + G_SAVED_SP);
    if (start >= low && start < high)
        slim_roots_add(self->roots, start, MIN(high - start, limit));
}

/* A thread's record starts with a pointer to the goroutine that holds its own stack. */
static bool consider_machine(void *context, uint64_t address, const uint64_t *words)
{
    struct keeper *self = context;
    struct arena *arena = self->roots->arena;
    uint64_t own = words[0] ? word_at(self, words[0]) : 0;
    (void)address;
    if (own && word_at(self, own + G_MACHINE) == words[0] && !map_get(&self->seen, words[0]) &&
        map_put(&self->seen, arena, words[0], self))
        (void)ARRAY_PUSH(arena, &self->machines, words[0]);
    return self->machines.count >= MACHINE_LIMIT;
}

static void keep_machines(struct keeper *self, struct code_range globals)
{
    const struct memory *memory = self->roots->memory;
    go_search_words(memory, globals, 1, consider_machine, self);
    for (size_t i = 0; i < MIN(self->machines.count, MACHINE_LIMIT); i++) {
        uint64_t machine = self->machines.items[i], own = word_at(self, machine);
        keep(self, machine, MACHINE_SIZE);
        keep(self, own, GOROUTINE_SIZE);
        keep_stack(self, own, false, OWN_STACK_LIMIT);
        go_search_words(memory, (struct code_range){machine, machine + MACHINE_SIZE}, 1,
                        consider_machine, self);
    }
}

/* Those that are on a thread come first, in case there is no room for all. */
static void keep_goroutines(const struct keeper *self, struct go_slice list)
{
    list.count = MIN(list.count, GOROUTINE_LIMIT);
    keep(self, list.address, list.count * GO_WORD);
    for (int on_thread = 1; on_thread >= 0; on_thread--)
        for (uint64_t i = 0; i < list.count; i++) {
            uint64_t record = word_at(self, list.address + i * GO_WORD);
            if (!record || (word_at(self, record + G_MACHINE) != 0) != on_thread)
                continue;
            keep(self, record, GOROUTINE_SIZE);
            keep_stack(self, record, on_thread, STACK_LIMIT);
        }
}

static struct code_range clip(struct code_range range)
{
    return (struct code_range){range.start, range.start + MIN(range.end - range.start, DATA_LIMIT)};
}

static void keep_program(struct slim_roots *roots, struct go_module_data data)
{
    struct keeper self = {.roots = roots};
    data.data = clip(data.data);
    data.bss = clip(data.bss);
    keep(&self, data.address, MODULE_DATA_SIZE);
    keep(&self, data.data.start, data.data.end - data.data.start);
    keep(&self, data.bss.start, data.bss.end - data.bss.start);
    keep_machines(&self, data.bss);
    keep_goroutines(&self, go_goroutine_list_find(roots->memory, &data));
}

void go_find_slim_roots(struct slim_roots *roots)
{
    const struct core *core = roots->core;
    uint64_t room = ALL_DATA_LIMIT;
    unsigned found = 0;
    for (size_t i = 0;
         core->arch->go_abi && i < core->segments.count && room && found < PROGRAM_LIMIT; i++) {
        const struct segment *segment = &core->segments.items[i];
        if (!(segment->flags & PF_W) ||
            (core->mappings.count && !core_mapping_at(core, segment->start)))
            continue;
        uint64_t size = MIN(segment->dumped, MIN(room, DATA_LIMIT));
        struct go_module_data data;
        room -= size;
        if (go_module_data_find(
                roots->memory, (struct code_range){segment->start, segment->start + size}, &data)) {
            keep_program(roots, data);
            found++;
        }
    }
}
