/* A stack as Sentry wants it: the oldest frame first, and not too many. */
#include "analysis/runtime.h"
#include "base/text.h"
#include "report/names.h"
#include "report/registers.h"
#include "report/sentry.h"
#include "report/value_line.h"

/* Sentry cuts a frame's variables at about 2 kB. */
enum { FRAME_VARIABLES_SIZE = 2048, VALUE_SIZE = 512 };

/* One function of the stack, or a gap of `missing` of them. */
struct entry {
    const struct frame *frame;
    size_t level;
    size_t missing;
    bool with_variables;
};

/* Keeps the innermost entries and the outermost, and makes one gap of what lies between. */
struct selection {
    ARRAY(struct entry) entries;
    size_t seen, cut_start, cut_end;
};

static void select_entry(struct selection *selection, struct entry entry, struct arena *arena)
{
    size_t position = selection->seen++, count = selection->entries.count;
    if (position >= selection->cut_start && position < selection->cut_end)
        entry = (struct entry){.missing = entry.frame ? 1 : entry.missing};
    if (!entry.frame && count && !selection->entries.items[count - 1].frame)
        selection->entries.items[count - 1].missing += entry.missing;
    else
        (void)ARRAY_PUSH(arena, &selection->entries, entry);
}

static size_t fold_level_count(const struct stack *stack, const struct fold *fold)
{
    return fold_level_period(stack, fold) * fold->repeats;
}

static struct selection select_entries(const struct sentry_event *event, const struct stack *stack,
                                       size_t limit)
{
    struct fold_walk walk = writer_start_walk(event->writer, stack);
    size_t total = stack->level_count + walk.folds.count;
    for (size_t i = 0; i < walk.folds.count; i++)
        total -= fold_level_count(stack, &walk.folds.items[i]);
    struct selection selection = {0};
    if (total > limit)
        selection =
            (struct selection){.cut_start = limit - limit / 5, .cut_end = total - limit / 5};
    for (const struct frame *frame; (frame = fold_walk_next(&walk));) {
        if (walk.skipped)
            select_entry(&selection,
                         (struct entry){.missing = fold_level_count(stack, walk.skipped)},
                         event->arena);
        for (size_t level = 0; level < frame_level_count(frame); level++)
            select_entry(&selection, (struct entry){.frame = frame, .level = level}, event->arena);
    }
    return selection;
}

/* Keys must differ, so a variable that is shadowed gets a number: "i#2". */
static const char *variable_key(const char *name, const char *const *earlier, size_t count,
                                struct arena *arena)
{
    size_t number = 1;
    for (size_t i = 0; i < count; i++)
        number += strcmp(earlier[i], name) == 0;
    return number == 1 ? name : arena_printf(arena, "%s#%zu", name, number);
}

static void write_variables(struct sentry_event *event, const struct entry *entry)
{
    const struct writer *writer = event->writer;
    struct postmortem *postmortem = writer->postmortem;
    const struct activation *at = &entry->frame->at;
    if (entry->frame->kind == FRAME_SIGNAL || !at->place->levels[entry->level].scopes)
        return;
    struct variable_list variables = place_variables(postmortem->debug, at->place, entry->level);
    ARRAY(const char *) names = {0};
    if (entry->with_variables && variables.count) {
        json_stream_open(event->json, "vars", '{');
        size_t end = event->json->out->size + FRAME_VARIABLES_SIZE;
        for (struct value value; names.count < variables.count && event->json->out->size < end &&
                                 value_read(postmortem->values, &variables.items[names.count], at,
                                            &writer->options->limits, writer->scratch, &value);
             arena_reset(writer->scratch)) {
            const char *name = arena_printf(event->arena, "%.*s", SENTRY_NAME_SIZE,
                                            value_name(&value) ? value_name(&value) : "");
            const char *key =
                name ? variable_key(name, names.items, names.count, event->arena) : NULL;
            if (!key || !ARRAY_PUSH(event->arena, &names, name))
                break;
            char *line = value_line(&value, writer->scratch);
            for (char *space = line; (space = strchr(space, VALUE_LINE_BREAK));)
                *space = ' ';
            json_stream_untrusted_key(event->json, key);
            sentry_write_text(event, NULL, line, VALUE_SIZE);
        }
        json_stream_close(event->json, '}');
    }
    event->left_out.variables += variables.count - names.count;
}

static void write_source(struct sentry_event *event, const struct place_level *level)
{
    if (level->file) {
        const char *path = level->file;
        if (*path != '/' && level->directory && *level->directory == '/')
            path = arena_printf(event->arena, "%s/%s", level->directory, path);
        sentry_write_text(event, "filename", text_file_name(level->file), SENTRY_NAME_SIZE);
        sentry_write_text(event, "abs_path", path, SENTRY_NAME_SIZE);
    }
    if (level->line)
        json_stream_number(event->json, "lineno", level->line);
    if (level->line && level->column)
        json_stream_number(event->json, "colno", level->column);
}

/* Sentry reads `trust`, but its published schema has no such field. So only guessed frames have
 * it, where it is a warning. */
static const char *guess_name(enum frame_trust trust)
{
    return trust == TRUST_SCAN ? "scan" : trust == TRUST_FRAME_POINTER ? "fp" : NULL;
}

static void write_frame(struct sentry_event *event, const struct entry *entry)
{
    const struct frame *frame = entry->frame;
    const struct place_level *level = frame_level(frame, entry->level);
    const struct module *module = frame->at.place->module;
    struct json_stream *json = event->json;
    json_stream_hex(json, "instruction_addr", frame->at.pc);
    sentry_write_text(event, "function", level->function, SENTRY_NAME_SIZE);
    sentry_write_text(event, "symbol", level->linkage_name, SENTRY_NAME_SIZE);
    if (module) {
        event->module_used[module->index] = true;
        sentry_write_text(event, "package", module->path, SENTRY_NAME_SIZE);
        json_stream_hex(json, "image_addr", module->start);
    }
    write_source(event, level);
    json_stream_bool(json, "in_app", frame_level_is_own(frame, entry->level));
    json_stream_string(json, "trust", guess_name(frame->trust));
}

/* Without it, the frames on either side would seem to call one another. */
static void write_gap(struct sentry_event *event, size_t missing)
{
    json_stream_string(event->json, "function",
                       arena_printf(event->arena, "[%zu frames left out]", missing));
    json_stream_bool(event->json, "in_app", false);
    event->left_out.frames += missing;
}

static void write_registers(struct sentry_event *event, const struct stack *stack)
{
    json_stream_open(event->json, "registers", '{');
    struct register_walk walk = {.postmortem = event->writer->postmortem, .stack = stack};
    for (struct named_register each; register_walk_next(&walk, &each);)
        if (!each.floating) /* Sentry's registers have 64 bits */
            json_stream_string(event->json, each.name, each.value);
    json_stream_close(event->json, '}');
}

/* The program's own frames come first, and among them the innermost. */
static void grant_variables(struct entry *entries, size_t count, size_t allowed)
{
    for (int own = 1; own >= 0; own--)
        for (struct entry *entry = entries; entry < entries + count && allowed; entry++)
            if (entry->frame && frame_level_is_own(entry->frame, entry->level) == own) {
                entry->with_variables = true;
                allowed--;
            }
}

void sentry_write_stacktrace(struct sentry_event *event, const struct stack *stack)
{
    const struct sentry_allowance *allowance = event->allowance;
    struct json_stream *json = event->json;
    bool crashed = stack == event->writer->postmortem->stacks;
    struct selection selection =
        select_entries(event, stack, crashed ? allowance->crashed_frames : allowance->other_frames);
    if (!selection.entries.count)
        return; /* an empty list of frames is an error */
    bool shows_variables = writer_shows_variables(event->writer, stack);
    grant_variables(selection.entries.items, selection.entries.count,
                    allowance->frames_with_variables / (crashed ? 1 : 10));
    json_stream_open(json, "stacktrace", '{');
    json_stream_open(json, "frames", '[');
    for (size_t i = selection.entries.count; i--;) {
        const struct entry *entry = &selection.entries.items[i];
        json_stream_open(json, NULL, '{');
        if (entry->frame)
            write_frame(event, entry);
        else
            write_gap(event, entry->missing);
        if (entry->frame && shows_variables)
            write_variables(event, entry);
        json_stream_close(json, '}');
    }
    json_stream_close(json, ']');
    write_registers(event, stack);
    json_stream_close(json, '}');
}
