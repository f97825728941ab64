/* The groups as a page: a line for each bug, which opens to its facts and an example's report. */
#include "base/file.h"
#include "base/text.h"
#include "cmd/handler/quantity.h"
#include "cmd/triage/words.h"
#include "report/html/page.h"

/* These keep the page quick to open. */
enum { MOST_GROUPS = 1000, MOST_EXAMPLES = 100, MOST_LISTED = 20, PAGE_BUDGET = 20000 };
enum { PLOT_HEIGHT = 100, BAR_WIDTH = 5 };

struct sheet {
    const struct groups *groups;
    struct page page;
    size_t steps, examples;
};

static void put_plot(struct sheet *self, const uint32_t *timeline)
{
    uint64_t most = 1;
    for (size_t i = 0; i < self->steps; i++)
        most = MAX(most, timeline[i]);
    page_put(&self->page,
             "<svg class=\"plot\" viewBox=\"0 0 %z %z\" preserveAspectRatio=\"none\" role=\"img\">"
             "<title>Crashes over time: at most %z in %s</title><path d=\"",
             MAX(self->steps, TIMELINE_STEPS / 4) * BAR_WIDTH, (size_t)PLOT_HEIGHT, (size_t)most,
             quantity_duration_text(self->page.scratch, self->groups->timeline_step));
    for (size_t i = 0; i < self->steps; i++) {
        size_t height = MAX((uint64_t)timeline[i] * PLOT_HEIGHT / most, PLOT_HEIGHT / 16);
        if (timeline[i])
            page_put(&self->page, "M%z %zv-%zh%zv%zz", i * BAR_WIDTH, (size_t)PLOT_HEIGHT, height,
                     (size_t)BAR_WIDTH - 1, height);
    }
    page_put(&self->page, "\"/></svg>");
}

static void put_total_plot(struct sheet *self)
{
    const struct groups *groups = self->groups;
    struct arena *scratch = self->page.scratch;
    uint32_t total[TIMELINE_STEPS] = {0}, most = 0;
    for (size_t i = 0; i < groups->list.count; i++)
        for (size_t k = 0; k < self->steps; k++) {
            total[k] += groups->list.items[i]->timeline[k];
            most = MAX(most, total[k]);
        }
    int64_t span = (int64_t)MAX(self->steps, TIMELINE_STEPS / 4) * groups->timeline_step;
    page_put(&self->page, "<div class=\"total\">");
    put_plot(self, total);
    page_put(&self->page,
             "<div class=\"axis quiet\"><span>%s</span><span>at most %z in "
             "%s</span><span>%s</span></div></div>\n",
             text_time(scratch, groups->timeline_start), (size_t)most,
             quantity_duration_text(scratch, groups->timeline_step),
             text_time(scratch, groups->timeline_start + span));
}

static void put_doubt(struct sheet *self, enum doubt doubt)
{
    const struct tally *doubts = &self->groups->doubts;
    const char *words = words_for_doubt(self->groups, doubt, self->page.scratch);
    size_t count = 0;
    if (!*words)
        return;
    page_put(&self->page, "<p class=\"warning\"><b>The groups are unreliable.</b> %s.", words);
    for (size_t i = 0; i < doubts->list.count; i++) {
        const struct doubted *doubted = doubts->list.items[i]->thing;
        if (doubted->doubt == doubt && doubted->module && count++ < MOST_LISTED)
            page_put(&self->page, "<br><code>%s %s</code> (%z)", doubted->module, doubted->build_id,
                     (size_t)doubts->list.items[i]->count);
    }
    page_put(&self->page, count > MOST_LISTED ? "<br>and %z more</p>\n" : "</p>\n",
             count - MOST_LISTED);
}

static void put_tally(struct sheet *self, const char *label, const struct tally *tally,
                      bool of_builds)
{
    size_t count = self->page.fold ? MIN(tally->list.count, MOST_LISTED) : tally->list.count;
    for (size_t i = 0; i < count; i++) {
        const struct tally_entry *entry = tally->list.items[i];
        page_put(&self->page, !i ? "<dt>%s<dd>" : of_builds ? "<br>" : ", ", label);
        page_put(&self->page, "%s <i>(%z)</i>",
                 of_builds ? words_for_build(entry->thing, self->page.scratch)
                           : (const char *)entry->thing,
                 (size_t)entry->count);
    }
    if (count < tally->list.count)
        page_put(&self->page, ", and %z more", tally->list.count - count);
}

static bool put_example(struct sheet *self, const struct group *group, struct error *error)
{
    const struct example *example = &group->shown->example;
    struct arena arena = {0};
    struct json_view report = {0};
    size_t size = example->report_size;
    char *text = arena_alloc(&arena, size + 1, 1);
    bool is_read = text && file_read_at(self->groups->collection->examples, example->report_at,
                                        text, size) == (ssize_t)size;
    is_read = (is_read && json_view_open(text, text + size, &arena, &report) == JSON_WHOLE) ||
              error_set_errno(error, "cannot read an example back");
    if (is_read)
        page_put_crash(
            &self->page, report,
            (struct crash_setting){group->rank, 3, PAGE_BUDGET / MAX(self->examples, 2)});
    arena_destroy(&arena);
    return is_read;
}

static void put_facts(struct sheet *self, const struct group *group)
{
    struct page *page = &self->page;
    const struct example *example = &group->shown->example;
    page_put(page, "<dl class=\"facts\">");
    for (size_t i = 0; i < group->traits.count; i++)
        page_put(page, i ? "<br>%s" : "<dt>In common<dd>%s",
                 words_for_trait(group, &group->traits.items[i], page->scratch));
    put_tally(self, "Builds", &group->builds, true);
    put_tally(self, "Hosts", &group->hosts, false);
    if (group->earlier_count)
        page_put(page, "<dt>Earlier<dd>%z more crashes", (size_t)group->earlier_count);
    page_put(page, "<dt>Signature<dd>%s<dt>Example<dd>%s</dl>\n", group->kin->bug,
             triage_member_name(example->input, example->line, page->scratch));
}

static bool put_group(struct sheet *self, const struct group *group, bool with_example,
                      struct error *error)
{
    struct page *page = &self->page;
    page_put(page,
             "<details class=\"box bug\" id=\"bug-%s\" data-unit><summary><b "
             "class=\"count\">%z</b><span><b class=\"title\">%s</b>",
             group->kin->bug, (size_t)group->count, example_text(&group->shown->example.summary));
    if (group->is_new)
        page_put(page, " <span class=\"tag alarm\">new</span>");
    if (group_lacks_stack(group))
        page_put(page, " <span class=\"tag caution\">no stack</span>");
    page_put(page, "<br><span class=\"quiet\">first %s, last %s</span></span>",
             text_time(page->scratch, group->first_seen),
             text_time(page->scratch, group->last_seen));
    put_plot(self, group->timeline);
    page_put(page, "</summary>\n");
    put_facts(self, group);
    if (with_example && !put_example(self, group, error))
        return false;
    page_put(page,
             with_example
                 ? "</details>\n"
                 : "<p class=\"note\">--no-fold shows an example of every bug.</p></details>\n");
    arena_reset(page->scratch);
    return true;
}

bool groups_write_html(const struct groups *groups, bool fold, struct output *out,
                       struct error *error)
{
    struct arena scratch = {0};
    size_t count = groups->list.count, shown = fold ? MIN(count, MOST_GROUPS) : count;
    struct sheet self = {
        groups,
        {out, &scratch, fold},
        (groups->collection->last_time - groups->timeline_start) / groups->timeline_step + 1,
        fold ? MIN(count, MOST_EXAMPLES) : count};
    const char *totals = words_for_totals(groups, &scratch);
    page_begin(&self.page, totals);
    page_put(&self.page, "<h1>%s</h1>\n", totals);
    for (enum doubt doubt = DOUBT_NONE + 1; doubt < DOUBT_COUNT; doubt++)
        put_doubt(&self, doubt);
    if (count) {
        put_total_plot(&self);
        page_put(&self.page, "<h2>Bugs</h2>\n");
    }
    bool is_whole = true;
    for (size_t i = 0; i < shown && is_whole && !out->failure; i++)
        is_whole = put_group(&self, groups->list.items[i], i < self.examples, error);
    if (shown < count)
        page_put(&self.page, "<p class=\"note\">%z smaller groups; --no-fold shows them.</p>\n",
                 count - shown);
    page_end(&self.page);
    out->arena->failed |= scratch.failed;
    arena_destroy(&scratch);
    return is_whole;
}
