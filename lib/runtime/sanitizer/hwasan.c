#include "runtime/sanitizer/hwasan.h"

#include "runtime/sanitizer/report_text.h"
#include "runtime/sanitizer/runtime_data.h"

/* clang puts a global's tag in its symbol. gcc tags no globals. */
static bool locate_global(struct postmortem *postmortem, uint64_t address, uint8_t tag,
                          struct location *out)
{
    struct module *module = module_set_find(postmortem->modules, address);
    size_t count = 0;
    const struct symbol *symbols = module ? module_symbols(module, &count) : NULL, *best = NULL;
    uint64_t reach = HWASAN_REACH;
    for (size_t i = 0; i < count; i++) {
        struct extent object = {.start = symbols[i].start, .size = symbols[i].size};
        if (symbols[i].tag == tag && extent_distance(&object, address) < reach) {
            best = &symbols[i];
            reach = extent_distance(&object, address);
        }
    }
    if (best)
        location_by_symbol(postmortem, module, best, address, out);
    return best != NULL;
}

static bool locate_by_history(struct postmortem *postmortem, struct module *runtime,
                              uint64_t address, uint8_t tag, struct location *out)
{
    struct tagged_local local;
    if (!hwasan_search_history(postmortem, runtime, address, tag, &local))
        return false;
    if (local.live.frame)
        return location_by_local(postmortem, local.live, local.object.start, &local.object, address,
                                 out);
    out->region = "stack";
    out->tid = local.live.stack->thread->tid;
    out->function = local.function;
    extent_describe(postmortem, &local.object, address, out);
    location_say(postmortem, out, "in a frame of %s that has returned",
                 out->function ? out->function : "??");
    return true;
}

/* A granule that is only partly used has its size in place of a tag, and the tag in its last byte.
 */
static bool granule_has_tag(const struct postmortem *postmortem, const struct tag_map *map,
                            size_t index, uint8_t tag)
{
    uint8_t last;
    return map->tags[index] == tag ||
           (map->tags[index] && map->tags[index] < HWASAN_GRANULE &&
            memory_read(postmortem->memory, map->start + (index + 1) * HWASAN_GRANULE - 1, &last,
                        1) &&
            last == tag);
}

static bool locate_by_granule(struct postmortem *postmortem, const struct tag_map *map,
                              size_t index, uint8_t tag, uint64_t address, struct location *out)
{
    struct extent granule = {.start = map->start + index * HWASAN_GRANULE, .size = HWASAN_GRANULE};
    struct live_frame live;
    if (!location_find_frame(postmortem, granule.start, &live))
        return false;
    if (location_by_local(postmortem, live, granule.start, &(struct extent){0}, address, out))
        return true;
    /* Optimising gcc often gives a tagged variable no location. */
    if (extent_distance(&granule, address))
        location_say(postmortem, out, "%s a variable with the tag 0x%02x",
                     extent_relation(&granule, address, &postmortem->arena), tag);
    location_by_frame(postmortem, live, out);
    return true;
}

/* gcc's code keeps no history, but the report lists the tags of the memory around its address. */
static bool locate_by_tag_map(struct postmortem *postmortem, uint64_t address, uint8_t tag,
                              struct location *out)
{
    struct sanitizer_finding finding;
    struct reported_block block;
    struct tag_map map;
    if (!sanitizer_read_report(postmortem, &finding, &block) ||
        !sanitizer_parse_tags(finding.report,
                              finding.first_bad_byte & postmortem->arch->address_mask, &map))
        return false;
    size_t middle = (address - map.start) / HWASAN_GRANULE;
    /* Outwards from the address, the lower side first. */
    for (size_t step = 0; middle < map.count && step < 2 * map.count; step++) {
        size_t index = step % 2 ? middle - (step + 1) / 2 : middle + step / 2;
        if (index < map.count && granule_has_tag(postmortem, &map, index, tag))
            return locate_by_granule(postmortem, &map, index, tag, address, out);
    }
    return false;
}

bool hwasan_locate(struct postmortem *postmortem, uint64_t address, uint8_t tag,
                   struct location *out)
{
    struct module *runtime = sanitizer_runtime(postmortem, "hwasan");
    return runtime && (locate_global(postmortem, address, tag, out) ||
                       locate_by_history(postmortem, runtime, address, tag, out) ||
                       locate_by_tag_map(postmortem, address, tag, out));
}
