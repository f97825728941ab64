/* Taking a sighting from a report, whichever release wrote it. */
#include "base/text.h"
#include "cmd/triage/moment.h"
#include "cmd/triage/reblame.h"
#include "model/names.h"

enum { DOUBTED_FRAMES = 32, LONGEST_ARGUMENT = 80 };

struct reading {
    struct json_view report, crash, modules;
    struct json_view frames; /* of the thread to look at */
    int64_t lead;            /* the index of the frame to look at */
    struct arena *arena;
};

static const char *join_lines(struct json_view strings, struct arena *arena)
{
    struct output lines = output_to_string(arena);
    JSON_FOR_EACH (each, strings) {
        const char *text = json_bytes(each.value, arena, NULL);
        output_text(&lines, text ? text : "");
        output_char(&lines, '\n');
    }
    return output_string(&lines);
}

static struct kin read_kin(const struct reading *self)
{
    struct arena *arena = self->arena;
    struct json_view basis = json_get(self->crash, "signature_basis");
    struct json_view previous = json_element(json_get(self->crash, "previous_signatures"), 0);
    struct kin kin = {.signature = json_text(self->crash, "signature", arena),
                      .previous = json_text(previous, "signature", arena),
                      .site = json_text(basis, "site", arena),
                      .kind = json_text(basis, "kind", arena),
                      .variety = json_text(basis, "variety", arena),
                      .frames = join_lines(json_get(self->crash, "signature_frames"), arena),
                      .possible_callee = json_text(basis, "possible_callee", arena)};
    for (enum signature_lack lack = LACKS_FRAMES; lack <= LACKS_STACK; lack++)
        if (json_is(json_get(basis, "lacks"), signature_lack_name(lack)))
            kin.lacks = lack;
    return kin;
}

static void read_modules(const struct reading *self, struct sighting *out)
{
    struct json_view executable = json_get(self->report, "process.executable");
    struct output libraries = output_to_string(self->arena);
    JSON_FOR_EACH (module, self->modules) {
        struct json_view path = json_get(module.value, "path");
        const char *id = json_text(module.value, "build_id", self->arena);
        const char *name = id ? json_bytes(path, self->arena, NULL) : NULL;
        if (json_same(path, executable)) {
            out->kin.build_id = id;
        } else if (name && !strpbrk(name, "\n") && !strpbrk(id, " \n")) {
            output_text(&libraries, id);
            output_char(&libraries, ' ');
            output_text(&libraries, text_file_name(name));
            output_char(&libraries, '\n');
        }
    }
    out->executable = json_bytes(executable, self->arena, NULL);
    out->libraries = output_string(&libraries);
}

static bool lacks_file(struct json_view module)
{
    struct json_view status = json_get(module, "status");
    return json_is(status, "missing") || json_is(status, "mismatch");
}

static void doubt_module(const struct reading *self, struct json_view module, struct sighting *out)
{
    out->doubt = lacks_file(module) ? DOUBT_BINARY : DOUBT_SYMBOLS;
    out->doubted_module = json_text(module, "path", self->arena);
    out->doubted_build_id = json_text(module, "build_id", self->arena);
}

/* The first thing to mend: the program, then a library on the stack, then a name in the signature.
 */
static void read_doubt(const struct reading *self, struct sighting *out)
{
    struct json_view nameless = {0};
    struct json_view missing =
        json_find(self->modules, "path", json_get(self->report, "process.executable"));
    bool any_is_missing = false,
         any_is_nameless = out->kin.frames && strstr(out->kin.frames, "+0x");
    JSON_FOR_EACH (module, self->modules)
        any_is_missing |= lacks_file(module.value);
    size_t seen = 0;
    JSON_FOR_EACH (frame, self->frames) {
        struct json_view path = json_get(frame.value, "module");
        if (seen++ == DOUBTED_FRAMES || !(any_is_missing || any_is_nameless))
            break;
        if (any_is_missing && !lacks_file(missing))
            missing = json_find(self->modules, "path", path);
        const char *name = !nameless.at && path.at && !json_get(frame.value, "function").at
                               ? json_bytes(path, self->arena, NULL)
                               : NULL;
        const char *stand_in =
            name ? arena_printf(self->arena, "%s+0x", text_file_name(name)) : NULL;
        if (stand_in && out->kin.frames && strstr(out->kin.frames, stand_in))
            nameless = json_find(self->modules, "path", path);
    }
    if (json_integer(json_get(self->report, "core.lost_bytes")))
        out->doubt = DOUBT_TRUNCATED;
    else if (lacks_file(missing) || nameless.at)
        doubt_module(self, lacks_file(missing) ? missing : nameless, out);
}

/* What can be compared between crashes: a string, or a value that has no parts. */
static const char *argument_value(struct json_view variable, struct arena *arena)
{
    size_t size;
    const char *text = json_bytes(json_get(variable, "text"), arena, &size);
    if (size > LONGEST_ARGUMENT || !json_is(json_get(variable, "role"), "argument") ||
        !json_is(json_get(variable, "status"), "ok"))
        return NULL;
    if (text)
        return (text = text_escape(arena, text, size, true)) ? arena_printf(arena, "\"%s\"", text)
                                                             : NULL;
    bool has_parts = json_get(variable, "children").at || json_get(variable, "truncated").at;
    text = has_parts ? NULL : json_text(variable, "value", arena);
    return text ? text_printable(arena, text) : NULL;
}

static void read_lead_frames(const struct reading *self, struct sighting *out)
{
    struct arena *arena = self->arena;
    struct output arguments = output_to_string(arena);
    size_t count = 0;
    JSON_FOR_EACH (frame, self->frames) {
        int64_t index = json_integer(json_get(frame.value, "index"));
        if (index < self->lead)
            continue;
        if ((uint64_t)index - (uint64_t)self->lead >= BRIEF_FRAMES)
            break;
        out->kin.has_lines |= index == self->lead && json_get(frame.value, "line").at;
        const char *function = json_text(frame.value, "function", arena);
        if (!function || json_is(json_get(frame.value, "role"), "runtime"))
            continue;
        JSON_FOR_EACH (variable, json_get(frame.value, "variables")) {
            const char *value = argument_value(variable.value, arena);
            if (value && count++ < SIGHTING_ARGUMENT_LIMIT)
                output_printf(&arguments, "%s.%s\t%s\n", text_printable(arena, function),
                              text_printable(arena, json_text(variable.value, "name", arena)),
                              value);
        }
    }
    out->arguments = output_string(&arguments);
}

static const char *read_context(const struct reading *self, struct sighting *out)
{
    struct json_view context = json_get(self->report, "context");
    const char *id = json_text(context, "id", self->arena);
    const char *time = json_text(context, "time", self->arena);
    out->host = json_text(context, "host", self->arena);
    out->identity = id ? arena_printf(self->arena, "%s %s", id, out->host ? out->host : "") : NULL;
    if (!time || moment_parse_exact(time, &out->time))
        return NULL;
    return arena_printf(self->arena, "has a context.time that is not as in RFC 3339: %.40s", time);
}

const char *sighting_of_report(struct json_view report, struct text_list ignored_frames,
                               struct arena *arena, struct sighting *out)
{
    struct json_view version = json_get(report, "schema_version");
    struct json_view crash = json_get(report, "crash"), hang = json_get(crash, "hang");
    if (!version.at || !crash.at)
        return "is JSON, but no corewalk report";
    if (json_integer(version) > REPORT_SCHEMA_VERSION)
        return "was written by a later corewalk; upgrade this one";
    struct json_view threads = json_get(report, "threads");
    struct json_view thread =
        hang.at ? json_find(threads, "tid", json_get(hang, "tid")) : json_element(threads, 0);
    struct reading self = {report,
                           crash,
                           json_get(report, "modules"),
                           json_get(thread, "frames"),
                           json_integer(json_get(hang.at ? hang : crash, "frame")),
                           arena};
    out->kin = read_kin(&self);
    /* One bug may show through several expressions, so a group's title names none. */
    out->summary = json_text(crash, json_get(crash, "title").at ? "title" : "summary", arena);
    out->cause = json_text(crash, "cause", arena);
    if (!out->kin.signature || !*out->kin.signature)
        return arena_printf(arena, "has no signature: %s", out->summary ? out->summary : "");
    if (ignored_frames.count)
        reblame(out, self.frames, &self.lead, ignored_frames, arena);
    read_modules(&self, out);
    read_doubt(&self, out);
    read_lead_frames(&self, out);
    out->remark = read_context(&self, out);
    return NULL;
}

bool sighting_of_group(struct json_view line, struct arena *arena, struct sighting *out)
{
    int64_t count = json_integer(json_get(line, "count"));
    out->kin.signature = json_text(line, "signature", arena);
    out->kin.frames = join_lines(json_get(line, "signatures"), arena);
    out->group_count = out->kin.signature ? MAX(count, 0) : 0;
    return out->group_count != 0;
}
