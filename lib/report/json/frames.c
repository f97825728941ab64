#include "report/json/frames.h"

#include "model/excerpt.h"
#include "model/names.h"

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
    struct json_fragment whole = json_fragment_of(&out, writer);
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
        *fragment = json_fragment_of(&out, frames->writer);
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

void json_frame_write(struct json_frames *frames, struct json_stream *json,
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
        json_variables_write(&frames->variables, frame);
    output_char(out, '}');
}
