/* Addresses in a module: functions and globals. */
#include "base/text.h"
#include "module/demangle.h"
#include "process/evidence.h"
#include "process/location/regions.h"

#include <inttypes.h>

enum { SYMBOLS_SEARCHED = 8 };

static struct extent extent_of(const struct symbol *symbol)
{
    return (struct extent){symbol->start, symbol->size, symbol->name, NULL, 0, NULL};
}

/* The nearest sized object on either side. Markers such as _end lie between them. */
static struct extent find_neighbour(struct module *module, uint64_t address)
{
    size_t count;
    const struct symbol *symbols = module_symbols(module, &count);
    const struct symbol *at = array_find_at_or_before(symbols, count, sizeof *symbols, address);
    size_t next = at ? (size_t)(at - symbols) + 1 : 0;
    struct extent best = {0};
    for (size_t i = next - MIN(next, SYMBOLS_SEARCHED); i < MIN(next + SYMBOLS_SEARCHED, count);
         i++) {
        struct extent object = extent_of(&symbols[i]);
        if (symbols[i].kind == SYMBOL_OBJECT && object.size &&
            extent_distance(&object, address) <= EXTENT_NEARBY)
            extent_keep_nearer(&best, &object, address);
    }
    return best;
}

void location_name_global(struct postmortem *postmortem, struct extent *object)
{
    const struct variable *variable = variable_at_address(postmortem->debug, object->start);
    Dwarf_Die die = variable ? variable->die : (Dwarf_Die){0};
    const char *name = variable ? debug_info_qualified_name(postmortem->debug, &die) : NULL;
    name = name ? name : demangle_name(&postmortem->arena, object->name);
    object->name = name ? name : "";
    if (variable)
        extent_set_variable(postmortem, object, variable);
}

/* The first byte of one global is also the first byte past the one before. */
static void mention_overrun(struct postmortem *postmortem, struct module *module, uint64_t address,
                            struct location *out)
{
    const struct symbol *before = module_symbol_at(module, address - 1);
    if (!before || before->kind != SYMBOL_OBJECT || before->start + before->size != address)
        return;
    const char *name = demangle_name(&postmortem->arena, before->name);
    location_say(postmortem, out, "and 0 bytes after `%s`", name ? name : before->name);
}

/* String literals have no symbols, so their place between two globals is no overrun of either. */
static const char *constant_text(struct postmortem *postmortem, uint64_t address)
{
    enum { SHORTEST = 3 }; /* fewer letters are as likely to be a number */
    const char *text =
        evidence_is_writable(postmortem, address) ? NULL : evidence_text(postmortem, address);
    size_t length = 0;
    while (text && text[length] && !(text[length] & 0x80))
        length++;
    return length >= SHORTEST ? text : NULL;
}

void location_by_global(struct postmortem *postmortem, struct module *module, struct extent *global,
                        uint64_t address, struct location *out)
{
    location_name_global(postmortem, global);
    out->region = "global";
    extent_describe(postmortem, global, address, out);
    if (address == global->start)
        mention_overrun(postmortem, module, address, out);
}

static bool describe_global(struct postmortem *postmortem, struct module *module, uint64_t address,
                            struct location *out)
{
    const struct symbol *symbol = module_symbol_at(module, address);
    bool is_inside = symbol && symbol->size;
    if (!is_inside && constant_text(postmortem, address))
        return false;
    struct extent global = is_inside ? extent_of(symbol) : find_neighbour(module, address);
    if (global.name)
        location_by_global(postmortem, module, &global, address, out);
    return global.name != NULL;
}

static bool describe_function(struct postmortem *postmortem, struct module *module,
                              uint64_t address, struct location *out)
{
    const struct symbol *symbol = module_symbol_at(module, address);
    const struct place *place =
        symbol && symbol->kind == SYMBOL_FUNCTION ? place_at(postmortem->debug, address) : NULL;
    const struct place_level *level = place ? &place->levels[place->level_count - 1] : NULL;
    if (!level || !level->function)
        return false;
    out->region = "function";
    out->object = level->function;
    out->has_offset = true;
    out->offset = (int64_t)(address - symbol->start);
    out->has_size = symbol->size != 0;
    out->size = symbol->size;
    location_say(postmortem, out, "%" PRId64 " bytes into the function `%s`", out->offset,
                 level->function);
    if (level->file && level->line) {
        out->file = level->file;
        out->line = level->line;
        location_say(postmortem, out, "at %s:%u", text_file_name(level->file), level->line);
    }
    return true;
}

void location_name_module(struct postmortem *postmortem, const struct module *module,
                          struct location *out)
{
    out->module = module->path;
    if (!module->is_executable)
        location_say(postmortem, out, "in %s", text_file_name(module->path));
}

void location_by_symbol(struct postmortem *postmortem, const struct module *module,
                        const struct symbol *symbol, uint64_t address, struct location *out)
{
    struct extent object = extent_of(symbol);
    location_name_global(postmortem, &object);
    out->region = "global";
    extent_describe(postmortem, &object, address, out);
    location_name_module(postmortem, module, out);
}

struct module *location_module_near(const struct postmortem *postmortem, uint64_t address)
{
    struct module *module = module_set_find(postmortem->modules, address);
    return module || module_set_is_mapped(postmortem->modules, address)
               ? module
               : module_set_find(postmortem->modules, address - EXTENT_NEARBY);
}

bool location_in_module(struct postmortem *postmortem, uint64_t address, struct location *out)
{
    struct module *module = location_module_near(postmortem, address);
    if (!module)
        return false;
    if (describe_function(postmortem, module, address, out) ||
        describe_global(postmortem, module, address, out)) {
        location_name_module(postmortem, module, out);
    } else if (module_set_find(postmortem->modules, address)) {
        out->module = module->path;
        out->region = "module";
        out->has_offset = true;
        out->offset = (int64_t)(address - module->start);
        location_say(postmortem, out, "%s of %s, at offset 0x%" PRIx64 ", where no symbol is known",
                     module_set_is_code(postmortem->modules, address) ? "the code or constants"
                                                                      : "the data",
                     text_file_name(module->path), address - module->start);
        const char *text = constant_text(postmortem, address);
        if (text && !postmortem->options.redact)
            location_say(postmortem, out, "holding the text \"%.40s\"", text);
    }
    return out->region != NULL;
}
