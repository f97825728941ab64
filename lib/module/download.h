/* One request to debuginfod servers, through libdebuginfod.
 *
 * That library takes its settings from the environment alone, so each request runs in a child
 * process with an environment of its own. The caller's is never changed.
 *
 * It asks all servers at once and returns one errno, in which 401 and 503 look like 404. What each
 * server did is therefore read from its verbose log. If that log's wording changes, the errno is
 * still right, and only the details are lost.
 */
#pragma once

#include "module/internal.h"

enum download_kind { DOWNLOAD_EXECUTABLE, DOWNLOAD_DEBUG_FILE, DOWNLOAD_SOURCE };

struct download_server {
    const char *url; /* one word of DEBUGINFOD_URLS */
    bool is_setting; /* such as "ima:enforcing", and no server */
    bool is_dropped; /* not to be asked */
    /* Its part in the last request, if that failed. */
    enum { SERVER_NOT_ASKED, SERVER_WAITED_FOR, SERVER_SENDING, SERVER_FAILED } state;
    const char *failure; /* libcurl's words */
    int http_status;     /* of the failure; 0 if it was of another kind */
    int log_number;      /* what the log calls it */
};

struct download {
    enum download_kind kind;
    struct build_id id;
    const char *source_path;
    const char *task; /* for the progress display */
    struct download_server *servers;
    size_t server_count;
    const struct download_server *only; /* the one to ask, or NULL for all */
    long patience, time_limit;          /* seconds without a byte, and in all; none if 0 or less */

    enum { STOP_NONE, STOP_SILENCE, STOP_TIME_LIMIT } stop; /* why we ended it */
    bool was_killed;             /* so the log does not tell which servers had answered */
    const char *path;            /* of the file, in the cache */
    const char *cache_directory; /* NULL if unknown */
};

/* NULL if libdebuginfod cannot be loaded. */
struct download_library *download_library_load(struct arena *arena, struct error *error);
/* Returns 0, or libdebuginfod's errno. */
int download_run(const struct download_library *library, struct module_set *set,
                 struct download *download);
/* For ten minutes libdebuginfod answers a failed request from its cache, as "no such file". This
 * makes it ask again. */
void download_forget_failure(const struct download *download, struct arena *arena);
