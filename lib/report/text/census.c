#include "report/text/census.h"

#include "base/short_name.h"
#include "base/text.h"
#include "model/heap_words.h"

#include <inttypes.h>

enum { MOST_ROWS = 15, MOST_LEAKED_ROWS = 5 };

static void write_total(struct output *out, const char *label, struct heap_total total,
                        const char *remark)
{
    output_printf(out, "%-10s %s in %" PRIu64 " block%s%s\n", label,
                  text_size(out->arena, total.bytes), total.count, total.count == 1 ? "" : "s",
                  remark);
}

static void write_fact(struct output *out, const char *label, const char *text)
{
    if (text)
        output_printf(out, "%-10s %s\n", label, text_printable(out->arena, text));
}

static void write_row(struct output *out, const struct census_row *row, bool fold)
{
    output_printf(out, "%12s %10" PRIu64 " %12s  0x%-14" PRIx64 " ",
                  text_size(out->arena, row->all.bytes), row->all.count,
                  row->leaked.count ? text_size(out->arena, row->leaked.bytes) : "-", row->example);
    if (row->type)
        output_printf(
            out, "%s\n",
            text_printable(out->arena, fold ? short_name_of(row->type, out->arena) : row->type));
    else
        output_printf(out, "%" PRIu64 " bytes\n", row->size);
}

/* A few of the rows that leak are shown however small they are. */
static void write_table(struct output *out, const char *title, const census_rows *rows, bool fold)
{
    size_t shown = 0, leaking = 0;
    if (rows->count)
        output_printf(out, "\n%12s %10s %12s  %-16s %s\n", "Bytes", "Blocks", "Leaked", "Example",
                      title);
    for (size_t i = 0; i < rows->count; i++) {
        if (fold && i >= MOST_ROWS &&
            (!rows->items[i].leaked.count || leaking++ >= MOST_LEAKED_ROWS))
            continue;
        write_row(out, &rows->items[i], fold);
        shown++;
    }
    if (shown < rows->count)
        output_printf(out, "%12s %zu more (--no-fold shows them)\n", "...", rows->count - shown);
}

static void write_cautions(struct output *out, const struct census *census)
{
    const struct heap_survey *survey = &census->survey;
    struct arena *arena = out->arena;
    write_fact(out, "Overrun", heap_describe_block(&survey->damage, arena));
    write_fact(out, "Spill", heap_describe_spill(&survey->damage, arena));
    write_fact(out, "Held by", heap_describe_referrers(&survey->damage, arena));
    if (survey->unread_bytes)
        output_printf(out,
                      "Unread     %s, which is damaged, was being changed, or is not in the core\n",
                      text_size(arena, survey->unread_bytes));
    if (survey->was_busy)
        write_fact(out, "Note",
                   "a thread may have been inside malloc, so a few blocks may be miscounted");
    if (census->unread_allocator)
        output_printf(out, "Note       the process also has %s, whose heap is not read\n",
                      census->unread_allocator);
}

void text_census_write(const struct census *census, bool fold, struct output *out)
{
    if (!census->allocator) {
        output_printf(out, "The allocator is %s, whose heap is not read. Only glibc's malloc is.\n",
                      census->unread_allocator);
        return;
    }
    output_printf(out, "%s's malloc has %s from the system\n\n", census->allocator,
                  text_size(out->arena, census->survey.system_bytes));
    write_total(out, "Allocated", census->allocated, "");
    write_total(out, "Free", census->free, "");
    if (census->knows_leaks)
        write_total(out, "Leaked", census->leaked, ", which nothing points to");
    else
        write_fact(out, "Leaked", "cannot be told, since some memory is missing");
    write_total(out, "Untyped", census->untyped, ", which no vtable or typed pointer names");
    write_cautions(out, census);
    write_table(out, "Type", &census->types, fold);
    write_table(out, "Size", &census->sizes, fold);
}
