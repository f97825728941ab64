#include "process/evidence.h"
#include "runtime/sanitizer/asan.h"
#include "runtime/sanitizer/runtime_data.h"

/* The words of struct __asan_global, in sanitizer_common's asan_interface_internal.h. */
enum { START, SIZE, SIZE_WITH_REDZONE, NAME, MODULE_NAME, HAS_DYNAMIC_INIT, SOURCE_LOCATION };
enum { REDZONE_GRANULE = 32, LARGEST_REDZONE = 1 << 19 };

struct search {
    struct postmortem *postmortem;
    const struct module *module;
    uint64_t address;
    struct extent *nearest, *redzone_owner;
};

static bool is_descriptor(const struct module *module, const uint64_t *words)
{
    uint64_t extent = module->end - module->start;
    return words[START] - module->start < extent && words[NAME] - module->start < extent &&
           words[MODULE_NAME] - module->start < extent && words[START] % REDZONE_GRANULE == 0 &&
           words[SIZE_WITH_REDZONE] % REDZONE_GRANULE == 0 &&
           words[SIZE] < words[SIZE_WITH_REDZONE] &&
           words[SIZE_WITH_REDZONE] - words[SIZE] <= LARGEST_REDZONE &&
           words[HAS_DYNAMIC_INIT] <= 1;
}

static bool offer_descriptor(void *context, const uint64_t *words)
{
    struct search *search = context;
    struct postmortem *postmortem = search->postmortem;
    struct extent global = {.start = words[START], .size = words[SIZE]};
    uint64_t offset = search->address - global.start;
    if (!is_descriptor(search->module, words) ||
        (offset >= words[SIZE_WITH_REDZONE] && -offset > EXTENT_NEARBY))
        return false;
    global.name = evidence_text(postmortem, words[NAME]);
    if (!global.name)
        return false;
    /* gcc names a string literal by its label. */
    if (*global.name == '*')
        global.name = "<string literal>";
    uint64_t source = words[SOURCE_LOCATION], line;
    if (source &&
        memory_read_unsigned(postmortem->memory, source + postmortem->arch->word_size, 4, &line)) {
        global.file = evidence_text(postmortem, evidence_word(postmortem, source, 0));
        global.line = global.file ? line : 0;
    }
    extent_keep_nearer(search->nearest, &global, search->address);
    if (offset >= global.size && offset < words[SIZE_WITH_REDZONE])
        *search->redzone_owner = global;
    return offset < global.size;
}

bool asan_find_global(struct postmortem *postmortem, struct module *module, uint64_t address,
                      struct extent *nearest, struct extent *redzone_owner)
{
    *nearest = *redzone_owner = (struct extent){0};
    if (!sanitizer_runtime(postmortem, "asan"))
        return false;
    struct search search = {postmortem, module, address, nearest, redzone_owner};
    if (sanitizer_search_data(postmortem, module, true, offer_descriptor, &search) ||
        redzone_owner->name)
        return true;
    /* Nothing guards the bytes before the first global, and they may be another object's. */
    const struct symbol *symbol = module_symbol_at(module, address);
    return nearest->name && !(symbol && symbol->size);
}
