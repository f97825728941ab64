/* What a slim core keeps of the loaded modules. */
#include "core/link_map.h"
#include "core/slim/selection.h"
#include "target/elf_fields.h"

#include <elf.h>

/* A module's data is kept whole up to the first size. Further on, pages of zeros are skipped. */
#define WHOLE_DATA (256 * KIB)
#define DATA_LIMIT (2 * MIB)
#define DATA_SEARCHED (16 * MIB)
#define ALL_DATA_SEARCHED (256 * MIB)
#define HEADERLESS_DATA (64 * KIB)
#define HEADER_NOTE_LIMIT (4 * KIB)
#define VDSO_LIMIT (256 * KIB)
#define MESSAGE_LIMIT (64 * KIB)
#define ALL_MESSAGES_LIMIT (128 * KIB)

enum {
    PROGRAM_HEADER_LIMIT = 256,
    LINK_MAP_SIZE = 1280, /* glibc's private fields too, by which gdb finds thread-local data */
    PATH_LIMIT = 4096,
    MESSAGE_PROBE_LIMIT = 1024,
    SHORTEST_REPORT = 32,
};

struct module_walk {
    struct selection *selection;
    struct page_store *store;
    uint64_t searched;
};

struct program_header {
    uint64_t type, flags, address, size, alignment;
};

static bool has_content(const struct page_store *store, uint64_t address)
{
    static const uint8_t zeros[STORE_PAGE];
    uint8_t bytes[STORE_PAGE];
    return dumped_segment_at(store->core, address) &&
           memcmp(bytes, zeros, memory_read_some(store->source, address, bytes, sizeof bytes)) != 0;
}

static void keep_data(struct module_walk *walk, uint64_t start, uint64_t size)
{
    size = MIN(size, MIN(DATA_SEARCHED, ALL_DATA_SEARCHED - walk->searched));
    walk->searched += size;
    uint64_t limit = walk->store->kept_size + DATA_LIMIT;
    struct range whole = range_around(start, 0, MIN(size, WHOLE_DATA));
    selection_keep_root(walk->selection, ROOT_GLOBALS, whole);
    if (size <= WHOLE_DATA)
        return;
    for (uint64_t page = whole.end - whole.end % STORE_PAGE;
         page - start < size && walk->store->kept_size < limit; page += STORE_PAGE)
        if (has_content(walk->store, page))
            selection_keep_root(walk->selection, ROOT_GLOBALS, range_around(page, 0, STORE_PAGE));
}

static bool read_program_header(const struct memory *memory, uint64_t table, uint64_t index,
                                struct program_header *out)
{
    uint8_t bytes[sizeof(Elf64_Phdr)];
    size_t size = ELF_SIZE(memory, Phdr);
    if (!memory_read(memory, table + index * size, bytes, size))
        return false;
    *out = (struct program_header){
        ELF_FIELD(memory, bytes, Phdr, p_type), ELF_FIELD(memory, bytes, Phdr, p_flags),
        ELF_FIELD(memory, bytes, Phdr, p_vaddr), ELF_FIELD(memory, bytes, Phdr, p_memsz),
        ELF_FIELD(memory, bytes, Phdr, p_align)};
    return true;
}

/* The core's copy of a deleted file's code, where it has one, may be the last. */
static void keep_module(struct module_walk *walk, uint64_t base, bool deleted)
{
    const struct memory *memory = &walk->store->memory;
    uint8_t header[sizeof(Elf64_Ehdr)];
    if (!memory_read(walk->store->source, base, header, sizeof header) ||
        memcmp(header, ELFMAG, SELFMAG) != 0)
        return;
    store_keep(walk->store, range_around(base, 0, STORE_PAGE));
    uint64_t table = base + ELF_FIELD(memory, header, Ehdr, e_phoff), bias = 0;
    uint64_t count = MIN(ELF_FIELD(memory, header, Ehdr, e_phnum), PROGRAM_HEADER_LIMIT);
    bool has_bias = false;
    struct program_header each;
    for (uint64_t i = 0; i < count && read_program_header(memory, table, i, &each); i++) {
        if (each.type == PT_LOAD && !has_bias) {
            bias = base - (each.address & -walk->store->core->page_size);
            has_bias = true;
        }
        if (each.type == PT_LOAD && ((each.flags & PF_W) || deleted))
            keep_data(walk, bias + each.address, each.size);
        else if (each.type == PT_NOTE && has_bias)
            store_keep(walk->store,
                       range_around(bias + each.address, 0, MIN(each.size, HEADER_NOTE_LIMIT)));
        else if (each.type == PT_TLS)
            walk->selection->static_tls_size +=
                MIN(each.size, MIB) + MIN(each.alignment, STORE_PAGE);
    }
}

/* Without header pages, a module's data is a file's dumped part and the .bss that follows it. */
static bool may_be_module_data(const struct core *core, const struct segment *segment)
{
    return core->mappings.count == 0 || core_mapping_at(core, segment->start) ||
           core_mapping_at(core, segment->start - 1);
}

static void keep_link_map(struct page_store *store)
{
    struct link_map map;
    link_map_read(store->core, &store->memory, store->arena, &map);
    store_keep(store, range_around(map.r_debug, 0, GRANULE));
    for (size_t i = 0; i < map.entries.count; i++) {
        store_keep(store, range_around(map.entries.items[i].address, 0, LINK_MAP_SIZE));
        store_keep_string(store, map.entries.items[i].name, PATH_LIMIT);
    }
}

/* glibc's struct abort_msg_s: the size of its mapping in 32 bits, then the text. */
static bool is_abort_message(struct page_store *store, uint64_t address)
{
    uint64_t size;
    return memory_read_unsigned(&store->memory, address, 4, &size) && size &&
           size % store->core->page_size == 0 && size <= 16 * MIB &&
           store_has_text(store, address + 4, 4);
}

/* glibc and the sanitizers write their last words to a mapping that a global points to. */
static void keep_last_words(struct selection *selection)
{
    struct page_store *store = &selection->store;
    const struct roots *globals = &selection->roots[ROOT_GLOBALS];
    uint64_t word = store->memory.word_size, probes = 0, kept_before = store->kept_size, target;
    struct map seen = {0};
    for (size_t i = 0; i < globals->ranges.count; i++) {
        struct range range = globals->ranges.items[i];
        for (uint64_t at = range.start - range.start % word;
             at < range.end && probes < MESSAGE_PROBE_LIMIT &&
             memory_read_word(&store->memory, at, &target);
             at += word) {
            if (!target || target % store->core->page_size ||
                !dumped_segment_at(store->core, target) || core_mapping_at(store->core, target) ||
                map_get(&seen, target) || !map_put(&seen, store->arena, target, store))
                continue;
            probes++;
            if (is_abort_message(store, target) ||
                (store->kept_size - kept_before < ALL_MESSAGES_LIMIT &&
                 store_has_text(store, target, SHORTEST_REPORT)))
                store_keep_string(store, target + 4, MESSAGE_LIMIT);
        }
    }
}

void select_modules(struct selection *selection)
{
    struct page_store *store = &selection->store;
    const struct core *core = store->core;
    struct module_walk walk = {selection, store, 0};
    uint64_t address;
    bool has_headers = core_auxv(core, AT_PHDR, &address) && dumped_segment_at(core, address);
    for (size_t i = 0; i < core->segments.count; i++) {
        const struct segment *segment = &core->segments.items[i];
        const struct mapping *mapping = core_mapping_at(core, segment->start);
        if (segment->dumped < STORE_PAGE)
            continue;
        if (mapping ? mapping->file_offset == 0 : core->mappings.count == 0)
            keep_module(&walk, segment->start, mapping && mapping->deleted);
        if (!has_headers && may_be_module_data(core, segment))
            keep_data(&walk, segment->start, MIN(segment->dumped, HEADERLESS_DATA));
    }
    const struct segment *vdso;
    if (core_auxv(core, AT_SYSINFO_EHDR, &address) && (vdso = dumped_segment_at(core, address)))
        store_keep(store, range_clip(range_around(address, 0, VDSO_LIMIT), vdso));
    keep_link_map(store);
    keep_last_words(selection);
}
