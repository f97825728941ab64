/* corewalk triage: group many crashes by signature. */
#include "base/file.h"
#include "cmd/corewalk/output_file.h"
#include "cmd/corewalk/terminal.h"
#include "cmd/triage/groups.h"
#include "cmd/triage/workers.h"

#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

enum { DEFAULT_TIMEOUT = 120, LONGEST_TIMEOUT = 86400, MOST_JOBS = 256 };

struct triage {
    const struct invocation *invocation;
    struct groups groups;
    size_t problem_count;
};

static void take_sighting(void *context, const struct sighting *sighting)
{
    struct triage *triage = context;
    if (sighting->kin.signature && !sighting->problem) {
        groups_add(&triage->groups, sighting);
        return;
    }
    triage->problem_count++;
    progress_report(&triage->invocation->analysis.files.progress, NULL, 0, 0);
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

/* --reports before a wildcard, with the file's name forgotten, must not cost the first core. */
static bool holds_other_data(const char *path)
{
    CLOSED_AT_EXIT int fd = strcmp(path, "-") == 0 ? -1 : file_open_regular(FILE_NO_ROOT, path);
    return fd >= 0 && lseek(fd, 0, SEEK_END) > 0 && !examine_is_json(fd);
}

/* Where a folder has the last run's reports, they would count every crash twice. */
static bool open_reports(struct output_file *file, const char *path, triage_inputs *inputs,
                         struct arena *arena, struct error *error)
{
    size_t kept = 0;
    for (size_t i = 0; i < inputs->count; i++) {
        const struct triage_input *input = &inputs->items[i];
        if (!output_file_is(path, input->path))
            inputs->items[kept++] = *input;
        else if (input->was_named)
            return error_set(error, ERROR_IO,
                             "%s is an input, which would be lost; give --reports another file",
                             input->path);
    }
    inputs->count = kept;
    if (holds_other_data(path))
        return error_set(error, ERROR_IO,
                         "%s holds no JSON reports, and would be lost; give --reports another file",
                         path);
    return output_file_open(file, path, arena, error);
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
    if (reports && !open_reports(&file, reports, &inputs, arena, error))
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
    for (size_t i = 0; i < invocation->operand_count; i++)
        if (strcmp(invocation->operands[i], "-") == 0)
            return terminal_usage(invocation->command, "triage reads files, not standard input");
    report.format = FORMAT_JSON;
    struct analysis_options analysis = invocation->analysis;
    analysis.files.shared_index = module_shared_index_create();
    struct workers workers = {usable_cpus(), DEFAULT_TIMEOUT, &analysis, &report, -1,
                              take_sighting, &triage};
    if (!read_number(invocation, "jobs", MOST_JOBS, &workers.count) ||
        !read_number(invocation, "timeout", LONGEST_TIMEOUT, &workers.timeout))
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
