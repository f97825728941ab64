#include "module/internal.h"

bool module_turn_to(const struct module *module, enum module_part part)
{
    const struct module_guard *guard = module ? module->files->set->options.guard : NULL;
    if (!guard)
        return true;
    for (size_t i = 0; i < guard->omission_count; i++) {
        const struct omission *omission = &guard->omissions[i];
        if (omission->part >= part &&
            (omission->every_module || omission->module_start == module->start))
            return false;
    }
    guard->trail->module_start = module->start;
    guard->trail->part = part;
    guard->trail->steps++;
    return true;
}

void module_set_step(const struct module_set *set, uint64_t bytes)
{
    struct module_trail *trail = set->options.guard ? set->options.guard->trail : NULL;
    if (!trail)
        return;
    trail->steps++;
    if (bytes > trail->largest_file)
        trail->largest_file = bytes;
}

void module_set_will_fetch(const struct module_set *set)
{
    const struct module_guard *guard = set->options.guard;
    if (guard && guard->before_fetching)
        guard->before_fetching();
}

static const char *describe_subject(const struct module_set *set, const struct omission *omission)
{
    if (omission->every_module)
        return "every module";
    for (size_t i = 0; i < set->modules.count; i++)
        if (set->modules.items[i]->start == omission->module_start)
            return module_describe(set->modules.items[i]);
    return "a module";
}

void module_set_warn_of_omissions(const struct module_set *set)
{
    const struct module_guard *guard = set->options.guard;
    for (size_t i = 0; guard && i < guard->omission_count; i++) {
        const struct omission *omission = &guard->omissions[i];
        warnings_add(set->warnings, "analysis_repeated",
                     "the analysis %s, and was repeated without the %s of %s; if a file is "
                     "damaged, get a fresh copy",
                     omission->cause, omission->part == PART_DWARF ? "debug information" : "files",
                     describe_subject(set, omission));
    }
}
