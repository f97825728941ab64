/* Warnings and modules, with what to do about each. */
#include "base/text.h"
#include "report/html/crash.h"

void warnings_put(struct crash_page *self)
{
    struct json_view warnings = json_get(self->report, "warnings");
    if (!json_element(warnings, 0).at)
        return;
    crash_page_heading(self, "Warnings");
    JSON_FOR_EACH (warning, warnings) {
        page_put(self->page, "<p class=\"warning\" data-unit>%j</p>\n",
                 json_get(warning.value, "message"));
        arena_reset(self->page->scratch);
    }
}

/* NULL for a module that lacks nothing. */
static const char *advice_for(struct json_view module)
{
    static const char *const by_status[][2] = {
        {"missing", "The file was not found. Pass its folder with --debug-dir, or the machine's "
                    "files with --sysroot."},
        {"mismatch",
         "The file there is another build. Pass a folder that has this build ID with --debug-dir."},
        {"unverified",
         "Nothing proves that the file is the build that ran. Link with --build-id."}};
    struct json_view status = json_get(module, "status"), symbols = json_get(module, "symbols");
    for (size_t i = 0; i < COUNT_OF(by_status); i++)
        if (json_is(status, by_status[i][0]))
            return by_status[i][1];
    return json_is(status, "matched") && !json_is(symbols, "dwarf")
               ? "It has no lines or variables. Install its debug package, pass --debug-dir, or "
                 "set DEBUGINFOD_URLS."
               : NULL;
}

static void put_module(struct page *page, struct json_view module, const char *advice)
{
    const char *path = json_text(module, "path", page->scratch);
    struct json_view status = json_get(module, "status"), symbols = json_get(module, "symbols");
    page_put(page, "<li data-unit><b>%s</b> ", path ? text_file_name(path) : NULL);
    if (json_is(status, "not_needed"))
        page_put(page, "<span class=\"tag\">not needed</span>");
    else
        page_put(page, "<span class=\"tag%s\">%j</span> <span class=\"tag\">symbols: %j</span>",
                 advice ? " caution" : "", status, symbols);
    if (json_is_true(json_get(module, "deleted")))
        page_put(page, " <span class=\"tag caution\">deleted</span>");
    page_put(page, "<br><span class=\"file\">%s at %j%s%j</span>", path, json_get(module, "base"),
             json_get(module, "build_id").at ? ", build ID " : "", json_get(module, "build_id"));
    page_put(page, advice ? "<br>%s\n" : "\n", advice);
    arena_reset(page->scratch);
}

/* Returns how many it has left out. */
static size_t put_modules(struct crash_page *self, struct json_view modules, bool with_advice,
                          size_t room)
{
    size_t count = 0;
    JSON_FOR_EACH (module, modules) {
        const char *advice = advice_for(module.value);
        if (!advice == !with_advice && count++ < room)
            put_module(self->page, module.value, advice);
    }
    return count - MIN(count, room);
}

void modules_put(struct crash_page *self)
{
    struct json_view modules = json_get(self->report, "modules");
    size_t count = json_count(modules), lacking = 0;
    size_t room = self->page->fold ? self->setting.budget / 4 : SIZE_MAX;
    JSON_FOR_EACH (module, modules)
        lacking += advice_for(module.value) != NULL;
    if (!count)
        return;
    crash_page_heading(self, "Modules");
    page_put(self->page, "<details class=\"box\"><summary><b>%z module%s</b>", count,
             count == 1 ? "" : "s");
    if (lacking)
        page_put(self->page, " <span class=\"tag caution\">%z could tell more</span>", lacking);
    page_put(self->page, "</summary>\n<ul class=\"modules\">\n");
    size_t left_out = put_modules(self, modules, true, room);
    left_out += put_modules(self, modules, false, room);
    if (left_out)
        page_put(self->page, "<li class=\"note\">%z more; --no-fold shows them.\n", left_out);
    page_put(self->page, "</ul></details>\n");
}
