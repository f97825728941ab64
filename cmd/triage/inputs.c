#include "cmd/triage/inputs.h"

#include "cmd/handler/stored_crash.h"

#include <errno.h>
#include <fts.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void add(triage_inputs *inputs, const char *path, bool was_named, struct arena *arena)
{
    if (path)
        (void)ARRAY_PUSH(arena, inputs, (struct triage_input){path, was_named});
}

static void add_entry(triage_inputs *inputs, const char *folder, struct arena *arena)
{
    add(inputs, arena_printf(arena, "%s/" ENTRY_REPORT_JSON, folder), true, arena);
}

static void add_store(triage_inputs *inputs, const char *path, struct arena *arena,
                      struct warnings *warnings)
{
    struct arena scratch = {0};
    stored_crashes crashes = {0};
    struct error error;
    uint64_t only_counted = 0;
    if (!stored_crashes_read(path, &scratch, warnings, &crashes, &error))
        warnings_add(warnings, "input_unreadable", "%s", error.message);
    for (size_t i = 0; i < crashes.count; i++) {
        add_entry(inputs, crashes.items[i].directory, arena);
        only_counted += crashes.items[i].repeats;
    }
    if (only_counted)
        warnings_add(warnings, "input_unreadable",
                     "%s counted %" PRIu64 " more crashes without a report, which are in no group",
                     path, only_counted);
    arena_destroy(&scratch);
}

static bool has_file(const char *folder, const char *name)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return access(path, F_OK) == 0;
}

/* An entry copied out of a store is one crash, though it has both a core and a report. */
static bool is_store_entry(const char *folder)
{
    return has_file(folder, ENTRY_RECORD) && has_file(folder, ENTRY_REPORT_JSON) &&
           has_file(folder, ENTRY_REPORT_TEXT);
}

static int compare_names(const FTSENT **left, const FTSENT **right)
{
    return strcmp((*left)->fts_name, (*right)->fts_name);
}

void triage_inputs_add(triage_inputs *inputs, char *operand, struct arena *arena,
                       struct warnings *warnings)
{
    /* A link to a folder is followed only where the user named it, so that there are no cycles. */
    FTS *tree = fts_open((char *[]){operand, NULL},
                         FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, compare_names);
    for (FTSENT *entry; tree && (entry = fts_read(tree));) {
        if (entry->fts_info == FTS_D && store_is_at(entry->fts_path)) {
            add_store(inputs, entry->fts_path, arena, warnings);
            fts_set(tree, entry, FTS_SKIP);
        } else if (entry->fts_info == FTS_D && is_store_entry(entry->fts_path)) {
            add_entry(inputs, entry->fts_path, arena);
            fts_set(tree, entry, FTS_SKIP);
        } else if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR) {
            warnings_add(warnings, "input_unreadable", "cannot search %s: %s", entry->fts_path,
                         strerror(entry->fts_errno));
        } else if (entry->fts_info != FTS_D && entry->fts_info != FTS_DP) {
            add(inputs, arena_strdup(arena, entry->fts_path), entry->fts_level == FTS_ROOTLEVEL,
                arena);
        }
    }
    if (tree)
        fts_close(tree);
    else
        warnings_add(warnings, "input_unreadable", "cannot search %s: %s", operand,
                     strerror(errno));
}
