/* The address space as the core and the verified files give it together. */
#include "module/internal.h"

#include <signal.h>

enum { SMALLEST_PAGE = 4096 };

static bool is_constant(const struct extent *load)
{
    return load && !(load->flags & PF_W);
}

/* Only what the process cannot have changed: a writable load counts as changed even where it was
 * made read-only after relocation. */
static size_t read_from_file(const struct module_set *set, uint64_t address, void *out, size_t size)
{
    struct module *module = module_set_find(set, address);
    if (!module)
        return 0;
    if (set->core) {
        const struct segment *segment = core_segment_at(set->core, address);
        const struct layout *known = &module->files->in_core;
        if ((segment && segment->flags & PF_W) ||
            (known->loads.count && !is_constant(layout_load_at(known, address - module->bias))))
            return 0;
    }
    const struct elf_file *file = module_main_file(module);
    if (!file || file->debug_only || module->status == MODULE_FROM_CORE)
        return 0;
    const struct extent *load = layout_load_at(&file->layout, address - module->bias);
    if (!load || (set->core && !is_constant(load)))
        return 0;
    uint64_t into = address - module->bias - load->address;
    if (into >= load->file_size || load->offset + into >= file->size)
        return 0;
    size = MIN(size, MIN(load->file_size - into, file->size - load->offset - into));
    elf_file_read(file, load->offset + into, out, size);
    return size;
}

size_t module_set_read(void *context, uint64_t address, void *out, size_t size)
{
    const struct module_set *set = context;
    size_t done = 0;
    if (set->options.guard) /* module_set_step, without the cost of a call */
        set->options.guard->trail->steps++;
    for (;;) {
        if (set->core)
            done += memory_read_some(&set->core->memory, address + done, (char *)out + done,
                                     size - done);
        if (done == size)
            return done;
        /* A page at a time, since the core may hold the next one, and has the last word. */
        uint64_t next = (address + done) & set->arch->address_mask;
        size_t added = read_from_file(set, next, (char *)out + done,
                                      MIN(size - done, SMALLEST_PAGE - next % SMALLEST_PAGE));
        done += added;
        if (!added || done == size)
            return done;
    }
}

const struct memory *module_set_memory(const struct module_set *set)
{
    return &set->memory;
}

bool module_set_is_code(const struct module_set *set, uint64_t address)
{
    const struct segment *segment = set->core ? core_segment_at(set->core, address) : NULL;
    if (segment && (segment->flags & PF_X || set->core->writer != CORE_BY_OTHER))
        return segment->flags & PF_X;
    struct module *module = module_set_find(set, address);
    const struct layout *layout = module ? module_layout(module) : NULL;
    const struct extent *load = layout ? layout_load_at(layout, address - module->bias) : NULL;
    return load && load->flags & PF_X;
}

bool module_set_is_mapped(const struct module_set *set, uint64_t address)
{
    if (set->core && (core_segment_at(set->core, address) || core_mapping_at(set->core, address)))
        return true;
    /* The kernel lists every mapping, so a module's range without one had been unmapped. */
    bool all_listed = set->core && set->core->writer == CORE_BY_KERNEL && !set->core->slim_version;
    return !all_listed && module_set_find(set, address);
}

/* The main stack is the highest mapping that a process makes, and no process maps the lowest pages.
 * The kernel's own pages, such as x86_64's vsyscall, have the top bit set. */
static bool is_out_of_reach(const struct core *core, uint64_t address)
{
    enum { LOWEST_MAPPING = 64 << 10 }; /* the usual vm.mmap_min_addr */
    size_t count = core->segments.count;
    while (count && core->segments.items[count - 1].start >> 63)
        count--;
    return address < LOWEST_MAPPING || (count && address >= core->segments.items[count - 1].end);
}

static bool faulted_as_unmapped(const struct core *core, uint64_t address)
{
    const struct signal_info *signal = &core->signal;
    return signal->number == SIGSEGV && signal->has_address && signal->code == SEGV_MAPERR &&
           signal->address / core->page_size == address / core->page_size;
}

bool module_set_is_unmapped(const struct module_set *set, uint64_t address)
{
    const struct core *core = set->core;
    if (module_set_is_mapped(set, address))
        return false;
    address &= set->arch->address_mask;
    return !core || core->writer != CORE_BY_GDB || is_out_of_reach(core, address) ||
           faulted_as_unmapped(core, address);
}
