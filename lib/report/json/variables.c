#include "report/json/variables.h"

#include "model/names.h"

enum {
    MAX_INVARIANTS_SIZE = 4 << 20, /* beyond it, they are read again in each frame */
    MAX_RECENT_SIZE = 1 << 20,     /* beyond it, they are forgotten */
    RECENT_OVERHEAD = 128,         /* for each one's place in the map */
    MAX_MISSES = 64,               /* after which a variable is no longer looked for among them */
};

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
    return json_fragment_of(&out, writer);
}

static inline struct json_fragment label_fragment(struct json_variables *self,
                                                  const struct label *label,
                                                  const struct variable *variable)
{
    const struct writer *writer = self->writer;
    while (self->labels.count <= label->id)
        if (!ARRAY_PUSH(writer->arena, &self->labels, (struct json_fragment){0}))
            return (struct json_fragment){"", 0};
    struct json_fragment *fragment = &self->labels.items[label->id];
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

static inline bool has_rare_fields(const struct value *value)
{
    return value->has_length | value->bad_pointer | value->freed | value->truncated |
           value->redacted | (value->dynamic_type != NULL);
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

static void write_value(struct json_variables *self, struct output *out, const struct value *value,
                        const struct variable *variable)
{
    struct json_fragment label = label_fragment(self, value->label, variable);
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
    if (has_rare_fields(value))
        write_rare_fields(out, value);
    if (value->child_count ||
        (value->has_length && !value->length && !value->text && !value->redacted)) {
        LITERAL(out, ",\"children\":[");
        for (uint32_t i = 0; i < value->child_count; i++) {
            if (i)
                output_char(out, ',');
            write_value(self, out, &value->children[i], NULL);
        }
        output_char(out, ']');
    }
    if (value->at_entry) {
        LITERAL(out, ",\"entry_value\":");
        write_value(self, out, value->at_entry, NULL);
    }
    output_char(out, '}');
}

void json_value_write(struct json_stream *json, const char *key, const struct value *value)
{
    struct writer writer = {
        .out = json->out, .arena = json->out->arena, .scratch = json->out->arena};
    struct json_variables self = {.writer = &writer};
    json_stream_key(json, key);
    write_value(&self, json->out, value, NULL);
}

/* A variable that is the same in every frame at its place, or else nothing. One that does need its
 * frame, such as a variable-length array, is unavailable without it. */
static struct json_fragment make_invariant(struct json_variables *self,
                                           const struct variable *variable)
{
    const struct writer *writer = self->writer;
    struct value value;
    if (self->invariants_size > MAX_INVARIANTS_SIZE || !variable_is_invariant(variable) ||
        !writer->report->reader->value(writer->report, NULL, variable, writer->scratch, &value) ||
        value.status == VALUE_UNAVAILABLE)
        return (struct json_fragment){"", 0};
    struct output out = output_to_string(writer->scratch);
    write_value(self, &out, &value, variable);
    self->invariants_size += out.size;
    return json_fragment_of(&out, writer);
}

/* NULL when out of memory. */
static struct json_variable *known_variable(struct json_variables *self,
                                            const struct variable *variable)
{
    while (self->known.count <= variable->id)
        if (!ARRAY_PUSH(self->writer->arena, &self->known, (struct json_variable){0}))
            return NULL;
    struct json_variable *known = &self->known.items[variable->id];
    if (!known->invariant.bytes)
        known->invariant = make_invariant(self, variable);
    return known;
}

static void remember(struct json_variables *self, const struct value_identity *identity,
                     const char *bytes, size_t size)
{
    struct arena *arena = &self->recent.arena;
    if (self->recent.size > MAX_RECENT_SIZE) {
        arena_reset(arena);
        self->recent.by_target = (struct map){0};
        self->recent.size = 0;
    }
    self->recent.size += size + RECENT_OVERHEAD;
    struct json_fragment *kept = ARENA_NEW(arena, struct json_fragment);
    if (kept && (kept->bytes = arena_copy(arena, bytes, kept->size = size)))
        map_put_bytes(&self->recent.by_target, arena, &identity->target, sizeof identity->target,
                      kept);
    self->writer->arena->failed |= arena->failed;
}

/* False when out of memory. */
static bool write_identified(struct json_variables *self, const struct variable *variable,
                             const struct source_frame *frame,
                             const struct value_identity *identity, uint8_t *misses)
{
    const struct writer *writer = self->writer;
    struct json_fragment label = label_fragment(self, identity->label, variable);
    const struct json_fragment *recent =
        map_get_bytes(&self->recent.by_target, &identity->target, sizeof identity->target);
    *misses = recent ? 0 : *misses + 1;
    if (recent) {
        output_bytes(writer->out, label.bytes, label.size);
        output_bytes(writer->out, recent->bytes, recent->size);
        return true;
    }
    struct value value;
    struct output *whole = &self->recent.draft;
    if (!writer->report->reader->value(writer->report, frame, variable, writer->scratch, &value))
        return false;
    *whole = (struct output){whole->bytes, 0, whole->capacity, .arena = writer->arena};
    write_value(self, whole, &value, variable);
    if (whole->failure) {
        writer->out->failure = whole->failure;
        return false;
    }
    output_bytes(writer->out, whole->bytes, whole->size);
    if (value.label == identity->label)
        remember(self, identity, whole->bytes + label.size, whole->size - label.size);
    return true;
}

/* False when out of memory. */
static bool write_variable(struct json_variables *self, const struct variable *variable,
                           const struct source_frame *frame)
{
    const struct writer *writer = self->writer;
    const struct report *report = writer->report;
    struct json_variable of_script = {0}; /* whose ids are not the debug information's */
    struct json_variable *known =
        frame->kind == SOURCE_INTERPRETED ? &of_script : known_variable(self, variable);
    if (!known)
        return false;
    if (known->invariant.size) {
        output_bytes(writer->out, known->invariant.bytes, known->invariant.size);
        return true;
    }
    struct value_identity identity;
    if (known->misses < MAX_MISSES) {
        if (report->reader->identify(report, frame, variable, writer->scratch, &identity) &&
            identity.label->name)
            return write_identified(self, variable, frame, &identity, &known->misses);
        known->misses++;
    }
    struct value value;
    if (!report->reader->value(report, frame, variable, writer->scratch, &value))
        return false;
    write_value(self, writer->out, &value, variable);
    return true;
}

void json_variables_write(struct json_variables *self, const struct source_frame *frame)
{
    const struct writer *writer = self->writer;
    struct variable_list variables;
    if (!writer->report->reader->variables(writer->report, frame, &variables))
        return;
    LITERAL(writer->out, ",\"variables\":[");
    for (size_t i = 0, written = 0; i < variables.count; i++) {
        if (writer->options->is_brief && variables.items[i].role != ROLE_ARGUMENT)
            continue;
        if (written++)
            output_char(writer->out, ',');
        if (!write_variable(self, &variables.items[i], frame))
            break;
        arena_reset(writer->scratch);
    }
    output_char(writer->out, ']');
    if (variables.is_cut)
        LITERAL(writer->out, ",\"variables_truncated\":true");
}

void json_variables_end(struct json_variables *self)
{
    arena_destroy(&self->recent.arena);
}
