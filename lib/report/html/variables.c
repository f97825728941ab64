/* A variable as a tree, with a glimpse of its parts on the line that opens it. */
#include "base/text.h"
#include "report/html/crash.h"

enum { GLIMPSE_SIZE = 72, GLIMPSE_DEPTH = 2, MOST_PARTS_OPEN = 12 };

static void glimpse(struct output *out, struct json_view variable, unsigned depth);

/* The variable without its parts. */
static void say_value(struct output *out, struct json_view variable)
{
    size_t size;
    const char *text = json_bytes(json_get(variable, "text"), out->arena, &size);
    const char *value = json_text(variable, "value", out->arena);
    const char *symbol = json_text(variable, "symbol", out->arena);
    const char *status = json_text(variable, "status", out->arena);
    size_t start = out->size;
    if (value && !(text && text_starts_with(value, "0x")))
        output_text(out, value);
    if (symbol && !text)
        output_printf(out, " <%s>", symbol);
    if (text && (text = text_escape(out->arena, text, size, true)))
        output_printf(out, "%s\"%s\"%s", out->size > start ? " " : "", text,
                      json_is_true(json_get(variable, "truncated")) ? "..." : "");
    if (json_is_true(json_get(variable, "redacted")))
        output_printf(out, "%s<redacted>", out->size > start ? " " : "");
    if (out->size == start && status && strcmp(status, "ok") != 0)
        output_printf(out, "<%s>", strcmp(status, "optimized_out") == 0 ? "optimized out" : status);
}

static void glimpse_parts(struct output *out, struct json_view parts, unsigned depth)
{
    output_char(out, '{');
    size_t start = out->size;
    JSON_FOR_EACH (part, parts) {
        const char *name = json_text(part.value, "name", out->arena);
        output_text(out, out->size > start ? ", " : "");
        if (out->size >= GLIMPSE_SIZE || depth == GLIMPSE_DEPTH) {
            output_text(out, "...");
            break;
        }
        if (name && *name != '[' && *name != '*')
            output_printf(out, "%s = ", name);
        glimpse(out, part.value, depth + 1);
    }
    output_char(out, '}');
}

static void glimpse(struct output *out, struct json_view variable, unsigned depth)
{
    struct json_view parts = json_get(variable, "children");
    size_t start = out->size;
    say_value(out, variable);
    if (parts.at && !json_get(variable, "text").at && (!depth || out->size == start)) {
        output_text(out, out->size > start ? " " : "");
        glimpse_parts(out, parts, depth);
    }
}

static void put_line(struct page *page, struct json_view variable)
{
    static const char *const marks[][2] = {{"bad_pointer", "bad pointer"},
                                           {"freed", "points into a freed block"}};
    struct output line = output_to_string(page->scratch);
    glimpse(&line, variable, 0);
    page_put(page, "<b>%j</b> = %s", json_get(variable, "name"), output_string(&line));
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (json_is_true(json_get(variable, marks[i][0])))
            page_put(page, " <span class=\"tag caution\">%s</span>", marks[i][1]);
    if (json_get(variable, "entry_value").at) {
        struct output earlier = output_to_string(page->scratch);
        glimpse(&earlier, json_get(variable, "entry_value"), 0);
        page_put(page, " <span class=\"tag caution\">on entry</span> %s", output_string(&earlier));
    }
    page_put(page, " <i>%n", json_get(variable, "type"));
    if (json_get(variable, "dynamic_type").at)
        page_put(page, ", really %n", json_get(variable, "dynamic_type"));
    if (json_get(variable, "length").at)
        page_put(page, ", length %j", json_get(variable, "length"));
    page_put(page, "</i>");
}

void variable_put(struct crash_page *self, struct json_view variable, bool is_open)
{
    struct page *page = self->page;
    struct json_view parts = json_get(variable, "children");
    bool has_parts = json_element(parts, 0).at != NULL;
    is_open &= has_parts && !json_element(parts, MOST_PARTS_OPEN).at;
    page_put(page, has_parts ? "<details class=\"value\"%s><summary>" : "<div class=\"value\"%s>",
             is_open ? " open" : "");
    put_line(page, variable);
    page_put(page, has_parts ? "</summary>\n" : "</div>\n");
    arena_reset(page->scratch);
    if (!has_parts)
        return;
    const char *cut =
        json_is_true(json_get(variable, "truncated")) ? "A limit cut the rest." : NULL;
    JSON_FOR_EACH (part, parts) {
        if (!crash_page_spend(self)) {
            cut = "--no-fold shows the rest.";
            break;
        }
        variable_put(self, part.value, false);
    }
    if (cut)
        page_put(page, "<p class=\"note\">%s</p>\n", cut);
    page_put(page, "</details>\n");
}
