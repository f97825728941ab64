/* A stack as Sentry wants it: the oldest frame first, and not too many. */
#include "base/text.h"
#include "model/names.h"
#include "model/registers.h"
#include "report/sentry/event.h"
#include "report/value_line.h"

/* Sentry cuts a frame's variables at about 2 kB. */
enum { FRAME_VARIABLES_SIZE = 2048, VALUE_SIZE = 512 };

/* Keys must differ, so a variable that is shadowed gets a number: "i#2". */
static const char *variable_key(const char *name, const char *const *earlier, size_t count,
                                struct arena *arena)
{
    size_t number = 1;
    for (size_t i = 0; i < count; i++)
        number += strcmp(earlier[i], name) == 0;
    return number == 1 ? name : arena_printf(arena, "%s#%zu", name, number);
}

static void write_variables(struct sentry_event *event, const struct source_frame *frame,
                            bool has_room)
{
    const struct writer *writer = event->writer;
    const struct report *report = writer->report;
    struct variable_list variables;
    if (!report->reader->variables(report, frame, &variables))
        return;
    ARRAY(const char *) names = {0};
    if (has_room && variables.count) {
        json_stream_open(event->json, "vars", '{');
        size_t end = event->json->out->size + FRAME_VARIABLES_SIZE;
        for (struct value value; names.count < variables.count && event->json->out->size < end &&
                                 report->reader->value(report, frame, &variables.items[names.count],
                                                       writer->scratch, &value);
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

static void write_frame(struct sentry_event *event, const struct source_frame *frame)
{
    const struct place_level *level = frame->at;
    const struct module *module = frame->place->module;
    struct json_stream *json = event->json;
    /* Sentry would take an address for native code, and symbolicate it. */
    if (frame->kind == SOURCE_INTERPRETED)
        json_stream_string(json, "platform", language_name(level->language));
    else
        json_stream_hex(json, "instruction_addr", frame->machine->at.pc);
    sentry_write_text(event, "function", level->function, SENTRY_NAME_SIZE);
    sentry_write_text(event, "symbol", level->linkage_name, SENTRY_NAME_SIZE);
    if (module) {
        event->module_used[module->index] = true;
        sentry_write_text(event, "package", module->path, SENTRY_NAME_SIZE);
        json_stream_hex(json, "image_addr", module->start);
    }
    write_source(event, level);
    json_stream_bool(json, "in_app", frame->is_own);
    json_stream_string(json, "trust", guess_name(frame->machine->trust));
    /* Sentry symbolicates each frame without this mark again, and replaces it with all the
     * functions that are inlined at its address. Frames that have no line are left for it to
     * improve. */
    if (level->scopes || level->line || frame->kind == SOURCE_SIGNAL ||
        frame->place->candidates.count) {
        json_stream_open(json, "data", '{');
        json_stream_string(json, "symbolicator_status", "symbolicated");
        json_stream_close(json, '}');
    }
}

/* Without it, the frames on either side would seem to call one another. */
static void write_gap(struct sentry_event *event, size_t missing)
{
    json_stream_open(event->json, NULL, '{');
    json_stream_string(event->json, "function",
                       arena_printf(event->arena, "[%zu frames left out]", missing));
    json_stream_bool(event->json, "in_app", false);
    json_stream_close(event->json, '}');
    event->left_out.frames += missing;
}

static void write_registers(struct sentry_event *event, const struct stack *stack)
{
    json_stream_open(event->json, "registers", '{');
    struct register_walk walk = {.report = event->writer->report, .stack = stack};
    for (struct named_register each; register_walk_next(&walk, &each);)
        if (!each.floating) /* Sentry's registers have 64 bits */
            json_stream_string(event->json, each.name, each.value);
    json_stream_close(event->json, '}');
}

struct entry {
    struct source_frame frame;
    bool with_variables;
};

/* The program's own frames come first, and among them the newest. */
static void grant_variables(struct entry *entries, size_t count, size_t allowed)
{
    for (int own = 1; own >= 0; own--)
        for (struct entry *entry = entries; entry < entries + count && allowed; entry++)
            if (entry->frame.is_own == own) {
                entry->with_variables = true;
                allowed--;
            }
}

void sentry_write_stacktrace(struct sentry_event *event, const struct stack *stack)
{
    const struct report *report = event->writer->report;
    const struct sentry_allowance *allowance = event->allowance;
    struct json_stream *json = event->json;
    bool crashed = stack == report->stacks;
    size_t most = crashed ? allowance->crashed_frames : allowance->other_frames;
    size_t oldest = MAX(most / 5, 1);
    struct frame_cursor cursor = frame_cursor_start(
        report, stack, (struct frame_limit){most, most - oldest, oldest, false}, event->arena);
    ARRAY(struct entry) entries = {0};
    for (struct entry entry = {0}; frame_cursor_next(&cursor, &entry.frame);)
        (void)ARRAY_PUSH(event->arena, &entries, entry);
    if (!entries.count)
        return; /* an empty list of frames is an error */
    grant_variables(entries.items, entries.count,
                    allowance->frames_with_variables / (crashed ? 1 : 10));
    json_stream_open(json, "stacktrace", '{');
    json_stream_open(json, "frames", '[');
    for (const struct entry *entry = entries.items + entries.count; entry-- > entries.items;) {
        json_stream_open(json, NULL, '{');
        write_frame(event, &entry->frame);
        if (report_shows_variables(report, stack))
            write_variables(event, &entry->frame, entry->with_variables);
        json_stream_close(json, '}');
        if (entry->frame.gap.count)
            write_gap(event, entry->frame.gap.count);
    }
    json_stream_close(json, ']');
    if (stack >= report->stacks && stack < report->stacks + report->stack_count)
        write_registers(event, stack);
    json_stream_close(json, '}');
}
