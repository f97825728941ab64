/* The GDB JIT interface: a list, from __jit_debug_descriptor, of object files in memory. */
#include "base/text.h"
#include "process/evidence.h"
#include "runtime/jit/jit.h"

#include <elf.h>
#include <string.h>

enum { INTERFACE_VERSION = 1, MOST_OBJECTS = 20000 };
#define MOST_BYTES (UINT64_C(1) << 30)

typedef ARRAY(struct memory_object) object_list;

/* Opening every library to look for the symbol would cost more than the rest of the report. */
static bool may_define_it(const struct module *module)
{
    const char *name = text_file_name(module->path);
    return module->status != MODULE_NOT_NEEDED || module->is_executable ||
           strcasestr(name, "llvm") || strcasestr(name, "jit") || strcasestr(name, "julia");
}

/* The descriptor is two 32-bit numbers, the latest entry and the first. An entry is the next one,
 * the previous one, the file's address, and its size in 64 bits. */
static void list_objects(struct postmortem *postmortem, uint64_t descriptor, object_list *out)
{
    const struct arch *arch = postmortem->arch;
    uint64_t version, bytes = 0, previous = 0;
    if (!memory_read_unsigned(postmortem->memory, descriptor, 4, &version) ||
        version != INTERFACE_VERSION)
        return;
    size_t size_offset = roundup(3 * arch->word_size, arch->machine == EM_386 ? 4 : 8);
    uint64_t entry = evidence_word(postmortem, descriptor + 8, 1);
    for (; entry; previous = entry, entry = evidence_word(postmortem, entry, 0)) {
        struct memory_object object = {.address = evidence_word(postmortem, entry, 2)};
        if (evidence_word(postmortem, entry, 1) != previous ||
            !memory_read_unsigned(postmortem->memory, entry + size_offset, 8, &object.size) ||
            out->count == MOST_OBJECTS || object.size > MOST_BYTES - bytes ||
            !ARRAY_PUSH(&postmortem->arena, out, object))
            break;
        bytes += object.size;
    }
    if (entry && !postmortem->core->slim_version)
        warnings_add(&postmortem->warnings, "jit_unnamed",
                     "the JIT's list of its code is damaged or too long after %zu entries, so "
                     "some frames may lack names",
                     out->count);
}

bool jit_add_objects(struct postmortem *postmortem)
{
    object_list objects = {0};
    for (size_t i = 0; i < module_set_count(postmortem->modules); i++) {
        struct module *module = module_set_at(postmortem->modules, i);
        const struct symbol *descriptor =
            may_define_it(module) ? module_symbol_named(module, "__jit_debug_descriptor") : NULL;
        if (descriptor)
            list_objects(postmortem, descriptor->start, &objects);
    }
    return module_set_add_generated(postmortem->modules, objects.items, objects.count) > 0;
}
