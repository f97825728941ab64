#include "runtime/go/image.h"

#include "base/text.h"
#include "process/evidence.h"
#include "runtime/runtimes.h"

#include <gelf.h>
#include <stdlib.h>

struct images {
    struct map by_module; /* a module without Go code maps to this struct itself */
    ARRAY(struct go_image *) found;
};

struct cursor go_image_bytes(const struct go_image *image, uint64_t address)
{
    Elf *elf = module_elf(image->module);
    size_t size = 0;
    const char *file = elf_rawfile(elf, &size);
    GElf_Phdr load;
    for (int i = 0; file && gelf_getphdr(elf, i, &load); i++) {
        uint64_t into = address - image->module->bias - load.p_vaddr;
        if (load.p_type != PT_LOAD || load.p_offset > size)
            continue;
        uint64_t present = MIN(load.p_filesz, size - load.p_offset);
        if (into < present)
            return cursor_over(file + load.p_offset + into, present - into,
                               image->postmortem->arch->big_endian);
    }
    return cursor_over("", 0, false);
}

/* NULL if there is none. */
static Elf_Scn *find_section(Elf *elf, const char *name, GElf_Shdr *header)
{
    size_t names;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const char *own =
            gelf_getshdr(section, header) ? elf_strptr(elf, names, header->sh_name) : NULL;
        if (own && strcmp(own, name) == 0)
            return section;
    }
    return NULL;
}

/* Linkers put the relocations that need no symbol first, in the order of their addresses. */
static uint64_t find_addend(const struct go_image *image, uint64_t address)
{
    GElf_Shdr header;
    GElf_Rela entry;
    Elf_Scn *section = find_section(module_elf(image->module), ".rela.dyn", &header);
    Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    for (int low = 0, high = data ? MIN(data->d_size / sizeof entry, INT32_MAX) : 0; low < high;) {
        int middle = low + (high - low) / 2;
        if (!gelf_getrela(data, middle, &entry))
            break;
        if (GELF_R_SYM(entry.r_info) || entry.r_offset > address)
            high = middle;
        else if (entry.r_offset < address)
            low = middle + 1;
        else
            return entry.r_addend;
    }
    return 0;
}

/* A position-independent program's constants are relocated, and a slim core may have left them out.
 * What the file has in their place counts only if it has no relocation for them. */
uint64_t go_image_pointer(const struct go_image *image, uint64_t address)
{
    uint64_t pointer;
    if (memory_read_word(image->postmortem->memory, address, &pointer))
        return pointer;
    struct cursor bytes = go_image_bytes(image, address);
    pointer = bytes.size ? find_addend(image, address - image->module->bias) : 0;
    pointer = pointer ? pointer : cursor_unsigned(&bytes, GO_WORD);
    return pointer ? pointer + image->module->bias : 0;
}

const char *go_read_string(const struct go_image *image, uint64_t header, size_t limit)
{
    struct postmortem *postmortem = image->postmortem;
    uint64_t length;
    if (!memory_read_word(postmortem->memory, header + GO_WORD, &length) || length > INT32_MAX)
        return NULL;
    length = MIN(length, limit);
    char *text = arena_alloc(&postmortem->arena, length + 1, 1);
    return text && memory_read(postmortem->memory, go_image_pointer(image, header), text, length)
               ? text
               : NULL;
}

void go_warn_of_damage(const struct go_image *image, const char *what)
{
    warnings_add(&image->postmortem->warnings, "go_damaged",
                 "%s in %s is damaged or not in the core, so Go's stacks are incomplete", what,
                 text_file_name(image->module->path));
}

/* The build information has a header of 32 bytes and then, since Go 1.18, a counted string such as
 * "go1.22.3", or "devel go1.23-0abc" for a compiler that was never released. */
static const char *read_version(struct go_image *image, uint64_t address)
{
    enum { FLAGS_AT = 15, HAS_STRINGS = 2, HEADER_SIZE = 32, LONGEST = 64 };
    struct cursor bytes = go_image_bytes(image, address);
    if (!(cursor_unsigned_at(&bytes, FLAGS_AT, 1) & HAS_STRINGS))
        return NULL;
    cursor_seek(&bytes, HEADER_SIZE);
    uint64_t size = cursor_uleb128(&bytes);
    const uint8_t *text = cursor_take(&bytes, size);
    const char *name =
        text ? arena_copy(&image->postmortem->arena, text, MIN(size, LONGEST)) : NULL;
    if (name && text_starts_with(name, "go1."))
        image->version = strtoul(name + strlen("go1."), NULL, 10);
    return name;
}

static bool find_module_data(struct go_image *image)
{
    Elf *elf = module_elf(image->module);
    GElf_Phdr load;
    for (int i = 0; gelf_getphdr(elf, i, &load); i++) {
        uint64_t start = load.p_vaddr + image->module->bias;
        if (load.p_type == PT_LOAD && load.p_flags & PF_W &&
            go_module_data_find(image->postmortem->memory,
                                (struct code_range){start, start + load.p_filesz}, &image->data))
            return true;
    }
    return false;
}

static struct cursor part_of_table(const struct go_image *image, struct go_slice part, size_t unit)
{
    struct cursor bytes = go_image_bytes(image, part.address);
    bytes.size = MIN(bytes.size / unit, part.count) * unit;
    return bytes;
}

static bool open_table(struct go_image *image)
{
    static const uint32_t MAGIC = 0xfffffff1;
    enum { STEP_AT = 6, COUNT_AT = 8, INDEX_ENTRY_SIZE = 8 };
    struct cursor header = go_image_bytes(image, image->data.table_header);
    image->names = part_of_table(image, image->data.names, 1);
    image->units = part_of_table(image, image->data.units, 4);
    image->files = part_of_table(image, image->data.files, 1);
    image->programs = part_of_table(image, image->data.programs, 1);
    image->functions = part_of_table(image, image->data.functions, 1);
    image->instruction_step = cursor_unsigned_at(&header, STEP_AT, 1);
    uint64_t count = cursor_unsigned_at(&header, COUNT_AT, GO_WORD);
    image->function_count = count;
    return cursor_unsigned_at(&header, 0, 4) == MAGIC && image->instruction_step &&
           count < image->functions.size / INDEX_ENTRY_SIZE;
}

static struct go_image *open_image(struct postmortem *postmortem, struct module *module)
{
    Elf *elf = module_elf(module);
    GElf_Shdr section;
    struct go_image *image = elf && find_section(elf, ".go.buildinfo", &section)
                                 ? ARENA_NEW(&postmortem->arena, struct go_image)
                                 : NULL;
    if (!image)
        return NULL;
    *image = (struct go_image){.postmortem = postmortem, .module = module};
    const char *version = read_version(image, section.sh_addr + module->bias);
    if (!postmortem->arch->go_abi || image->version < GO_OLDEST_VERSION ||
        image->version > GO_NEWEST_VERSION) {
        warnings_add(&postmortem->warnings, "go_unsupported",
                     "%s was built with %s for %s, whose goroutines and panics corewalk cannot "
                     "read; only native stacks are shown",
                     text_file_name(module->path), version ? version : "a Go older than 1.18",
                     postmortem->arch->name);
        return NULL;
    }
    if (find_module_data(image) && open_table(image))
        return image;
    go_warn_of_damage(image, "the table of functions");
    return NULL;
}

static struct images *images_of(struct postmortem *postmortem)
{
    bool is_new;
    return runtime_state(postmortem, &GO_RUNTIME, sizeof(struct images), &is_new);
}

struct go_image *go_image_of(struct postmortem *postmortem, struct module *module)
{
    struct images *images = module ? images_of(postmortem) : NULL;
    void *known = images ? map_get(&images->by_module, (uintptr_t)module) : NULL;
    if (known || !images)
        return known == images ? NULL : known;
    struct go_image *image = open_image(postmortem, module);
    map_put(&images->by_module, &postmortem->arena, (uintptr_t)module,
            image ? image : (void *)images);
    return image && ARRAY_PUSH(&postmortem->arena, &images->found, image) ? image : NULL;
}

struct go_image *go_image_at(struct postmortem *postmortem, size_t index)
{
    const struct images *images = images_of(postmortem);
    return images && index < images->found.count ? images->found.items[index] : NULL;
}
