#include "cmd/triage/collection.h"

#include "base/file.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Of the copies of one crash, the one that counts comes first. */
static int compare_crashes(const void *left, const void *right)
{
    const struct crash_record *a = left, *b = right;
    int order = ORDER(a->identity, b->identity);
    if (order || !a->identity)
        return order;
    order = ORDER((uintptr_t)a->family, (uintptr_t)b->family);
    order = order ? order : b->is_earlier - a->is_earlier;
    return order ? order : triage_member_compare(b->input, b->line, a->input, a->line);
}

struct collection collection_start(struct arena *arena)
{
    return (struct collection){
        arena, {arena, sizeof(struct crash_record), compare_crashes, .failure = 0}, .examples = -1};
}

static const char *keep(struct collection *self, const char *string)
{
    return intern_string(&self->strings, string, self->arena);
}

#define KEEP_RECORD(self, type, ...)                                                               \
    ((const struct type *)intern(&(self)->records, &(struct type){__VA_ARGS__},                    \
                                 sizeof(struct type), (self)->arena))

static struct family *family_of(struct collection *self, const struct kin *kin)
{
    struct arena *arena = self->arena;
    const uintptr_t key[] = {(uintptr_t)keep(self, kin->signature),
                             (uintptr_t)keep(self, kin->previous), (uintptr_t)keep(self, kin->site),
                             (uintptr_t)keep(self, kin->build_id),
                             (uintptr_t)kin->lacks * 2 + kin->has_lines};
    struct family *family = map_get_bytes(&self->families, key, sizeof key);
    if (family)
        return family;
    family = ARENA_NEW(arena, struct family);
    if (!family || !ARRAY_PUSH(arena, &self->kins, &family->kin) ||
        !map_put_bytes(&self->families, arena, key, sizeof key, family))
        return NULL;
    struct kin *copy = &family->kin;
    *copy = *kin;
    const char **strings[] = {&copy->signature, &copy->previous,       &copy->site,
                              &copy->build_id,  &copy->kind,           &copy->variety,
                              &copy->frames,    &copy->possible_callee};
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        *strings[i] = keep(self, *strings[i]);
    return arena->failed ? NULL : family;
}

bool example_is_later(const struct example *one, const struct example *other)
{
    if (!other || !other->input)
        return true;
    int order = ORDER(one->time, other->time);
    return (order ? order
                  : triage_member_compare(one->input, one->line, other->input, other->line)) > 0;
}

static void replace_text(struct output *kept, const char *text, struct arena *arena)
{
    kept->arena = arena;
    kept->size = 0;
    if (text)
        output_bytes(kept, text, strlen(text) + 1);
}

/* An example takes the place of the last, so the file grows with the bugs and not the crashes. */
static bool keep_example(struct collection *self, struct example *example,
                         const struct finding *finding, struct error *error)
{
    const struct sighting *sighting = &finding->sighting;
    example->input = finding->input;
    example->line = sighting->line;
    example->time = sighting->time;
    replace_text(&example->summary, sighting->summary, self->arena);
    replace_text(&example->cause, sighting->cause, self->arena);
    replace_text(&example->arguments, sighting->arguments, self->arena);
    if (self->examples < 0)
        return true;
    example->report_size = finding->report_size;
    if (example->report_size > example->report_room) {
        example->report_at = self->examples_size;
        example->report_room = example->report_size + example->report_size / 2;
        self->examples_size += example->report_room;
    }
    return file_write_at(self->examples, example->report_at, finding->report,
                         finding->report_size) ||
           error_set_errno(error, "cannot keep an example (set TMPDIR to a folder with more room)");
}

uint32_t argument_hash(const char *line)
{
    return XXH32(line, strcspn(line, "\n"), 0) | 1;
}

/* A line of an earlier triage stands for all of its signatures. */
static void add_baseline_group(struct collection *self, const struct sighting *sighting)
{
    struct arena *arena = self->arena;
    const char *frames = sighting->kin.frames;
    char *signatures = arena_printf(arena, "%s\n%s", sighting->kin.signature, frames ? frames : "");
    const struct tally_entry *group =
        intern(&self->records,
               &(struct tally_entry){keep(self, sighting->kin.signature), sighting->group_count},
               sizeof *group, arena);
    for (const char *each; (each = keep(self, strsep(&signatures, "\n")));)
        if (!map_get(&self->baseline_groups, (uintptr_t)each))
            map_put(&self->baseline_groups, arena, (uintptr_t)each, (void *)group);
}

bool collection_add(struct collection *self, const struct finding *finding, struct error *error)
{
    const struct sighting *sighting = &finding->sighting;
    if (sighting->group_count) {
        add_baseline_group(self, sighting);
        return true;
    }
    struct crash_record crash = {.time = sighting->time,
                                 .line = sighting->line,
                                 .input = finding->input,
                                 .is_earlier = sighting->is_earlier,
                                 .family = family_of(self, &sighting->kin),
                                 .host = keep(self, sighting->host)};
    if (!crash.family)
        return error_set_no_memory(error);
    if (sighting->identity)
        crash.identity = XXH64(sighting->identity, strlen(sighting->identity), 0) | 1;
    const struct build *build =
        KEEP_RECORD(self, build, keep(self, sighting->executable), crash.family->kin.build_id);
    crash.software = KEEP_RECORD(self, software, build, keep(self, sighting->libraries));
    if (sighting->doubt)
        crash.doubted =
            KEEP_RECORD(self, doubted, sighting->doubt, keep(self, sighting->doubted_module),
                        keep(self, sighting->doubted_build_id));
    size_t count = 0;
    FOR_EACH_LINE (line, sighting->arguments)
        if (count < SIGHTING_ARGUMENT_LIMIT)
            crash.arguments[count++] = argument_hash(line);
    if (self->arena->failed)
        return error_set_no_memory(error);
    spool_add(&self->crashes, &crash);
    if (crash.is_earlier)
        return true;
    self->first_time = self->has_current ? MIN(self->first_time, crash.time) : crash.time;
    self->last_time = self->has_current ? MAX(self->last_time, crash.time) : crash.time;
    self->has_current = true;
    return !example_is_later(&(struct example){crash.input, crash.line, .time = crash.time},
                             &crash.family->example) ||
           keep_example(self, &crash.family->example, finding, error);
}
