/* A thread's frames, each of which opens to its source and variables. */
#include "base/text.h"
#include "report/html/crash.h"

/* Even with the budget used up, a stack shows the first few. A long one loses its middle. */
enum { FEWEST_FRAMES = 4, NEWEST_FRAMES = 250, OLDEST_FRAMES = 25 };
enum { FRAMES_AS_TEXT = 40 };
enum { SHORTEST_RUN_BEFORE_LEAD = 2, SHORTEST_RUN = 5 };

/* Reports of the first release have no roles. */
static bool is_own(struct json_view frame)
{
    struct json_view role = json_get(frame, "role");
    return !role.at || json_is(role, "program");
}

static bool is_script(struct json_view frame)
{
    return json_is(json_get(frame, "kind"), "interpreted");
}

static bool has_script(struct json_view thread)
{
    JSON_FOR_EACH (frame, json_get(thread, "frames"))
        if (is_script(frame.value))
            return true;
    return false;
}

static struct json_view function_of(struct json_view frame)
{
    struct json_view qualified = json_get(frame, "qualified_name");
    return qualified.at ? qualified : json_get(frame, "function");
}

struct json_view stack_own_frame(struct json_view thread)
{
    JSON_FOR_EACH (frame, json_get(thread, "frames"))
        if (is_own(frame.value))
            return frame.value;
    return json_element(json_get(thread, "frames"), 0);
}

struct json_view stack_frame_at(struct json_view thread, int64_t index)
{
    JSON_FOR_EACH (frame, json_get(thread, "frames"))
        if (json_integer(json_get(frame.value, "index")) == index)
            return frame.value;
    return (struct json_view){0};
}

void frame_put_place(struct page *page, struct json_view frame)
{
    struct json_view function = function_of(frame), line = json_get(frame, "line");
    const char *file = json_text(frame, "file", page->scratch);
    const char *module = json_text(frame, "module", page->scratch);
    if (json_is(json_get(frame, "kind"), "signal"))
        page_put(page, "<i>signal handler called</i>");
    else if (function.at)
        page_put(page, "<code class=\"name\">%n</code>", function);
    else
        page_put(page, "<code>%s</code>", "??");
    if (file && line.at)
        page_put(page, " <span class=\"file\">%s:%j</span>", text_path_to_show(page->scratch, file),
                 line);
    else if (module)
        page_put(page, " <span class=\"file\">%s+%j</span>", text_file_name(module),
                 json_get(frame, "module_offset"));
    else
        page_put(page, " <span class=\"file\">%j</span>", json_get(frame, "pc"));
}

static void put_marks(struct page *page, struct json_view frame)
{
    static const char *const kinds[][2] = {
        {"inline", "inlined"}, {"tail_call", "tail call"}, {"jit", "JIT"}};
    struct json_view kind = json_get(frame, "kind");
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (json_is(kind, kinds[i][0]))
            page_put(page, " <span class=\"tag\">%s</span>", kinds[i][1]);
    if (is_script(frame))
        page_put(page, " <span class=\"tag\">%j</span>", json_get(frame, "language"));
    if (json_get(frame, "function_candidates").at)
        page_put(page, " <span class=\"tag caution\">these functions share their code</span>");
    if (json_is(json_get(frame, "trust"), "scan"))
        page_put(page, " <span class=\"tag caution\">found by a stack scan</span>");
}

static void put_source(struct page *page, struct json_view frame)
{
    struct json_view source = json_get(frame, "source");
    size_t number = json_integer(json_get(source, "first_line"));
    if (!source.at)
        return;
    page_put(page, "<pre class=\"source\" tabindex=\"0\">");
    JSON_FOR_EACH (line, json_get(source, "lines")) {
        bool is_it = number == (size_t)json_integer(json_get(frame, "line"));
        page_put(page, "<span class=\"%s\"><i>%z</i>%j\n</span>", is_it ? "here" : "", number++,
                 line.value);
    }
    page_put(page, "</pre>\n");
    if (json_is_true(json_get(source, "newer_than_program")))
        page_put(page, "<p class=\"note\">This file is newer than the program, so its lines may "
                       "have changed.</p>\n");
}

static void put_variables(struct crash_page *self, struct json_view frame, bool is_lead)
{
    size_t left_out = 0;
    JSON_FOR_EACH (variable, json_get(frame, "variables")) {
        if (crash_page_spend(self) || is_lead)
            variable_put(self, variable.value, is_lead);
        else
            left_out++;
    }
    if (left_out)
        page_put(self->page, "<p class=\"note\">%z more variables; --no-fold shows them.</p>\n",
                 left_out);
    if (json_is_true(json_get(frame, "variables_truncated")))
        page_put(self->page,
                 "<p class=\"note\">There are more variables than corewalk's limit.</p>\n");
}

static void put_frame(struct crash_page *self, struct json_view frame, bool is_lead,
                      bool with_variables)
{
    struct page *page = self->page;
    const char *class = is_lead ? "lead" : is_own(frame) ? "own" : "foreign";
    with_variables &= json_element(json_get(frame, "variables"), 0).at != NULL;
    bool opens = with_variables || json_get(frame, "source").at;
    page_put(page, opens ? "<details class=\"frame %s\"%s><summary>" : "<div class=\"frame %s\"%s>",
             class, opens && is_lead ? " open" : "");
    page_put(page, "<i>#%j</i> ", json_get(frame, "index"));
    frame_put_place(page, frame);
    put_marks(page, frame);
    page_put(page, opens ? "</summary>\n" : "</div>\n");
    if (opens) {
        put_source(page, frame);
        put_variables(self, frame, is_lead);
        page_put(page, "</details>\n");
    }
    arena_reset(page->scratch);
}

struct stack_walk {
    struct crash_page *crash;
    struct json_view thread;
    int64_t lead; /* -1 in other threads */
    struct json_items folds;
    bool has_fold, has_script;
    size_t run_left; /* frames still to come in a folded run */
};

static void put_gap(struct stack_walk *walk, int64_t first, int64_t end)
{
    struct page *page = walk->crash->page;
    while (walk->has_fold && json_integer(json_get(walk->folds.value, "first_index")) < first)
        walk->has_fold = json_items_next(&walk->folds);
    struct json_view fold = walk->has_fold ? walk->folds.value : (struct json_view){0};
    uint64_t period = json_integer(json_get(fold, "period")), count = (uint64_t)end - first;
    if (fold.at && json_integer(json_get(fold, "first_index")) == first &&
        period * json_integer(json_get(fold, "repeats")) == count)
        page_put(page,
                 period == 1 ? "<p class=\"note\">That frame repeats %j more times.</p>\n"
                             : "<p class=\"note\">%j more times, the last %z frames repeat.</p>\n",
                 json_get(fold, "repeats"), (size_t)period);
    else
        page_put(page, "<p class=\"note\">%z more frames; --no-fold shows them.</p>\n",
                 (size_t)count);
}

static bool is_dull(const struct stack_walk *walk, struct json_view frame)
{
    return !is_own(frame) && json_integer(json_get(frame, "index")) != walk->lead &&
           !is_script(frame) && !json_is(json_get(frame, "trust"), "scan");
}

/* Machinery, or a long way through a runtime, takes one line until it is opened. */
static void start_run(struct stack_walk *walk, struct json_items ahead)
{
    struct json_view first = ahead.value, last = first;
    size_t count = 0;
    for (bool more = true; more && is_dull(walk, ahead.value) && count < NEWEST_FRAMES;
         more = json_items_next(&ahead), count++)
        last = ahead.value;
    bool is_before_lead = json_integer(json_get(first, "index")) < walk->lead;
    if (count < (is_before_lead || walk->has_script ? SHORTEST_RUN_BEFORE_LEAD : SHORTEST_RUN))
        return;
    walk->run_left = count;
    page_put(walk->crash->page,
             "<details class=\"run foreign\"><summary><i>#%j-%j</i> %z frames of %j, entered by "
             "<code>%n</code></summary>\n",
             json_get(first, "index"), json_get(last, "index"), count, json_get(last, "role"),
             json_get(last, json_get(last, "function").at ? "function" : "pc"));
}

static void put_ending(struct page *page, struct json_view thread)
{
    char *reason = (char *)json_text(thread, "stop_reason", page->scratch);
    if (!reason || strcmp(reason, "outermost") == 0)
        return;
    for (char *at = reason; (at = strchr(at, '_'));)
        *at = ' ';
    page_put(page, "<p class=\"note\">The stack ends early: %s <code>%j</code></p>\n", reason,
             json_get(thread, "stop_address"));
}

/* Elements are what makes a page slow to open, and text is not. */
static void put_as_text(struct page *page, struct json_view thread)
{
    size_t count = 0;
    bool hides_interpreter = has_script(thread);
    page_put(page, "<pre>");
    JSON_FOR_EACH (frame, json_get(thread, "frames")) {
        if (hides_interpreter && count && !is_script(frame.value) && !is_own(frame.value))
            continue;
        struct json_view function = function_of(frame.value), line = json_get(frame.value, "line");
        const char *file = json_text(frame.value, line.at ? "file" : "module", page->scratch);
        if (count++ == FRAMES_AS_TEXT) {
            page_put(page, "...");
            break;
        }
        page_put(page, "#%j %n %s%s%j%s\n", json_get(frame.value, "index"),
                 function.at ? function : json_get(frame.value, "pc"),
                 file ? text_file_name(file) : NULL, line.at ? ":" : "", line,
                 json_is(json_get(frame.value, "trust"), "scan") ? " (found by a stack scan)" : "");
    }
    page_put(page, "</pre><p class=\"note\">--no-fold shows more of this stack.</p>\n");
}

static void put_as_tree(struct crash_page *self, struct json_view thread)
{
    struct json_view frames = json_get(thread, "frames");
    struct stack_walk walk = {self, thread,
                              thread.at == self->lead_thread.at ? self->lead_frame : -1,
                              .folds = json_items_of(json_get(thread, "folds"))};
    walk.has_fold = json_items_next(&walk.folds);
    walk.has_script = has_script(thread);
    bool folds_runs = self->page->fold && (walk.has_script || is_own(stack_own_frame(thread)));
    size_t count = json_count(frames), position = 0, own_shown = 0;
    int64_t next = 0, index = -1;
    JSON_FOR_EACH (frame, frames) {
        index = json_integer(json_get(frame.value, "index")) & INT32_MAX;
        position++;
        bool is_middle =
            self->page->fold && position > NEWEST_FRAMES && position + OLDEST_FRAMES <= count;
        bool has_room = !is_middle && crash_page_spend(self);
        bool is_essential = index == walk.lead || position == 1 ||
                            (is_own(frame.value) && own_shown++ < FEWEST_FRAMES - 1);
        if (!has_room && !is_essential && !walk.run_left)
            continue;
        if (index > next)
            put_gap(&walk, next, index);
        next = index + 1;
        if (folds_runs && has_room && !walk.run_left)
            start_run(&walk, frame);
        put_frame(self, frame.value, index == walk.lead, has_room || index == walk.lead);
        if (walk.run_left && --walk.run_left == 0)
            page_put(self->page, "</details>\n");
    }
    int64_t end = MAX(index + 1, json_integer(json_get(thread, "frame_count")));
    if (end > next)
        put_gap(&walk, next, end);
}

void stack_put(struct crash_page *self, struct json_view thread)
{
    if (crash_page_spend(self) || thread.at == self->lead_thread.at)
        put_as_tree(self, thread);
    else
        put_as_text(self->page, thread);
    put_ending(self->page, thread);
}
