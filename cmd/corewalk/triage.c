/* corewalk triage: group many crashes by signature. */
#include "analysis/culprit/disassembly.h"
#include "base/file.h"
#include "cmd/corewalk/operands.h"
#include "cmd/corewalk/output_file.h"
#include "cmd/corewalk/terminal.h"
#include "cmd/triage/groups.h"

#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

enum { DEFAULT_TIMEOUT = 120, LONGEST_TIMEOUT = 86400, MOST_JOBS = 256 };

struct triage {
    const struct invocation *invocation;
    struct collection collection;
    int reports; /* or -1 */
    struct intake {
        bool has_crash, has_problem;
    } inputs, baseline;
    bool has_remarked;
};

static bool take_finding(void *context, const struct finding *finding, struct error *error)
{
    struct triage *triage = context;
    const struct sighting *sighting = &finding->sighting;
    struct intake *intake = finding->input->is_baseline ? &triage->baseline : &triage->inputs;
    bool remarks = sighting->remark && !triage->has_remarked;
    if (sighting->problem || remarks)
        progress_report(&triage->invocation->analysis.files.progress, NULL, 0, 0);
    if (sighting->problem) {
        intake->has_problem = true;
        terminal_say("left out: %s", sighting->problem);
        return true;
    }
    if (remarks)
        terminal_say("%s %s; such reports are dated by their file",
                     triage_member_name(finding->input, sighting->line, triage->invocation->arena),
                     sighting->remark);
    triage->has_remarked |= remarks;
    intake->has_crash = true;
    if (triage->reports >= 0 && !file_write(triage->reports, finding->report, finding->report_size))
        return error_set_errno(error, "cannot write the reports");
    return collection_add(&triage->collection, finding, error);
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
    char start[64] = "";
    return fd >= 0 && file_read_at(fd, 0, start, sizeof start - 1) != 0 &&
           start[strspn(start, "\xef\xbb\xbf \t\r\n")] != '{';
}

/* Where a folder has the last run's reports, they would count every crash twice. */
static bool open_reports(struct output_file *file, const char *path, triage_inputs *inputs,
                         struct arena *arena, struct error *error)
{
    size_t kept = 0;
    for (size_t i = 0; i < inputs->count; i++) {
        const struct triage_input *input = &inputs->items[i];
        if (!output_file_is(path, input->is_stream ? "-" : input->path))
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

static void list_inputs(struct triage *triage, triage_inputs *inputs)
{
    const struct invocation *invocation = triage->invocation;
    const char *baseline = invocation_option(invocation, "baseline");
    struct warnings warnings = {.arena = invocation->arena};
    if (baseline)
        triage_inputs_add(inputs, baseline, invocation->arena, &warnings);
    for (size_t i = 0; i < inputs->count; i++)
        inputs->items[i].is_baseline = true;
    size_t of_baseline = warnings.list.count;
    for (size_t i = 0; i < invocation->operand_count; i++)
        triage_inputs_add(inputs, invocation->operands[i], invocation->arena, &warnings);
    terminal_say_warnings(&warnings);
    triage->baseline.has_problem = of_baseline > 0;
    triage->inputs.has_problem = warnings.list.count > of_baseline;
}

static bool examine_all(struct triage *triage, const struct workers *workers, struct error *error)
{
    struct arena *arena = triage->invocation->arena;
    const char *reports = invocation_option(triage->invocation, "reports");
    triage_inputs inputs = {0};
    list_inputs(triage, &inputs);
    struct output_file file = {.fd = -1};
    if (reports && !open_reports(&file, reports, &inputs, arena, error))
        return false;
    triage->reports = file.fd;
    bool done = workers_run(workers, &inputs, arena, error) &&
                (!arena->failed || error_set_no_memory(error));
    if (done && triage->inputs.has_problem && !triage->inputs.has_crash)
        done = error_set(error, ERROR_FORMAT, "found no crash that could be read");
    if (done && triage->baseline.has_problem && !triage->baseline.has_crash)
        done =
            error_set(error, ERROR_FORMAT, "found no crash in the baseline, so all would seem new");
    return reports ? output_file_close(&file, done, error) : done;
}

static bool write_groups(struct triage *triage, struct error *error)
{
    const struct invocation *invocation = triage->invocation;
    const struct report_options *options = &invocation->report;
    struct groups groups = {&triage->collection,
                            invocation_option(invocation, "since") ||
                                invocation_option(invocation, "baseline"),
                            .lists_members = options->format == FORMAT_JSON};
    struct output out = output_to_stream(stdout, invocation->arena);
    if (!groups_make(&groups, error))
        return false;
    if (options->format == FORMAT_JSON)
        groups_write_json(&groups, &out);
    else if (options->format == FORMAT_TEXT)
        groups_write_text(&groups, options->color, &out);
    else if (!groups_write_html(&groups, options->fold, &out, error))
        return false;
    return spool_close(&groups.members, error) &&
           (invocation->arena->failed ? error_set_no_memory(error) : output_finish(&out, error));
}

static bool reads_stream_twice(const struct invocation *invocation)
{
    const char *baseline = invocation_option(invocation, "baseline");
    size_t count = baseline && strcmp(baseline, "-") == 0;
    for (size_t i = 0; i < invocation->operand_count; i++)
        count += strcmp(invocation->operands[i], "-") == 0;
    return count > 1;
}

static enum exit_status run(const struct invocation *invocation)
{
    const char *reports = invocation_option(invocation, "reports");
    bool is_page = invocation->report.format == FORMAT_HTML;
    if (invocation->report.format == FORMAT_SENTRY)
        return terminal_usage(invocation->command, "--format takes text, json or html here");
    if (reads_stream_twice(invocation))
        return terminal_usage(invocation->command, "standard input can be read only once");
    struct report_options report = invocation->report;
    report.format = FORMAT_JSON;
    report.is_brief = !reports && !is_page;
    report.source_in_json = is_page;
    if (report.is_brief)
        report.limits.depth = report.limits.elements = 1;
    struct analysis_options analysis = invocation->analysis;
    analysis.files.shared_index = module_shared_index_create();
    disassembly_preload(); /* once, and not in each worker */
    struct triage triage = {invocation, collection_start(invocation->arena), .reports = -1};
    struct workers workers = {
        usable_cpus(),    DEFAULT_TIMEOUT, {.analysis = &analysis, &report, .since = INT64_MIN},
        !report.is_brief, take_finding,    &triage};
    if (!read_number(invocation, "jobs", MOST_JOBS, &workers.count) ||
        !read_number(invocation, "timeout", LONGEST_TIMEOUT, &workers.timeout) ||
        !operand_moment(invocation, "since", false, &workers.job.since))
        return EXIT_USAGE;
    struct error error;
    if (is_page && (triage.collection.examples = file_create_temporary()) < 0)
        error_set_errno(&error, "cannot make a temporary file (set TMPDIR)");
    else if (examine_all(&triage, &workers, &error) &&
             ((reports && strcmp(reports, "-") == 0) || write_groups(&triage, &error)))
        return EXIT_DONE;
    return terminal_fail(&error);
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
        "  corewalk triage --reports all.jsonl cores/  and keep every report\n"
        "  corewalk triage --baseline v1.jsonl v2/     which bugs are new\n"
        "  kcat -C -e -t crashes | corewalk triage --format html - >bugs.html\n",
    .rank = 50,
    .option_groups = OPTIONS_JSON | OPTIONS_HTML | OPTIONS_FILES | OPTIONS_REPORT,
    .options =
        (const struct command_option[]){
            {"reports", 0, "FILE", "write every report there as a line of JSON; - for those alone"},
            {"since", 'S', "TIME", "count only crashes since '2025-03-01 14:00', today, 2h, ..."},
            {"baseline", 0, "PATH", "earlier crashes or triage --json; other bugs are marked new"},
            {"jobs", 'j', "N", "files analyzed at once (one for each CPU)"},
            {"timeout", 0, "SECONDS", "the time allowed for one file (120)"},
            {0},
        },
    .run = run,
};
REGISTER_COMMAND(triage);
