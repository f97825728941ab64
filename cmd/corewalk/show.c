/* corewalk show: print a stored report. */
#include "base/file.h"
#include "base/text.h"
#include "cmd/corewalk/crash_choice.h"
#include "cmd/corewalk/terminal.h"
#include "cmd/triage/report_reader.h"
#include "report/html/page.h"

#include <inttypes.h>
#include <stdlib.h>

/* The worker wrote the report while it read a hostile core, so text is escaped once more. */
static bool print_report(const char *path, bool as_text, struct error *error)
{
    int fd = file_open_regular(FILE_NO_ROOT, path);
    FILE *file = fd >= 0 ? fdopen(fd, "r") : NULL;
    if (!file) {
        file_close(&fd);
        return error_set_errno(error, "cannot read %s", path);
    }
    struct arena scratch = {0};
    char *line = NULL;
    size_t capacity = 0;
    for (ssize_t size; (size = getline(&line, &capacity, file)) > 0; arena_reset(&scratch)) {
        size -= line[size - 1] == '\n';
        line[size] = '\0';
        puts(as_text ? text_printable(&scratch, line) : line);
    }
    bool whole = (feof(file) && !scratch.failed) || error_set_errno(error, "cannot read %s", path);
    arena_destroy(&scratch);
    free(line);
    fclose(file);
    return whole;
}

static bool print_page(const char *path, struct arena *arena, struct error *error)
{
    CLOSED_AT_EXIT int fd = file_open_regular(FILE_NO_ROOT, path);
    if (fd < 0)
        return error_set_errno(error, "cannot read %s", path);
    struct report_reader *reader = report_reader_open(fd, path, error);
    if (!reader)
        return false;
    struct found_report found;
    const char *problem = report_reader_next(reader, &found) ? found.problem : "is empty";
    struct arena scratch = {0};
    struct output out = output_to_stream(stdout, arena);
    if (!problem)
        page_write_report(&(struct page){&out, &scratch, .fold = true}, found.report);
    bool whole = problem          ? error_set(error, ERROR_FORMAT, "%s %s", path, problem)
                 : scratch.failed ? error_set_no_memory(error)
                                  : output_finish(&out, error);
    arena_destroy(&scratch);
    report_reader_close(reader);
    return whole;
}

static void print_storage(const struct stored_crash *crash, struct arena *arena)
{
    if (crash->core)
        printf("\nKept       the %s core, %s on disk (corewalk export %s -o core)\n",
               core_kind_name(crash->core), text_size(arena, crash->core_size),
               text_printable(arena, crash->record.id));
    else
        puts("\nKept       no core");
    if (crash->record.core_note)
        printf("Why        %s\n", text_printable(arena, crash->record.core_note));
    if (crash->repeats)
        printf("Repeats    %" PRIu64 " later crashes of this program were only counted\n",
               crash->repeats);
}

static enum exit_status run(const struct invocation *invocation)
{
    struct error error;
    struct stored_crash crash;
    if (!crash_choice_one(invocation, &crash, &error))
        return terminal_fail(&error);
    bool as_text = invocation->report.format == FORMAT_TEXT;
    const char *path = arena_printf(invocation->arena, "%s/%s", crash.directory,
                                    as_text ? ENTRY_REPORT_TEXT : ENTRY_REPORT_JSON);
    bool printed = !path ? error_set_no_memory(&error)
                   : invocation->report.format == FORMAT_HTML
                       ? print_page(path, invocation->arena, &error)
                       : print_report(path, as_text, &error);
    if (!printed)
        return terminal_fail(&error);
    if (as_text)
        print_storage(&crash, invocation->arena);
    return EXIT_DONE;
}

static const struct command_option OPTIONS[] = {STORE_OPTION, {0}};

static const struct command show = {
    .name = "show",
    .operands = "[MATCH]",
    .most_operands = 1,
    .summary = "print the report of a stored crash",
    .examples = "  corewalk show latest\n"
                "  corewalk show nginx        the latest of an executable, a pid or a signature\n",
    .rank = 110,
    .option_groups = OPTIONS_JSON | OPTIONS_HTML,
    .options = OPTIONS,
    .run = run,
};
REGISTER_COMMAND(show);
