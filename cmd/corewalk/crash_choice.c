#include "cmd/corewalk/crash_choice.h"

#include "base/text.h"
#include "cmd/corewalk/terminal.h"

#include <stdlib.h>
#include <unistd.h>

enum { DATE_LENGTH = 8, POLLS = 600, POLL_MICROSECONDS = 50000 };

const char *crash_choice_store(const struct invocation *invocation)
{
    const char *path = invocation_option(invocation, "store");
    return path ? path : STORE_DEFAULT_PATH;
}

bool crash_choice_all(const struct invocation *invocation, stored_crashes *out, struct error *error)
{
    const char *path = crash_choice_store(invocation);
    *out = (stored_crashes){0};
    if (!invocation_option(invocation, "store") && store_is_unmade(path))
        return true;
    struct warnings warnings = {.arena = invocation->arena};
    bool read = stored_crashes_read(path, invocation->arena, &warnings, out, error);
    terminal_say_warnings(&warnings);
    return read;
}

bool crash_choice_is_of(const struct stored_crash *crash, const char *executable)
{
    const char *path = crash->record.executable;
    return path && strcmp(strchr(executable, '/') ? path : text_file_name(path), executable) == 0;
}

bool crash_choice_matches(const struct stored_crash *crash, const char *word)
{
    const struct record *record = &crash->record;
    char *end;
    long pid = strtol(word, &end, 10);
    /* A pid has fewer digits than a date. A whole id must not match one with a longer pid. */
    size_t length = strlen(word);
    bool starts_id = length >= DATE_LENGTH && text_starts_with(record->id, word) &&
                     (!record->id[length] || strchr(record->id + length, '-'));
    return starts_id || (end != word && !*end && pid == record->pid) ||
           (record->signature && strcasecmp(record->signature, word) == 0) ||
           crash_choice_is_of(crash, word);
}

static bool await_analysis(struct stored_crash *crash, struct arena *arena, struct error *error)
{
    struct progress progress = terminal_progress();
    bool readable = true;
    for (int i = 0; i < POLLS && readable && stored_crash_is_in_progress(crash); i++) {
        progress_report(&progress, "waiting for the analysis", 0, 0);
        usleep(POLL_MICROSECONDS);
        readable = stored_crash_read(crash->directory, arena, crash, error);
    }
    progress_report(&progress, NULL, 0, 0);
    return readable;
}

bool crash_choice_one(const struct invocation *invocation, struct stored_crash *out,
                      struct error *error)
{
    const char *word = invocation->operand_count ? invocation->operands[0] : "latest";
    bool any = strcmp(word, "latest") == 0;
    stored_crashes crashes;
    if (!crash_choice_all(invocation, &crashes, error))
        return false;
    for (size_t i = crashes.count; i-- > 0;) {
        *out = crashes.items[i];
        if (any || crash_choice_matches(out, word))
            return await_analysis(out, invocation->arena, error);
    }
    const char *whose = geteuid() == 0 ? "" : " of yours";
    if (any)
        return error_set(error, ERROR_IO, "there is no crash%s in %s", whose,
                         crash_choice_store(invocation));
    return error_set(error, ERROR_IO, "no crash%s matches '%s'; see 'corewalk list'", whose, word);
}
