#include "report/text/goroutines.h"

#include "base/short_name.h"
#include "base/text.h"
#include "model/goroutines.h"
#include "report/text/stack.h"
#include "report/text/style.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_IDS_LISTED = 8 };

static int compare_by_size(const void *one, const void *other)
{
    const struct goroutine_group *a = *(struct goroutine_group *const *)one,
                                 *b = *(struct goroutine_group *const *)other;
    return a->ids.count != b->ids.count ? ORDER(b->ids.count, a->ids.count)
                                        : ORDER(a->first->id, b->first->id);
}

void text_goroutine_counts_write(const struct writer *writer, size_t room)
{
    struct goroutine_group_list groups = goroutine_groups_find(writer->report, true, writer->arena);
    if (groups.count)
        qsort(groups.items, groups.count, sizeof(struct goroutine_group *), compare_by_size);
    for (size_t i = 0, rows = 0; i < groups.count && rows < room; i++) {
        const struct goroutine *first = groups.items[i]->first;
        struct source_frame own;
        if (first->is_system || !source_frame_own(writer->report, first->stack, &own))
            continue;
        /* The newest frame of a parked goroutine is always the same. */
        const struct place_level *creator = first->created_at ? first->created_at->levels : NULL;
        bool names_creator = !own.is_own && creator && creator->function;
        text_start_fact(writer, rows++ ? "" : "Goroutines");
        text_putf(writer, STYLE_PLAIN, "%zu %s ", groups.items[i]->ids.count,
                  names_creator ? "created by" : "in");
        text_put(writer, STYLE_FUNCTION,
                 names_creator ? short_name_of(creator->function, writer->scratch)
                               : text_function(writer, &own));
        text_putf(writer, STYLE_NAME, " [%s]", goroutine_status(first));
        text_end_line(writer);
    }
}

void text_creator_write(const struct writer *writer, const struct goroutine *goroutine)
{
    const struct place_level *at = goroutine->created_at ? goroutine->created_at->levels : NULL;
    if (!at || !at->function)
        return;
    text_put(writer, STYLE_QUIET, "  created by ");
    text_put(writer, STYLE_FUNCTION, short_name_of(at->function, writer->scratch));
    if (at->line) {
        text_put(writer, STYLE_PLAIN, " at ");
        text_putf(writer, STYLE_FILE, "%s:%u", text_path_to_show(writer->scratch, at->file),
                  at->line);
    }
    text_end_line(writer);
}

static void write_group(const struct writer *writer, const struct goroutine_group *group)
{
    const struct goroutine *first = group->first;
    size_t count = group->ids.count;
    text_end_line(writer);
    if (count == 1)
        text_putf(writer, STYLE_HEADING, "Goroutine %" PRIu64, first->id);
    else
        text_putf(writer, STYLE_HEADING, "%zu goroutines", count);
    text_putf(writer, STYLE_NAME, " [%s]", goroutine_status(first));
    if (count == 1 && first->tid)
        text_putf(writer, STYLE_PLAIN, " on thread %d", first->tid);
    for (size_t i = 0; count > 1 && i < MIN(count, MOST_IDS_LISTED); i++)
        text_putf(writer, STYLE_PLAIN, "%s %" PRIu64,
                  i ? "," : " with the same stack:", group->ids.items[i]);
    if (count > MOST_IDS_LISTED)
        text_put(writer, STYLE_PLAIN, ", ...");
    if (count > 1 && report_shows_variables(writer->report, first->stack))
        text_put(writer, STYLE_QUIET, " (values of the first; --no-fold shows each)");
    text_end_line(writer);
    text_stack_write(writer, first->stack);
    text_creator_write(writer, first);
}

void text_goroutines_write(const struct writer *writer)
{
    const struct report *report = writer->report;
    bool fold = writer->options->fold;
    struct goroutine_group_list groups = goroutine_groups_find(report, fold, writer->arena);
    size_t hidden = 0, threads = 0;
    for (size_t i = 0; i < groups.count && !writer->out->failure; i++)
        if (fold && groups.items[i]->first->is_system)
            hidden += groups.items[i]->ids.count;
        else
            write_group(writer, groups.items[i]);
    for (const struct stack *stack = report->stacks + 1;
         fold && stack < report->stacks + report->stack_count; stack++)
        threads +=
            stack != writer->diagnosis->lead_stack && thread_only_serves_goroutines(report, stack);
    if (!hidden && !threads)
        return;
    text_end_line(writer);
    text_putf(writer, STYLE_QUIET,
              "... and Go's own %zu goroutine%s and %zu thread%s (--no-fold shows them)", hidden,
              hidden == 1 ? "" : "s", threads, threads == 1 ? "" : "s");
    text_end_line(writer);
}
