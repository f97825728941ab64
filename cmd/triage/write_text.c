/* The groups, for people. */
#include "base/text.h"
#include "cmd/triage/words.h"

#include <inttypes.h>

enum { MOST_LISTED = 3, MOST_DOUBTED_FILES = 8 };

struct listing {
    struct output *out;
    struct arena *scratch;
    bool color;
};

static void write_fact(const struct listing *self, const char *label, const char *text)
{
    output_printf(self->out, "        %-10s %s\n", label, text_printable(self->scratch, text));
}

static const char *describe_host(const void *host, struct arena *arena)
{
    (void)arena;
    return host;
}

static const char *describe_build(const void *build, struct arena *arena)
{
    return words_for_build(build, arena);
}

static void write_tally(const struct listing *self, const char *label, const struct tally *tally,
                        const char *(*describe)(const void *, struct arena *))
{
    for (size_t i = 0; i < MIN(tally->list.count, MOST_LISTED); i++) {
        const struct tally_entry *entry = tally->list.items[i];
        write_fact(self, i ? "" : label,
                   arena_printf(self->scratch, "%s (%" PRIu64 ")",
                                describe(entry->thing, self->scratch), entry->count));
    }
    if (tally->list.count > MOST_LISTED)
        write_fact(self, "",
                   arena_printf(self->scratch, "and %zu more", tally->list.count - MOST_LISTED));
}

static void write_heading(const struct listing *self, uint64_t count, const char *mark,
                          const char *summary)
{
    output_printf(self->out, "\n%s%6" PRIu64 "  %s%s%s\n", self->color ? "\033[1m" : "", count,
                  mark, text_printable(self->scratch, summary), self->color ? "\033[0m" : "");
}

static void write_example(const struct listing *self, const struct group *group)
{
    const struct example *example = &group->shown->example;
    write_fact(self, "example", triage_member_name(example->input, example->line, self->scratch));
}

static void write_group(const struct listing *self, const struct group *group)
{
    struct arena *scratch = self->scratch;
    write_heading(self, group->count, group->is_new ? "NEW  " : "",
                  example_text(&group->shown->example.summary));
    write_fact(self, "signature", group->kin->bug);
    write_fact(self, "seen",
               arena_printf(scratch, "first %s, last %s",
                            text_printable(scratch, text_time(scratch, group->first_seen)),
                            text_printable(scratch, text_time(scratch, group->last_seen))));
    if (group->earlier_count)
        write_fact(self, "earlier",
                   arena_printf(scratch, "%" PRIu64 " more", group->earlier_count));
    write_tally(self, "builds", &group->builds, describe_build);
    write_tally(self, "hosts", &group->hosts, describe_host);
    for (size_t i = 0; i < group->traits.count; i++)
        write_fact(self, i ? "" : "in common",
                   words_for_trait(group, &group->traits.items[i], scratch));
    write_example(self, group);
    arena_reset(scratch);
}

static void write_doubt(const struct listing *self, const struct groups *groups, enum doubt doubt)
{
    const char *words = words_for_doubt(groups, doubt, self->scratch);
    size_t count = 0;
    if (*words)
        output_printf(self->out, "  %s\n", words);
    for (size_t i = 0; i < groups->doubts.list.count; i++) {
        const struct tally_entry *entry = groups->doubts.list.items[i];
        const struct doubted *doubted = entry->thing;
        if (doubted->doubt == doubt && doubted->module && count++ < MOST_DOUBTED_FILES)
            output_printf(self->out, "    %s%s%s (%" PRIu64 ")\n",
                          text_printable(self->scratch, doubted->module),
                          doubted->build_id ? " " : "",
                          text_printable(self->scratch, doubted->build_id), entry->count);
    }
    if (count > MOST_DOUBTED_FILES)
        output_printf(self->out, "    and %zu more, which --json lists\n",
                      count - MOST_DOUBTED_FILES);
}

void groups_write_text(const struct groups *groups, bool color, struct output *out)
{
    struct arena scratch = {0};
    struct listing self = {out, &scratch, color};
    output_printf(out, "%s\n", words_for_totals(groups, &scratch));
    if (groups->doubts.list.count)
        output_text(out, "\nThe groups are unreliable: one bug may be split, or two merged.\n");
    for (enum doubt doubt = DOUBT_NONE + 1; doubt < DOUBT_COUNT; doubt++)
        write_doubt(&self, groups, doubt);
    const struct group *stackless = NULL;
    uint64_t stackless_count = 0;
    for (size_t i = 0; i < groups->list.count; i++) {
        const struct group *group = groups->list.items[i];
        stackless = !stackless && group_lacks_stack(group) ? group : stackless;
        if (group_lacks_stack(group))
            stackless_count += group->count;
        else
            write_group(&self, group);
    }
    if (stackless) {
        write_heading(&self, stackless_count, "", WORDS_FOR_STACKLESS);
        write_example(&self, stackless);
    }
    out->arena->failed |= scratch.failed;
    arena_destroy(&scratch);
}
