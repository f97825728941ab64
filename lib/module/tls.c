/* Where a module's thread-local variables lie.
 *
 * The ABI fixes the executable's place. A library's is the dynamic linker's choice, and is read
 * from glibc's own records, whose field offsets glibc publishes for debuggers as _thread_db_*.
 * musl publishes none, but numbers the modules in load order and never unloads one.
 */
#include "base/cursor.h"
#include "base/text.h"
#include "module/internal.h"

enum { MAX_SLOTS = 1 << 16, LINK_MAP_DYNAMIC_WORD = 2 };

/* A module's entry in the dynamic linker's table of modules with thread-local storage. */
struct tls_slot {
    uint64_t id;
    uint64_t generation;    /* of the table, when the module took the slot */
    uint64_t static_offset; /* from the thread pointer; 0 if each thread allocates its own block */
};

struct thread_storage {
    struct map slots; /* by the address of the module's dynamic section */
    bool of_musl;
};

static bool executable_block(const struct arch *arch, const struct layout *layout,
                             uint64_t thread_pointer, uint64_t *block)
{
    uint64_t alignment = layout->tls_alignment, misalignment = layout->tls.address % alignment;
    if (arch->tls_layout == TLS_BELOW_POINTER) {
        uint64_t size = roundup(layout->tls.memory_size + misalignment, alignment);
        *block = thread_pointer - size + misalignment;
    } else {
        *block = thread_pointer + roundup(arch->tls_gap, alignment);
    }
    /* C libraries and linkers disagree about a misaligned block above the pointer. */
    return arch->tls_layout == TLS_BELOW_POINTER || !misalignment;
}

/* Thousands of modules must not be opened to find one symbol, so the name narrows them down. */
static const struct symbol *find_symbol(const struct module_set *set, const char *file_prefix,
                                        const char *name, struct module **owner)
{
    for (size_t i = 0; i < set->modules.count; i++) {
        *owner = set->modules.items[i];
        const struct symbol *symbol = text_starts_with(text_file_name((*owner)->path), file_prefix)
                                          ? module_symbol_named(*owner, name)
                                          : NULL;
        if (symbol)
            return symbol;
    }
    return NULL;
}

/* A descriptor is three 32-bit words: the field's bits, its count of elements and its offset. */
static bool field_offset(struct module *library, const char *descriptor, uint64_t *offset)
{
    const struct symbol *symbol = module_symbol_named(library, descriptor);
    return symbol &&
           memory_read_unsigned(&library->files->set->memory, symbol->start + 8, 4, offset);
}

struct glibc_fields {
    uint64_t first_list, list_length, list_next, list_slots, slot_generation, slot_map;
    uint64_t map_static_offset;
};

static bool read_fields(struct module *library, struct glibc_fields *out)
{
    return field_offset(library, "_thread_db_rtld_global__dl_tls_dtv_slotinfo_list",
                        &out->first_list) &&
           field_offset(library, "_thread_db_dtv_slotinfo_list_len", &out->list_length) &&
           field_offset(library, "_thread_db_dtv_slotinfo_list_next", &out->list_next) &&
           field_offset(library, "_thread_db_dtv_slotinfo_list_slotinfo", &out->list_slots) &&
           field_offset(library, "_thread_db_dtv_slotinfo_gen", &out->slot_generation) &&
           field_offset(library, "_thread_db_dtv_slotinfo_map", &out->slot_map) &&
           field_offset(library, "_thread_db_link_map_l_tls_offset", &out->map_static_offset);
}

static void add_slot(struct module_set *set, const struct glibc_fields *fields, uint64_t address,
                     uint64_t id)
{
    const struct memory *memory = &set->memory;
    struct tls_slot slot = {.id = id}, *copy;
    uint64_t map, dynamic;
    /* No module has the number 0, but glibc leaves a copy of the first one in that slot. */
    if (!id || !memory_read_word(memory, address + fields->slot_map, &map) || !map ||
        !memory_read_word(memory, address + fields->slot_generation, &slot.generation) ||
        !memory_read_word(memory, map + LINK_MAP_DYNAMIC_WORD * memory->word_size, &dynamic) ||
        !memory_read_word(memory, map + fields->map_static_offset, &slot.static_offset) ||
        map_get(&set->thread_storage->slots, dynamic) ||
        !(copy = ARENA_NEW(set->arena, struct tls_slot)))
        return;
    /* Small negative numbers mark a module that has no static block. */
    if (slot.static_offset >> (8 * memory->word_size - 1))
        slot.static_offset = 0;
    *copy = slot;
    map_put(&set->thread_storage->slots, set->arena, dynamic, copy);
}

static bool runs_on_musl(const struct module_set *set)
{
    uint64_t base = 0;
    const struct module *linker = set->core && core_auxv(set->core, AT_BASE, &base) && base
                                      ? module_set_find(set, base)
                                      : set->executable;
    const char *name = linker ? text_file_name(linker->path) : "";
    return text_starts_with(name, "ld-musl") || strcmp(name, "libc.so") == 0;
}

/* One module whose headers are lost leaves the numbers of all later ones open. */
static void count_musl_slots(struct module_set *set)
{
    const struct link_map *list = module_set_link_map(set);
    uint64_t id = 0;
    set->thread_storage->of_musl = true;
    for (size_t i = 0; i < list->entries.count; i++) {
        uint64_t dynamic = list->entries.items[i].dynamic;
        struct module *module = module_set_find(set, dynamic);
        const struct layout *layout = module ? module_layout(module) : NULL;
        struct tls_slot *slot = layout ? ARENA_NEW(set->arena, struct tls_slot) : NULL;
        if (!slot)
            return;
        if (!layout->tls.memory_size)
            continue;
        slot->id = ++id;
        map_put(&set->thread_storage->slots, set->arena, dynamic, slot);
    }
}

/* musl's vector has its length and then a word for each module, filled in for every thread. */
static bool musl_block(const struct module_set *set, const struct tls_slot *slot,
                       uint64_t thread_pointer, uint64_t *block)
{
    const struct memory *memory = &set->memory;
    uint64_t word = memory->word_size, vector, length;
    uint64_t at =
        set->arch->tls_layout == TLS_BELOW_POINTER ? thread_pointer + word : thread_pointer - word;
    if (!memory_read_word(memory, at, &vector) || !memory_read_word(memory, vector, &length) ||
        slot->id > length || !memory_read_word(memory, vector + slot->id * word, block) || !*block)
        return false;
    *block -= set->arch->tls_block_bias;
    return true;
}

static void read_glibc_slots(struct module_set *set)
{
    static const char descriptor[] = "_thread_db_link_map_l_tls_offset";
    const struct memory *memory = &set->memory;
    struct module *library, *linker;
    struct glibc_fields fields;
    if ((!find_symbol(set, "libc.so", descriptor, &library) &&
         !find_symbol(set, "libpthread", descriptor, &library)) ||
        !read_fields(library, &fields))
        return;
    const struct symbol *state = find_symbol(set, "ld", "_rtld_global", &linker);
    uint64_t list, length, id = 0;
    if (!state || !memory_read_word(memory, state->start + fields.first_list, &list))
        return;
    while (list && id < MAX_SLOTS && memory_read_word(memory, list + fields.list_length, &length) &&
           length) {
        for (uint64_t i = 0; i < length && id < MAX_SLOTS; i++)
            add_slot(set, &fields, list + fields.list_slots + i * 2 * memory->word_size, id++);
        if (!memory_read_word(memory, list + fields.list_next, &list))
            return;
    }
}

/* Through the thread's vector of blocks: pairs of words, the length at -1 and the generation at 0.
 * A vector that is older than the slot may still hold the block of a module since unloaded. */
static bool allocated_block(const struct module_set *set, const struct tls_slot *slot,
                            uint64_t thread_pointer, uint64_t *block)
{
    const struct memory *memory = &set->memory;
    uint64_t pair = 2 * memory->word_size, vector, length, generation;
    uint64_t unallocated = UINT64_MAX >> (64 - 8 * memory->word_size);
    return memory_read_word(memory, thread_pointer + set->arch->tls_vector_at, &vector) &&
           memory_read_word(memory, vector - pair, &length) && slot->id <= length &&
           memory_read_word(memory, vector, &generation) && generation >= slot->generation &&
           memory_read_word(memory, vector + slot->id * pair, block) && *block &&
           *block != unallocated;
}

static const struct tls_slot *slot_of(struct module *module, const struct layout *layout)
{
    struct module_set *set = module->files->set;
    if (!set->thread_storage) {
        set->thread_storage = ARENA_NEW(set->arena, struct thread_storage);
        if (!set->thread_storage)
            return NULL;
        if (runs_on_musl(set))
            count_musl_slots(set);
        else
            read_glibc_slots(set);
    }
    return map_get(&set->thread_storage->slots, module->bias + layout->dynamic.address);
}

static bool library_block(struct module *module, const struct layout *layout,
                          uint64_t thread_pointer, uint64_t *block)
{
    struct module_set *set = module->files->set;
    const struct tls_slot *slot = slot_of(module, layout);
    if (!slot)
        return false;
    if (set->thread_storage->of_musl)
        return musl_block(set, slot, thread_pointer, block);
    if (!slot->static_offset)
        return allocated_block(set, slot, thread_pointer, block);
    *block = set->arch->tls_layout == TLS_BELOW_POINTER ? thread_pointer - slot->static_offset
                                                        : thread_pointer + slot->static_offset;
    return true;
}

bool module_tls_address(struct module *module, uint64_t thread_pointer, uint64_t offset,
                        uint64_t *address)
{
    const struct layout *layout = module_layout(module);
    uint64_t block;
    if (!layout || !thread_pointer || offset >= layout->tls.memory_size ||
        !(module->is_executable
              ? executable_block(module->files->set->arch, layout, thread_pointer, &block)
              : library_block(module, layout, thread_pointer, &block)))
        return false;
    *address = block + offset;
    return true;
}

/* A module's number and an offset. Some ABIs subtract a multiple of 0x800 from the offset. */
static bool is_index_of(const struct memory *memory, uint64_t index, uint64_t id, uint64_t offset)
{
    uint64_t first, second;
    return memory_read_word(memory, index, &first) && first == id &&
           memory_read_word(memory, index + memory->word_size, &second) &&
           (second - offset) % 0x800 == 0;
}

/* By the access model, the entry is an index, or an offset from the thread pointer, or a descriptor
 * whose two words are a function and either such an offset or the address of an index. */
bool module_tls_is_bound(struct module *module, uint64_t offset, uint64_t entry)
{
    enum { ANY_THREAD_POINTER = 1 << 30 };
    const struct memory *memory = &module->files->set->memory;
    const struct layout *layout = module_layout(module);
    const struct tls_slot *slot = layout && !module->is_executable ? slot_of(module, layout) : NULL;
    uint64_t id = slot ? slot->id : 1, address, word;
    if (!slot && !module->is_executable)
        return false;
    bool is_static = (!slot || slot->static_offset) &&
                     module_tls_address(module, ANY_THREAD_POINTER, offset, &address);
    if (is_index_of(memory, entry, id, offset))
        return true;
    if (!memory_read_word(memory, entry, &word) ||
        (module_set_is_code(module->files->set, word) &&
         !memory_read_word(memory, entry + memory->word_size, &word)))
        return false;
    return is_index_of(memory, word, id, offset) ||
           (is_static &&
            (uint64_t)sign_extend(word, 8 * memory->word_size) == address - ANY_THREAD_POINTER);
}
