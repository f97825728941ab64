/* A drawing of who waits for whom: a column of boxes for each chain, which closes if it is a cycle.
 */
#include "base/text.h"
#include "report/html/crash.h"

enum { MOST_CHAINS = 12, LONGEST_CHAIN = 16, NAME_LENGTH = 32, WAIT_LENGTH = 37 };
enum {
    BOX_WIDTH = 290,
    BOX_HEIGHT = 46,
    ROW_HEIGHT = 96,
    STUB_HEIGHT = 24,
    ARROW_X = 22,
    LOOP_X = 312
};

struct link {
    struct json_view thread, tid; /* `thread` is absent if it has exited */
    const struct alike *group;
    size_t count;
};

struct drawing {
    struct crash_page *crash;
    struct map threads, drawn; /* by tid */
    size_t chains;
};

const char *wait_words(struct json_view wait, struct arena *arena)
{
    const char *kind = json_text(wait, "kind", arena), *name = json_text(wait, "name", arena);
    const char *holder = json_text(wait, "held_by", arena);
    if (json_is(json_get(wait, "kind"), "join"))
        return holder ? arena_printf(arena, "thread %s to end", holder) : "a thread to end";
    name = name ? name : json_text(wait, "address", arena);
    return arena_printf(arena, "%s %s", kind ? kind : "", name ? name : "");
}

/* SVG does not wrap text. */
static const char *label(const char *text, size_t room, struct arena *arena)
{
    size_t length = room - strlen("...");
    if (!text || strlen(text) <= room)
        return text;
    while (length && (text[length] & 0xc0) == 0x80)
        length--;
    return arena_printf(arena, "%.*s...", (int)length, text);
}

static struct link link_of(const struct drawing *self, struct json_view tid)
{
    const struct json_view *thread = map_get(&self->threads, json_integer(tid));
    return (struct link){thread ? *thread : (struct json_view){0}, tid,
                         map_get(&self->crash->threads_by_tid, json_integer(tid)), 1};
}

static void put_box(struct crash_page *crash, const struct link *link, size_t top)
{
    struct page *page = crash->page;
    const char *function = json_text(stack_own_frame(link->thread), "function", page->scratch);
    page_put(page, link->group ? "<a href=\"#thread-%z-%z\">" : "<a>", crash->setting.number,
             link->group ? link->group->number : 0);
    page_put(page,
             "<rect x=\"1\" y=\"%z\" width=\"%z\" height=\"%z\" rx=\"6\"/><text class=\"who\" "
             "x=\"12\" y=\"%z\">",
             top + 1, (size_t)BOX_WIDTH, (size_t)BOX_HEIGHT, top + 20);
    if (link->count > 1)
        page_put(page, "%z threads", link->count);
    else
        page_put(page, "thread %j", link->tid);
    page_put(page, "</text><text x=\"12\" y=\"%z\">%s%s</text></a>\n", top + 38,
             function ? "in " : "",
             link->thread.at ? label(function, NAME_LENGTH, page->scratch) : "has exited");
}

static void put_arrow(struct page *page, struct json_view wait, size_t top, const char *ending)
{
    page_put(page,
             "<text x=\"%z\" y=\"%z\">%s</text><text class=\"quiet\" x=\"%z\" y=\"%z\">%s</text>\n",
             (size_t)ARROW_X + 12, top + BOX_HEIGHT + 21,
             label(arena_printf(page->scratch, "waits for %s", wait_words(wait, page->scratch)),
                   WAIT_LENGTH, page->scratch),
             (size_t)ARROW_X + 12, top + BOX_HEIGHT + 38, ending);
}

/* `back_to` is the link that the last one waits for, or `count` if none. */
static void put_chain(struct drawing *self, const struct link *links, size_t count, size_t back_to)
{
    struct page *page = self->crash->page;
    bool is_cycle = back_to < count;
    bool ends_in_wait = json_get(links[count - 1].thread, "waits_for").at != NULL;
    size_t height = (count - 1) * ROW_HEIGHT +
                    (is_cycle ? ROW_HEIGHT : BOX_HEIGHT + ends_in_wait * STUB_HEIGHT) + 3;
    page_put(page,
             "<figure class=\"%s\"><figcaption>%s</figcaption><svg viewBox=\"0 0 320 %z\" "
             "width=\"320\" height=\"%z\">\n",
             is_cycle ? "cycle" : "chain",
             is_cycle    ? "Deadlock"
             : count > 1 ? "Blocked"
                         : "Waiting",
             height, height);
    for (size_t i = 0, top = 0; i < count; i++, top += ROW_HEIGHT) {
        struct json_view wait = json_get(links[i].thread, "waits_for");
        bool has_holder = json_get(wait, "held_by").at && !json_is(json_get(wait, "kind"), "join");
        put_box(self->crash, &links[i], top);
        if (!wait.at)
            continue;
        put_arrow(page, wait, top, has_holder ? "which is held by" : "");
        page_put(page, "<path d=\"M%z %zV%z", (size_t)ARROW_X, top + BOX_HEIGHT + 1,
                 top + (i + 1 < count || is_cycle ? ROW_HEIGHT : BOX_HEIGHT + STUB_HEIGHT));
        if (i + 1 == count && is_cycle)
            page_put(page, "H%zV%zH%zm7 -5l-7 5l7 5\"/>\n", (size_t)LOOP_X,
                     back_to * ROW_HEIGHT + BOX_HEIGHT / 2, (size_t)BOX_WIDTH + 2);
        else
            page_put(page, "m-5 -7l5 7l5 -7\"/>\n");
    }
    page_put(page, "</svg></figure>\n");
    arena_reset(page->scratch);
}

static void follow(struct drawing *self, struct link first)
{
    struct link links[LONGEST_CHAIN];
    size_t count = 0, back_to = 0;
    if (map_get(&self->drawn, json_integer(first.tid)) || !first.thread.at)
        return;
    for (struct link link = first; back_to == count && count < LONGEST_CHAIN;) {
        links[count++] = link;
        if (!map_get(&self->drawn, json_integer(link.tid)))
            map_put(&self->drawn, self->crash->arena, json_integer(link.tid), self);
        struct json_view holder = json_get(link.thread, "waits_for.held_by");
        for (back_to = 0; back_to < count && !json_same(links[back_to].tid, holder);)
            back_to++;
        if (!holder.at)
            break;
        link = link_of(self, holder);
    }
    if (!self->chains++) {
        crash_page_heading(self->crash, "Who waits for whom");
        page_put(self->crash->page, "<div class=\"waits\">\n");
    }
    if (self->chains <= MOST_CHAINS || !self->crash->page->fold)
        put_chain(self, links, count, back_to);
}

static void follow_groups(struct drawing *self, bool with_holder)
{
    for (size_t i = 0; i < self->crash->threads.count; i++) {
        const struct alike *group = self->crash->threads.items[i];
        struct json_view wait = json_get(group->first, "waits_for");
        if (wait.at && !json_get(wait, "held_by").at == !with_holder)
            follow(self, (struct link){group->first, json_get(group->first, "tid"), group,
                                       group->ids.count});
    }
}

void waits_put(struct crash_page *self)
{
    struct drawing drawing = {.crash = self};
    JSON_FOR_EACH (thread, json_get(self->report, "threads")) {
        uint64_t tid = json_integer(json_get(thread.value, "tid"));
        void *copy = arena_copy(self->arena, &thread.value, sizeof thread.value);
        if (copy && !map_get(&drawing.threads, tid))
            map_put(&drawing.threads, self->arena, tid, copy);
    }
    JSON_FOR_EACH (cycle, json_get(self->report, "deadlocks"))
        follow(&drawing, link_of(&drawing, json_get(json_element(cycle.value, 0), "tid")));
    follow_groups(&drawing, true);
    /* In a process that crashed, idle threads are beside the point. */
    if (json_get(self->crash, "hang").at)
        follow_groups(&drawing, false);
    if (drawing.chains)
        page_put(self->page, "</div>\n");
    if (drawing.chains > MOST_CHAINS && self->page->fold)
        page_put(self->page, "<p class=\"note\">%z more; each thread below tells its wait.</p>\n",
                 drawing.chains - MOST_CHAINS);
}
