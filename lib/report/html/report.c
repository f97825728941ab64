/* A crash's outline: what happened and why, the thread to look at, then the rest. */
#include "report/html/crash.h"
#include "report/write.h"
#include "report/writer.h"

enum { PAGE_BUDGET = 10000 };

static void put_fact(struct crash_page *self, const char *label, struct json_view value)
{
    if (value.at)
        page_put(self->page, "<dt>%s<dd>%j\n", label, value);
}

/* Nothing, for a value that is absent. */
static void put_optional(struct page *page, const char *markup, struct json_view value)
{
    if (value.at)
        page_put(page, markup, value);
}

static void put_culprit(struct crash_page *self)
{
    struct page *page = self->page;
    struct json_view culprit = json_get(self->crash, "culprit");
    struct json_view origin = json_get(culprit, "origin");
    struct json_view expression = json_get(culprit, "expression");
    if (!culprit.at)
        return;
    page_put(page, "<dt>Culprit<dd>%s<code class=\"culprit\">%j</code>",
             expression.at ? "" : "register ",
             expression.at ? expression : json_get(culprit, "register"));
    put_optional(page, " = <code>%j</code>", json_get(culprit, "value"));
    put_optional(page, " in <code>%n</code>", json_get(culprit, "function"));
    put_optional(page, ", on the way to <code>%j</code>", json_get(culprit, "member"));
    put_optional(page, "<br>Its bytes are the text <code>%j</code>", json_get(culprit, "text"));
    put_optional(page, "<br>That is %j", json_get(culprit, "poison"));
    put_optional(page, "<br>It came from <code>%j</code>", json_get(origin, "expression"));
    put_optional(page, " in <code>%n</code>", json_get(origin, "function"));
    put_optional(page, " (frame #%j)", json_get(origin, "frame"));
}

static void put_heap(struct crash_page *self)
{
    struct page *page = self->page;
    struct json_view heap = json_get(self->crash, "heap"), block = json_get(heap, "block");
    char *finding = (char *)json_text(heap, "finding", page->scratch);
    if (!finding)
        return;
    for (char *at = finding; (at = strchr(at, '_'));)
        *at = ' ';
    page_put(page, "<dt>Heap<dd><b>%s</b>", finding);
    put_optional(page, " of the block at <code>%j</code>", json_get(block, "address"));
    put_optional(page, ", %j bytes", json_get(block, "size"));
    put_optional(page, ", a <code>%n</code>", json_get(block, "type"));
    put_optional(page, ", now %j", json_get(block, "state"));
    put_optional(page, "<br>%j", json_get(heap, "spill.description"));
    JSON_FOR_EACH (referrer, json_get(heap, "referrers")) {
        struct json_view name = json_get(referrer.value, "expression");
        page_put(page, "<br><code>%j</code>", name.at ? name : json_get(referrer.value, "address"));
        put_optional(page, " in <code>%n</code>", json_get(referrer.value, "function"));
        page_put(page, " points into it");
    }
}

static void put_signal(struct crash_page *self, const char *label, struct json_view signal,
                       struct json_view access)
{
    struct json_view name = json_get(signal, "signal");
    if (!json_get(signal, "signal_number").at && !name.at)
        return;
    page_put(self->page, "<dt>%s<dd>%j", label, name.at ? name : json_get(signal, "signal_number"));
    put_optional(self->page, " (%j)", json_get(signal, "code"));
    put_optional(self->page, ", %j", access);
    put_optional(self->page, " at <code>%j</code>", json_get(signal, "address"));
    if (json_same(json_get(signal, "sender.pid"), json_get(self->report, "process.pid")))
        page_put(self->page, ", raised by the process itself");
    else
        put_optional(self->page, ", sent by pid %j", json_get(signal, "sender.pid"));
}

static void put_cause(struct crash_page *self)
{
    struct page *page = self->page;
    struct json_view crash = self->crash, original = json_get(crash, "original");
    struct json_view lead = stack_frame_at(self->lead_thread, self->lead_frame);
    const char *message = json_text(crash, "message", page->scratch);
    page_put(page, "<dl class=\"facts cause\">\n");
    put_culprit(self);
    put_heap(self);
    if (message)
        page_put(page, "<dt>Message<dd><pre>%l</pre>\n", message);
    if (lead.at) {
        page_put(page, "<dt>Where<dd>");
        frame_put_place(page, lead);
    }
    struct json_view script = json_get(crash, "script_frame");
    if (script.at && !json_get(crash, "hang").at && json_integer(script) != self->lead_frame) {
        page_put(page, "<dt>Script<dd>");
        frame_put_place(page, stack_frame_at(self->lead_thread, json_integer(script)));
    }
    put_signal(self, "Fault", original, json_get(crash, "access"));
    put_signal(self, original.at ? "Ended by" : "Signal", crash,
               original.at ? (struct json_view){0} : json_get(crash, "access"));
    put_optional(page, "<dt>Instruction<dd><code>%j</code>", json_get(crash, "instruction.text"));
    if (!json_is(json_get(crash, "cause"), "null_dereference"))
        put_fact(self, "Address", json_get(crash, "location.description"));
    page_put(page, "</dl>\n");
    if (json_get(crash, "exception").at)
        variable_put(self, json_get(crash, "exception"), true);
}

static void put_process(struct crash_page *self)
{
    static const char *const facts[][2] = {{"Program", "process.executable"},
                                           {"Command", "process.command_line"},
                                           {"Machine", "process.arch"},
                                           {"Process", "process.pid"},
                                           {"User", "process.uid"},
                                           {"errno", "crash.errno"},
                                           {"Time", "context.time"},
                                           {"Host", "context.host"},
                                           {"Unit", "context.unit"},
                                           {"Container", "context.container_id"},
                                           {"Id", "context.id"},
                                           {"Core", "core.kind"},
                                           {"Signature", "crash.signature"}};
    crash_page_heading(self, "Process");
    page_put(self->page, "<dl class=\"facts\">\n");
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        put_fact(self, facts[i][0], json_get(self->report, facts[i][1]));
    page_put(self->page, "</dl>\n");
    struct json_view sanitizer = json_get(self->crash, "sanitizer");
    const char *report = json_text(sanitizer, "report", self->page->scratch);
    if (report)
        page_put(self->page,
                 "<details class=\"box\" data-unit><summary>%j's own "
                 "report</summary><pre>%l</pre></details>\n",
                 json_get(sanitizer, "tool"), report);
}

void page_put_crash(struct page *page, struct json_view report, struct crash_setting setting)
{
    struct arena arena = {0};
    struct json_view crash = json_get(report, "crash"), hang = json_get(crash, "hang");
    struct json_view threads = json_get(report, "threads");
    struct crash_page self = {page,
                              setting,
                              &arena,
                              report,
                              crash,
                              hang.at ? json_find(threads, "tid", json_get(hang, "tid"))
                                      : json_element(threads, 0),
                              json_integer(json_get(hang.at ? hang : crash, "frame")),
                              .left = setting.budget / 2};
    bool waits_lead = hang.at || json_element(json_get(report, "deadlocks"), 0).at;
    threads_group(&self);
    put_cause(&self);
    if (waits_lead)
        waits_put(&self);
    threads_put_lead(&self);
    warnings_put(&self);
    put_process(&self);
    if (!waits_lead)
        waits_put(&self);
    self.left += setting.budget / 2;
    threads_put_others(&self);
    modules_put(&self);
    page->scratch->failed |= arena.failed;
    arena_destroy(&arena);
}

void page_write_report(struct page *page, struct json_view report)
{
    const char *summary = json_text(report, "crash.summary", page->scratch);
    page_begin(page, summary);
    page_put(page, "<h1>%s</h1>\n", summary);
    page_put_crash(page, report, (struct crash_setting){0, 2, PAGE_BUDGET});
    page_end(page);
}

void html_report_write(const struct writer *writer)
{
    struct report_options options = *writer->options;
    struct report report = *writer->report;
    options.format = FORMAT_JSON;
    options.source_in_json = true;
    report.options = &options;
    const char *json = report_to_string(&report, writer->arena);
    size_t size = json ? strlen(json) : 0;
    struct json_view view;
    if (json && size <= UINT32_MAX &&
        json_view_open(json, json + size, writer->arena, &view) == JSON_WHOLE)
        page_write_report(&(struct page){writer->out, writer->scratch, options.fold}, view);
    else
        writer->arena->failed = true;
}
