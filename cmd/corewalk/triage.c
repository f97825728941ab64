/* corewalk triage: group many crashes by signature. */
#include "cmd/corewalk/output_file.h"
#include "cmd/corewalk/terminal.h"
#include "cmd/triage/groups.h"
#include "cmd/triage/workers.h"

#include <sched.h>
#include <stdlib.h>

enum { DEFAULT_TIMEOUT = 120, LARGEST_NUMBER = 86400, MOST_JOBS = 256 };

struct triage {
    const struct invocation *invocation;
    struct groups groups;
    size_t problem_count;
};

static void take_sighting(void *context, const struct sighting *sighting)
{
    struct triage *triage = context;
    if (sighting->signature && !sighting->problem) {
        groups_add(&triage->groups, sighting);
        return;
    }
    triage->problem_count++;
    progress_report(&triage->invocation->files.progress, NULL, 0, 0);
    terminal_say("left out: %s", sighting->problem ? sighting->problem : sighting->member);
}

static bool read_number(const struct invocation *invocation, const char *name, unsigned most,
                        unsigned *number)
{
    const char *text = invocation_option(invocation, name);
    if (!text)
        return true;
    char *end;
    unsigned long given = strtoul(text, &end, 10);
    *number = given;
    if (*end || given < 1 || given > most)
        terminal_usage(invocation->command, "--%s takes a number from 1 to %u, not '%s'", name,
                       most, text);
    return !*end && given >= 1 && given <= most;
}

static unsigned usable_cpus(void)
{
    cpu_set_t cpus;
    return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? MIN(CPU_COUNT(&cpus), MOST_JOBS)
                                                         : MOST_JOBS;
}

static bool examine_all(struct triage *triage, struct workers *workers, struct error *error)
{
    const struct invocation *invocation = triage->invocation;
    struct arena *arena = invocation->arena;
    struct warnings warnings = {.arena = arena};
    triage_inputs inputs = {0};
    for (size_t i = 0; i < invocation->operand_count; i++)
        triage_inputs_add(&inputs, invocation->operands[i], arena, &warnings);
    terminal_say_warnings(&warnings);
    triage->problem_count += warnings.list.count;

    const char *reports = invocation_option(invocation, "reports");
    struct output_file file = {.fd = -1};
    if (reports && !output_file_open(&file, reports, invocation->operands[0], arena, error))
        return false;
    workers->reports = file.fd;
    bool done = workers_run(workers, &inputs, arena, error) &&
                (!arena->failed || error_set_no_memory(error));
    if (done && triage->problem_count && !triage->groups.crash_count)
        done = error_set(error, ERROR_FORMAT, "found no crash that could be read");
    return reports ? output_file_close(&file, done, error) : done;
}

static enum exit_status run(const struct invocation *invocation)
{
    struct triage triage = {invocation, {.arena = invocation->arena}, 0};
    struct report_options report = invocation->report;
    if (report.format == FORMAT_SENTRY)
        return terminal_usage(invocation->command, "--format takes text or json here");
    report.format = FORMAT_JSON;
    struct workers workers = {usable_cpus(), DEFAULT_TIMEOUT, &invocation->files, &report, -1,
                              take_sighting, &triage};
    if (!read_number(invocation, "jobs", MOST_JOBS, &workers.count) ||
        !read_number(invocation, "timeout", LARGEST_NUMBER, &workers.timeout))
        return EXIT_USAGE;
    struct error error;
    if (!examine_all(&triage, &workers, &error))
        return terminal_fail(&error);

    const char *reports = invocation_option(invocation, "reports");
    if (reports && strcmp(reports, "-") == 0)
        return EXIT_DONE;
    groups_sort(&triage.groups);
    struct output out = output_to_stream(stdout, invocation->arena);
    if (invocation->report.format == FORMAT_JSON)
        groups_write_json(&triage.groups, &out);
    else
        groups_write_text(&triage.groups, report.color, &out);
    bool written =
        invocation->arena->failed ? error_set_no_memory(&error) : output_finish(&out, &error);
    return written ? EXIT_DONE : terminal_fail(&error);
}

static const struct command triage = {
    .name = "triage",
    .operands = "PATH...",
    .least_operands = 1,
    .most_operands = ANY_NUMBER,
    .summary = "group many cores or reports by signature",
    .examples =
        "  corewalk triage /srv/cores                  which bugs there are, the worst first\n"
        "  corewalk triage --json /var/lib/corewalk    the handler's store, a line a group\n"
        "  corewalk triage --reports all.jsonl cores/  and keep every report\n",
    .rank = 50,
    .option_groups = OPTIONS_JSON | OPTIONS_FILES | OPTIONS_REPORT,
    .options =
        (const struct command_option[]){
            {"reports", 0, "FILE", "write every report there as a line of JSON; - for those alone"},
            {"jobs", 'j', "N", "files analyzed at once (one for each CPU)"},
            {"timeout", 0, "SECONDS", "the time allowed for one file (120)"},
            {0},
        },
    .run = run,
};
REGISTER_COMMAND(triage);
