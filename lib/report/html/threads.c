/* Threads and goroutines, with those that are alike shown once. */
#include "report/html/crash.h"

enum { MOST_IDS_LISTED = 200, MOST_OPEN = 3 };

static void add_to_key(struct output *key, struct json_view object, const char *path)
{
    struct json_view value = json_get(object, path);
    if (value.at)
        output_bytes(key, value.at, json_size(value));
    output_char(key, ' ');
}

static void make_key(struct output *key, struct json_view thread)
{
    static const char *const paths[] = {"waits_for.kind", "waits_for.name", "waits_for.held_by",
                                        "state",          "wait_reason",    "holds_gil",
                                        "frame_count"};
    key->size = 0;
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        add_to_key(key, thread, paths[i]);
    if (json_get(thread, "waits_for.held_by").at)
        add_to_key(key, thread, "waits_for.address");
    JSON_FOR_EACH (frame, json_get(thread, "frames")) {
        add_to_key(key, frame.value, "pc");
        if (json_is(json_get(frame.value, "kind"), "interpreted")) {
            add_to_key(key, frame.value, "function");
            add_to_key(key, frame.value, "line");
        }
    }
}

struct grouping {
    struct arena *arena;
    const char *id_key;
    alike_list list;
    struct map by_key;
    struct output key;
};

static struct alike *add_thread(struct grouping *self, struct json_view thread, bool stands_alone)
{
    make_key(&self->key, thread);
    struct alike *group = stands_alone || self->key.failure
                              ? NULL
                              : map_get_bytes(&self->by_key, self->key.bytes, self->key.size);
    if (!group) {
        group = ARENA_NEW(self->arena, struct alike);
        if (!group || self->key.failure || !ARRAY_PUSH(self->arena, &self->list, group))
            return NULL;
        *group = (struct alike){thread, .number = self->list.count};
        if (!stands_alone)
            map_put_bytes(&self->by_key, self->arena, self->key.bytes, self->key.size, group);
    }
    return ARRAY_PUSH(self->arena, &group->ids, json_get(thread, self->id_key)) ? group : NULL;
}

static void add_native(struct crash_page *self, struct grouping *grouping, struct json_view thread)
{
    uint64_t tid = json_integer(json_get(thread, "tid"));
    struct alike *group = add_thread(grouping, thread,
                                     !self->page->fold || thread.at == self->lead_thread.at ||
                                         json_is_true(json_get(thread, "crashed")));
    if (group && !map_get(&self->threads_by_tid, tid))
        map_put(&self->threads_by_tid, self->arena, tid, group);
}

void threads_group(struct crash_page *self)
{
    struct grouping grouping = {self->arena, "tid", .key = output_to_string(self->arena)};
    if (self->lead_thread.at)
        add_native(self, &grouping, self->lead_thread);
    JSON_FOR_EACH (thread, json_get(self->report, "threads"))
        if (thread.value.at != self->lead_thread.at)
            add_native(self, &grouping, thread.value);
    self->threads = grouping.list;
}

static void put_tag(struct page *page, struct json_view text)
{
    if (text.at)
        page_put(page, " <span class=\"tag\">%j</span>", text);
}

static void put_summary(struct crash_page *self, const struct alike *group, const char *noun)
{
    struct page *page = self->page;
    struct json_view thread = group->first, wait = json_get(thread, "waits_for");
    struct json_view cause = json_get(self->crash, "cause");
    struct json_view function = json_get(stack_own_frame(thread), "function");
    if (group->ids.count > 1)
        page_put(page, "<summary><b>%z %ss</b>", group->ids.count, noun);
    else if (group->ids.count)
        page_put(page, "<summary><b>%s %j</b>", noun, group->ids.items[0]);
    if (group->ids.count == 1)
        put_tag(page, json_get(thread, "name"));
    if (json_is_true(json_get(thread, "crashed")) && !json_is(cause, "snapshot"))
        page_put(page, " <span class=\"tag alarm\">%s</span>",
                 json_is(cause, "killed") ? "took the signal" : "crashed");
    if (json_is_true(json_get(thread, "holds_gil")))
        page_put(page, " <span class=\"tag\">holds the GIL</span>");
    put_tag(page, json_get(thread, json_get(thread, "wait_reason").at ? "wait_reason" : "state"));
    if (function.at && thread.at != self->lead_thread.at)
        page_put(page, " in <code>%n</code>", function);
    if (wait.at)
        page_put(page, " <span class=\"quiet\">waiting for %s</span>",
                 wait_words(wait, page->scratch));
    page_put(page, "</summary>\n");
}

static void put_ids(struct page *page, const struct alike *group)
{
    size_t count = page->fold ? MIN(group->ids.count, MOST_IDS_LISTED) : group->ids.count;
    page_put(page, "<p class=\"quiet\">The first of");
    for (size_t i = 0; i < count; i++)
        page_put(page, "%s %j", i ? "," : "", group->ids.items[i]);
    page_put(page, count < group->ids.count ? " and %z more\n" : "\n", group->ids.count - count);
}

static void put_group(struct crash_page *self, const struct alike *group, const char *noun,
                      bool is_open)
{
    page_put(self->page, "<details class=\"box\" id=\"%s-%z-%z\" data-unit%s>", noun,
             self->setting.number, group->number, is_open ? " open" : "");
    put_summary(self, group, noun);
    if (group->ids.count > 1)
        put_ids(self->page, group);
    stack_put(self, group->first);
    page_put(self->page, "</details>\n");
    arena_reset(self->page->scratch);
}

/* Each group is listed even when the budget leaves room for few of its frames, but not without end.
 */
static void put_groups(struct crash_page *self, const alike_list *list, size_t first,
                       const char *noun, const char *heading)
{
    size_t end =
        self->page->fold ? MIN(list->count, first + self->setting.budget / 4) : list->count;
    if (first < end)
        crash_page_heading(self, heading);
    for (size_t i = first; i < end; i++)
        put_group(self, list->items[i], noun, list->count - first <= MOST_OPEN);
    if (end < list->count)
        page_put(self->page,
                 "<p class=\"note\">%z more stacks are left out; --no-fold shows them.\n",
                 list->count - end);
}

void threads_put_lead(struct crash_page *self)
{
    if (self->lead_thread.at && self->threads.count) {
        crash_page_heading(self, "Stack");
        put_group(self, self->threads.items[0], "thread", true);
    }
}

void threads_put_others(struct crash_page *self)
{
    struct grouping goroutines = {self->arena, "id", .key = output_to_string(self->arena)};
    JSON_FOR_EACH (each, json_get(self->report, "goroutines"))
        add_thread(&goroutines, each.value, !self->page->fold);
    put_groups(self, &goroutines.list, 0, "goroutine", "Goroutines");
    put_groups(self, &self->threads, self->lead_thread.at != NULL, "thread", "Other threads");
}
