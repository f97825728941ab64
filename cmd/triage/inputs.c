#include "cmd/triage/inputs.h"

#include "base/text.h"
#include "cmd/handler/stored_crash.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void add(triage_inputs *inputs, const char *path, bool was_named, struct arena *arena)
{
    if (path)
        (void)ARRAY_PUSH(arena, inputs, (struct triage_input){path, .was_named = was_named});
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
    arena->failed |= scratch.failed;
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

typedef ARRAY(const char *) folder_list;

static bool is_folder(const struct dirent *entry, const char *path)
{
    struct stat status;
    return entry->d_type == DT_UNKNOWN ? lstat(path, &status) == 0 && S_ISDIR(status.st_mode)
                                       : entry->d_type == DT_DIR;
}

static int is_no_dot(const struct dirent *entry)
{
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

/* Not through fts, whose fts_open crashes when memory is short. */
static void add_folder(triage_inputs *inputs, const char *folder, folder_list *folders,
                       struct arena *arena, struct warnings *warnings)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_no_dot, alphasort);
    if (count < 0) {
        arena->failed |= errno == ENOMEM;
        warnings_add(warnings, "input_unreadable", "cannot search %s: %s", folder, strerror(errno));
        return;
    }
    const char *slash = text_ends_with(folder, "/") ? "" : "/";
    for (int i = 0; i < count; free(entries[i++])) {
        const char *path = arena_printf(arena, "%s%s%s", folder, slash, entries[i]->d_name);
        if (path && is_folder(entries[i], path))
            (void)ARRAY_PUSH(arena, folders, path);
        else
            add(inputs, path, false, arena);
    }
    free((void *)entries);
}

void triage_inputs_add(triage_inputs *inputs, const char *operand, struct arena *arena,
                       struct warnings *warnings)
{
    /* A link to a folder is followed only where the user named it, so that there are no cycles. */
    struct stat status;
    folder_list folders = {0};
    if (strcmp(operand, "-") == 0)
        (void)ARRAY_PUSH(arena, inputs,
                         (struct triage_input){"standard input", true, .is_stream = true});
    else if (stat(operand, &status) == 0 && S_ISDIR(status.st_mode))
        (void)ARRAY_PUSH(arena, &folders, operand);
    else
        add(inputs, operand, true, arena);
    for (size_t i = 0; i < folders.count; i++) {
        const char *folder = folders.items[i];
        if (store_is_at(folder))
            add_store(inputs, folder, arena, warnings);
        else if (is_store_entry(folder))
            add_entry(inputs, folder, arena);
        else
            add_folder(inputs, folder, &folders, arena, warnings);
    }
}

const char *triage_member_name(const struct triage_input *input, uint64_t line, struct arena *arena)
{
    const char *name = line > 1 ? arena_printf(arena, "%s:%" PRIu64, input->path, line) : NULL;
    return name ? name : input->path;
}

int triage_member_compare(const struct triage_input *input, uint64_t line,
                          const struct triage_input *other, uint64_t other_line)
{
    int order = input == other ? 0 : strverscmp(input->path, other->path);
    return order ? order : ORDER(line, other_line);
}
