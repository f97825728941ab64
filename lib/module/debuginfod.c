#include "module/debuginfod.h"

#include "base/clock.h"
#include "base/library.h"
#include "base/text.h"

#include <elfutils/debuginfod.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { GRACE_SECONDS = 2 };

struct debuginfod {
    LIBRARY_MEMBER(debuginfod_begin);
    LIBRARY_MEMBER(debuginfod_end);
    LIBRARY_MEMBER(debuginfod_find_executable);
    LIBRARY_MEMBER(debuginfod_find_debuginfo);
    LIBRARY_MEMBER(debuginfod_set_progressfn);
    debuginfod_client *client;
    bool given_up;

    const struct module_set *set;
    const char *task;
    long patience; /* seconds; none if 0 or less */
    int64_t started_ms;
    bool timed_out;
};

/* The callback's only argument is the client, whose user data takes the library to get at. */
static _Thread_local struct debuginfod *downloading;

/* Called about once a second. The library's own limit does not cover connecting. */
static int on_progress(debuginfod_client *client, long done, long total)
{
    (void)client;
    struct debuginfod *self = downloading;
    module_set_step(self->set, 0);
    progress_report(&self->set->options.progress, self->task, total > 0 ? MAX(done, 0) : 0,
                    MAX(total, 0));
    self->timed_out =
        total <= 0 && self->patience > 0 && done < 4096 &&
        (clock_monotonic_ms() - self->started_ms) / 1000 > self->patience + GRACE_SECONDS;
    return self->timed_out;
}

/* libdebuginfod takes its settings from the environment only. Left alone, it would wait three times
 * 90 seconds for each file. */
static long configure(const char *urls)
{
    const char *current = getenv(DEBUGINFOD_URLS_ENV_VAR);
    if (!current || strcmp(current, urls) != 0)
        setenv(DEBUGINFOD_URLS_ENV_VAR, urls, true);
    setenv(DEBUGINFOD_TIMEOUT_ENV_VAR, "10", false);
    setenv(DEBUGINFOD_MAXTIME_ENV_VAR, "600", false);
    setenv(DEBUGINFOD_RETRY_LIMIT_ENV_VAR, "0", false);
    const char *timeout = getenv(DEBUGINFOD_TIMEOUT_ENV_VAR);
    return timeout ? MIN(strtol(timeout, NULL, 10), INT32_MAX) : 0;
}

static struct debuginfod *start(struct module_set *set)
{
    struct debuginfod *self = ARENA_NEW(set->arena, struct debuginfod);
    if (!self)
        return NULL;
    const struct library_function functions[] = {
        LIBRARY_FUNCTION(self, debuginfod_begin),
        LIBRARY_FUNCTION(self, debuginfod_end),
        LIBRARY_FUNCTION(self, debuginfod_find_executable),
        LIBRARY_FUNCTION(self, debuginfod_find_debuginfo),
        LIBRARY_FUNCTION(self, debuginfod_set_progressfn),
    };
    struct error error = {.message = "libdebuginfod could not start"};
    self->set = set;
    self->patience = configure(set->options.debuginfod_urls);
    if (library_load("libdebuginfod.so.1", functions, COUNT_OF(functions), &error) &&
        (self->client = self->debuginfod_begin())) {
        self->debuginfod_set_progressfn(self->client, on_progress);
    } else {
        self->given_up = true;
        warnings_add(set->warnings, "debuginfod_failed", "DEBUGINFOD_URLS is not used: %s",
                     error.message);
    }
    return self;
}

static int download(struct debuginfod *self, enum debuginfod_kind kind, struct build_id id,
                    char **path)
{
    downloading = self;
    self->started_ms = clock_monotonic_ms();
    int fd = (kind == DEBUGINFOD_EXECUTABLE
                  ? self->debuginfod_find_executable
                  : self->debuginfod_find_debuginfo)(self->client, id.bytes, (int)id.size, path);
    progress_report(&self->set->options.progress, NULL, 0, 0);
    return fd < 0 && self->timed_out ? -ETIME : fd;
}

void debuginfod_search(struct search *search, enum debuginfod_kind kind, struct build_id id)
{
    struct module_set *set = search->module->files->set;
    if (search->found || !id.size || !set->options.debuginfod_urls)
        return;
    if (!set->debuginfod)
        set->debuginfod = start(set);
    struct debuginfod *self = set->debuginfod;
    if (!self || self->given_up)
        return;
    self->task = arena_printf(set->arena, "downloading %s%s",
                              kind == DEBUGINFOD_DEBUG_FILE ? "the debug file of " : "",
                              text_printable(set->arena, text_file_name(search->module->path)));
    char *path = NULL;
    int fd = download(self, kind, id, &path);
    if (fd >= 0) {
        search_try_descriptor(search, fd, path ? path : search->module->path);
    } else if (fd != -ENOENT && fd != -EFBIG) {
        self->given_up = true;
        /* The addresses are left out: they may hold a password, and reports are passed around. */
        warnings_add(set->warnings, "debuginfod_failed",
                     "the debuginfod server failed (%s) and was not asked again; check "
                     "DEBUGINFOD_URLS, or give it more seconds with DEBUGINFOD_TIMEOUT",
                     fd == -ETIME ? "no answer in time" : strerror(-fd));
    }
    free(path);
}

void debuginfod_close(struct debuginfod *debuginfod)
{
    if (debuginfod && debuginfod->client)
        debuginfod->debuginfod_end(debuginfod->client);
}
