/* corewalk export: write a stored core as a plain file. */
#include "base/file.h"
#include "base/text.h"
#include "cmd/corewalk/crash_choice.h"
#include "cmd/corewalk/output_file.h"
#include "cmd/corewalk/terminal.h"
#include "cmd/handler/compression.h"

#include <errno.h>

static int open_core(struct stored_crash *crash, struct arena *arena, struct error *error)
{
    int fd = crash->core ? file_open_regular(FILE_NO_ROOT, crash->core_path) : -1;
    /* The collector may just have replaced it by its compressed copy. */
    if (fd < 0 && crash->core && errno == ENOENT) {
        if (!stored_crash_read(crash->directory, arena, crash, error))
            return -1;
        fd = crash->core ? file_open_regular(FILE_NO_ROOT, crash->core_path) : -1;
    }
    const struct record *record = &crash->record;
    if (!crash->core)
        error_set(error, ERROR_IO,
                  "crash %s has no core: %s; 'corewalk show' still gives its report", record->id,
                  record->core_note ? record->core_note : "none was kept, or it has been vacuumed");
    else if (fd < 0)
        error_set_errno(error, "cannot read %s", crash->core_path);
    return fd;
}

static enum exit_status run(const struct invocation *invocation)
{
    const char *path = invocation_option(invocation, "output");
    if (!path || !*path)
        return terminal_usage(invocation->command, "name the core to write with -o OUT");
    struct error error;
    struct stored_crash crash;
    if (!crash_choice_one(invocation, &crash, &error))
        return terminal_fail(&error);
    CLOSED_AT_EXIT int core = open_core(&crash, invocation->arena, &error);
    struct output_file output;
    if (core < 0 ||
        !output_file_open_for_core(&output, path, crash.core_path, invocation->arena, &error))
        return terminal_fail(&error);
    bool compressed = text_ends_with(crash.core_path, ENTRY_CORE_COMPRESSED);
    bool written = compression_unpack(core, compressed, output.fd, output.temporary, &error);
    if (!output_file_close(&output, written, &error))
        return terminal_fail(&error);
    if (crash.core == CORE_SLIM)
        terminal_say("this core is slim: it has the stacks and what they point to, not the heap");
    return EXIT_DONE;
}

static const struct command_option OPTIONS[] = {
    {"output", 'o', "OUT", "the file to write, or - for standard output"},
    STORE_OPTION,
    {0},
};

static const struct command export = {
    .name = "export",
    .operands = "[MATCH] -o OUT",
    .most_operands = 1,
    .summary = "write the core of a stored crash as a plain file, for gdb",
    .examples = "  corewalk export latest -o core && gdb /usr/bin/shop core\n",
    .rank = 120,
    .options = OPTIONS,
    .run = run,
};
REGISTER_COMMAND(export);
