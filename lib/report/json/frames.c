#include "report/json/frames.h"

#include "model/excerpt.h"
#include "model/names.h"

enum { MAX_INVARIANTS_SIZE = 4 << 20 }; /* beyond it, they are read again in each frame */

/* Its length is known when it is compiled, which makes the copy a few moves. */
#define LITERAL(out, text) output_bytes(out, "" text, sizeof(text) - 1)

static struct json_fragment finish_fragment(struct output *out, const struct writer *writer)
{
    const char *bytes = out->failure ? NULL : arena_copy(writer->arena, out->bytes, out->size);
    writer->arena->failed |= !bytes;
    return bytes ? (struct json_fragment){bytes, out->size} : (struct json_fragment){"", 0};
}

/* From a value's name, or just after it if the label has none, up to its status. */
static struct json_fragment make_label(const struct writer *writer, const struct label *label,
                                       const struct variable *variable)
{
    struct output out = output_to_string(writer->scratch);
    struct json_stream json = {&out, .after_value = !label->name};
    if (label->name)
        json_stream_open(&json, NULL, '{');
    json_stream_string(&json, "name", label->name);
    if (variable)
        json_stream_string(&json, "role", variable_role_name(variable->role));
    json_stream_string(&json, "type", label->type);
    json_stream_key(&json, "status");
    return finish_fragment(&out, writer);
}

static inline struct json_fragment label_fragment(struct json_frames *frames,
                                                  const struct label *label,
                                                  const struct variable *variable)
{
    const struct writer *writer = frames->writer;
    while (frames->labels.count <= label->id)
        if (!ARRAY_PUSH(writer->arena, &frames->labels, (struct json_fragment){0}))
            return (struct json_fragment){"", 0};
    struct json_fragment *fragment = &frames->labels.items[label->id];
    if (!fragment->bytes)
        *fragment = make_label(writer, label, variable);
    return *fragment;
}

/* Most values are numbers, and this takes the room for one at once. */
static inline void write_number(struct output *out, struct json_fragment label,
                                const struct value *value)
{
    static const char middle[] = "\"ok\",\"value\":\"";
    char *at = output_extend(out, label.size + strlen(middle) + value->number_size + 1);
    if (!at)
        return;
    at = mempcpy(at, label.bytes, label.size);
    at = mempcpy(at, middle, strlen(middle));
    at = mempcpy(at, value->value, value->number_size);
    *at = '"';
}

static void write_status_and_value(struct output *out, const struct value *value)
{
    if (value->status == VALUE_OK) {
        LITERAL(out, "\"ok\"");
    } else {
        output_char(out, '"');
        output_text(out, value_status_name(value->status));
        output_char(out, '"');
    }
    if (value->value) {
        LITERAL(out, ",\"value\":");
        json_stream_quote(out, value->value, strlen(value->value));
    }
}

static void write_rare_fields(struct output *out, const struct value *value)
{
    struct json_stream json = {out, .after_value = true};
    if (value->has_length) {
        json_stream_key(&json, "length");
        output_unsigned(out, value->length);
    }
    json_stream_string(&json, "dynamic_type", value->dynamic_type);
    if (value->bad_pointer)
        json_stream_bool(&json, "bad_pointer", true);
    if (value->freed)
        json_stream_bool(&json, "freed", true);
    if (value->redacted)
        json_stream_bool(&json, "redacted", true);
    if (value->truncated)
        json_stream_bool(&json, "truncated", true);
}

static void write_value(struct json_frames *frames, struct output *out, const struct value *value,
                        const struct variable *variable)
{
    struct json_fragment label = label_fragment(frames, value->label, variable);
    if (!value->label->name) {
        LITERAL(out, "{\"name\":\"");
        output_text(out, value->name ? value->name : "");
        output_char(out, '"');
    }
    if (value->number_size && value->status == VALUE_OK) {
        write_number(out, label, value);
    } else {
        output_bytes(out, label.bytes, label.size);
        write_status_and_value(out, value);
    }
    if (value->text) {
        LITERAL(out, ",\"text\":");
        json_stream_quote(out, value->text, value->text_size);
    }
    if (value->symbol) {
        LITERAL(out, ",\"symbol\":");
        json_stream_quote(out, value->symbol, strlen(value->symbol));
    }
    if (value->has_length || value->bad_pointer || value->freed || value->truncated ||
        value->redacted || value->dynamic_type)
        write_rare_fields(out, value);
    if (value->child_count ||
        (value->has_length && !value->length && !value->text && !value->redacted)) {
        LITERAL(out, ",\"children\":[");
        for (uint32_t i = 0; i < value->child_count; i++) {
            if (i)
                output_char(out, ',');
            write_value(frames, out, &value->children[i], NULL);
        }
        output_char(out, ']');
    }
    if (value->at_entry) {
        LITERAL(out, ",\"entry_value\":");
        write_value(frames, out, value->at_entry, NULL);
    }
    output_char(out, '}');
}

void json_value_write(struct json_stream *json, const char *key, const struct value *value)
{
    struct writer writer = {
        .out = json->out, .arena = json->out->arena, .scratch = json->out->arena};
    struct json_frames frames = {.writer = &writer};
    json_stream_key(json, key);
    write_value(&frames, json->out, value, NULL);
}

/* A variable that is the same in every frame at its place, or else nothing. One that does need its
 * frame, such as a variable-length array, is unavailable without it. */
static struct json_fragment make_invariant(struct json_frames *frames,
                                           const struct variable *variable)
{
    const struct writer *writer = frames->writer;
    struct value value;
    if (frames->invariants_size > MAX_INVARIANTS_SIZE || !variable_is_invariant(variable) ||
        !writer->report->reader->value(writer->report, NULL, variable, writer->scratch, &value) ||
        value.status == VALUE_UNAVAILABLE)
        return (struct json_fragment){"", 0};
    struct output out = output_to_string(writer->scratch);
    write_value(frames, &out, &value, variable);
    frames->invariants_size += out.size;
    return finish_fragment(&out, writer);
}

static struct json_fragment invariant_fragment(struct json_frames *frames,
                                               const struct variable *variable)
{
    while (frames->invariants.count <= variable->id)
        if (!ARRAY_PUSH(frames->writer->arena, &frames->invariants, (struct json_fragment){0}))
            return (struct json_fragment){0};
    struct json_fragment *invariant = &frames->invariants.items[variable->id];
    if (!invariant->bytes)
        *invariant = make_invariant(frames, variable);
    return *invariant;
}

/* False when out of memory. */
static bool write_variable(struct json_frames *frames, const struct variable *variable,
                           const struct source_frame *frame)
{
    const struct writer *writer = frames->writer;
    struct json_fragment invariant = {0};
    if (frame->kind != SOURCE_INTERPRETED)
        invariant = invariant_fragment(frames, variable);
    struct value value;
    if (invariant.size)
        output_bytes(writer->out, invariant.bytes, invariant.size);
    else if (writer->report->reader->value(writer->report, frame, variable, writer->scratch,
                                           &value))
        write_value(frames, writer->out, &value, variable);
    else
        return false;
    arena_reset(writer->scratch);
    return true;
}

static void write_variables(struct json_frames *frames, const struct source_frame *frame)
{
    const struct writer *writer = frames->writer;
    struct variable_list variables;
    if (!writer->report->reader->variables(writer->report, frame, &variables))
        return;
    LITERAL(writer->out, ",\"variables\":[");
    for (size_t i = 0, written = 0; i < variables.count; i++) {
        if (writer->options->is_brief && variables.items[i].role != ROLE_ARGUMENT)
            continue;
        if (written++)
            output_char(writer->out, ',');
        if (!write_variable(frames, &variables.items[i], frame))
            break;
    }
    output_char(writer->out, ']');
    if (variables.is_cut)
        LITERAL(writer->out, ",\"variables_truncated\":true");
}

static void write_address(struct output *out, const struct module *module, uint64_t pc)
{
    output_hex(out, pc);
    if (module) {
        LITERAL(out, "\",\"module_offset\":\"");
        output_hex(out, pc - module->start);
    }
    output_char(out, '"');
}

static struct json_level make_level(const struct writer *writer, const struct place *place,
                                    const struct place_level *level, uint64_t pc)
{
    struct output out = output_to_string(writer->scratch);
    struct json_stream json = {&out, .after_value = true};
    write_address(&out, place->module, pc);
    size_t address_size = out.size;
    json_stream_string(&json, "module", place->module ? place->module->path : NULL);
    json_stream_string(&json, "function", level->function);
    json_stream_string(&json, "qualified_name", level->qualified_name);
    if (place->candidates.count) {
        json_stream_open(&json, "function_candidates", '[');
        for (size_t i = 0; i < place->candidates.count; i++)
            json_stream_string(&json, NULL, place->candidates.items[i]);
        json_stream_close(&json, ']');
    }
    json_stream_string(&json, "language", language_name(level->language));
    json_stream_string(&json, "linkage_name", level->linkage_name);
    json_stream_string(&json, "file", level->file);
    if (level->line)
        json_stream_number(&json, "line", level->line);
    if (level->line && level->column)
        json_stream_number(&json, "column", level->column);
    struct json_fragment whole = finish_fragment(&out, writer);
    return (struct json_level){whole, pc, MIN(address_size, whole.size)};
}

static const struct json_level *levels_of(struct json_frames *frames, const struct place *place,
                                          uint64_t pc)
{
    const struct writer *writer = frames->writer;
    while (frames->places.count <= place->id)
        if (!ARRAY_PUSH(writer->arena, &frames->places, NULL))
            return NULL;
    struct json_level **levels = &frames->places.items[place->id];
    if (!*levels) {
        *levels = arena_alloc(writer->arena, place->level_count, sizeof **levels);
        for (size_t i = 0; *levels && i < place->level_count; i++)
            (*levels)[i] = make_level(writer, place, &place->levels[i], pc);
        arena_reset(writer->scratch);
    }
    return *levels;
}

/* From a frame's kind up to its pc. */
static struct json_fragment nature_fragment(struct json_frames *frames,
                                            const struct source_frame *frame)
{
    size_t key = ((size_t)frame->kind << 2 | frame->role) << 4 | frame->machine->trust;
    struct json_fragment *fragment = &frames->natures[key];
    if (!fragment->bytes) {
        struct output out = output_to_string(frames->writer->scratch);
        struct json_stream json = {&out, .after_value = true};
        json_stream_string(&json, "kind", source_kind_name(frame->kind));
        json_stream_string(&json, "role", source_role_name(frame->role));
        json_stream_string(&json, "trust", frame_trust_name(frame->machine->trust));
        LITERAL(&out, ",\"pc\":\"");
        *fragment = finish_fragment(&out, frames->writer);
    }
    return *fragment;
}

static void write_source(const struct writer *writer, struct json_stream *json,
                         const struct source_frame *frame)
{
    enum { LINES_AROUND = 5 };
    struct excerpt excerpt;
    if (!excerpt_read(writer->report, frame, LINES_AROUND, writer->scratch, &excerpt))
        return;
    json_stream_open(json, "source", '{');
    json_stream_number(json, "first_line", excerpt.first_line);
    json_stream_open(json, "lines", '[');
    for (size_t i = 0; i < excerpt.lines.count; i++)
        json_stream_string(json, NULL, excerpt.lines.items[i]);
    json_stream_close(json, ']');
    if (excerpt.newer_than_program)
        json_stream_bool(json, "newer_than_program", true);
    json_stream_close(json, '}');
}

static void write_frame(struct json_frames *frames, struct json_stream *json,
                        const struct source_frame *frame, bool with_variables)
{
    struct output *out = json->out;
    uint64_t pc = frame->machine->at.pc;
    const struct json_level *levels = levels_of(frames, frame->place, pc);
    if (!levels)
        return;
    json_stream_key(json, NULL);
    LITERAL(out, "{\"index\":");
    output_unsigned(out, frame->index);
    struct json_fragment nature = nature_fragment(frames, frame);
    output_bytes(out, nature.bytes, nature.size);
    const struct json_level *level = &levels[frame->level];
    size_t stale = level->pc == pc ? 0 : level->address_size;
    if (stale)
        write_address(out, frame->place->module, pc);
    output_bytes(out, level->whole.bytes + stale, level->whole.size - stale);
    if (frame->shows_source && frames->writer->options->source_in_json)
        write_source(frames->writer, json, frame);
    if (with_variables)
        write_variables(frames, frame);
    output_char(out, '}');
}

static void write_folds(struct json_stream *json, const struct stack *stack, struct fold_list folds)
{
    json_stream_open(json, "folds", '[');
    for (const struct fold *fold = folds.items; fold < folds.items + folds.count; fold++) {
        json_stream_open(json, NULL, '{');
        json_stream_number(json, "first_index", stack->frames[fold->first].index);
        json_stream_number(json, "period", (int64_t)fold_level_period(stack, fold));
        json_stream_number(json, "repeats", (int64_t)fold->repeats);
        json_stream_close(json, '}');
    }
    json_stream_close(json, ']');
}

void json_frames_write(struct json_frames *frames, struct json_stream *json,
                       const struct stack *stack)
{
    const struct writer *writer = frames->writer;
    struct frame_cursor cursor =
        frame_cursor_start(writer->report, stack, NO_FRAME_LIMIT, writer->arena);
    bool with_variables = report_shows_variables(writer->report, stack);
    if (cursor.folds.count)
        write_folds(json, stack, cursor.folds);
    json_stream_open(json, "frames", '[');
    for (struct source_frame frame; !json->out->failure && frame_cursor_next(&cursor, &frame);) {
        uint32_t past_lead = frame.index - writer->diagnosis->lead_frame;
        write_frame(frames, json, &frame,
                    with_variables && (!writer->options->is_brief || past_lead < BRIEF_FRAMES));
    }
    json_stream_close(json, ']');
}
