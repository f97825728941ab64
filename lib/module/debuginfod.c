#include "module/debuginfod.h"

#include "base/file.h"
#include "base/text.h"

#include <elfutils/debuginfod.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_PATIENCE = 10, DEFAULT_TIME_LIMIT = 600 }; /* seconds */
enum { HTTP_UNAUTHORIZED = 401, HTTP_FORBIDDEN = 403, HTTP_NOT_FOUND = 404, HTTP_TOO_LARGE = 406 };

static const char FAILED[] = "debuginfod_failed";

struct debuginfod {
    const struct download_library *library; /* NULL once nobody is left to ask */
    ARRAY(struct download_server) servers;
    bool is_incomplete; /* some server is no longer asked, so a miss proves nothing */
};

static struct debuginfod *start(struct module_set *set)
{
    struct debuginfod *self = ARENA_NEW(set->arena, struct debuginfod);
    char *urls = arena_strdup(set->arena, set->options.debuginfod_urls);
    if (!self)
        return NULL;
    for (const char *url; (url = strsep(&urls, " \t\r\n"));)
        if (*url)
            (void)ARRAY_PUSH(
                set->arena, &self->servers,
                (struct download_server){url, .is_setting = text_starts_with(url, "ima:")});
    struct error error;
    if (self->servers.count && !(self->library = download_library_load(set->arena, &error)))
        warnings_add(set->warnings, FAILED, "DEBUGINFOD_URLS is not used: %s", error.message);
    return self;
}

static void warn(struct module_set *set, const struct download_server *server, const char *format,
                 ...) PRINTF_LIKE(3);

/* Only its host and port: the rest may hold a password, and reports are passed around. */
static void warn(struct module_set *set, const struct download_server *server, const char *format,
                 ...)
{
    const char *user = strrchr(server->url, '@'), *scheme = strstr(server->url, "://");
    const char *host = user ? user + 1 : scheme ? scheme + strlen("://") : server->url;
    va_list arguments;
    va_start(arguments, format);
    const char *trouble = arena_vprintf(set->arena, format, arguments);
    va_end(arguments);
    if (trouble)
        warnings_add(set->warnings, FAILED, "the debuginfod server %.*s %s",
                     (int)strcspn(host, "/?#"), host, trouble);
}

static bool only_lacks_file(const struct download_server *server)
{
    return server->state == SERVER_FAILED &&
           (server->http_status == HTTP_NOT_FOUND || server->http_status == HTTP_TOO_LARGE ||
            text_starts_with(server->url, "file:"));
}

/* Warns if a server is why a request failed, and returns whether it is. An HTTP error comes quickly
 * and may concern one file, so that server is still asked for others. */
static bool blame(struct module_set *set, const struct download *download,
                  struct download_server *server)
{
    int status = server->http_status;
    if (server->state == SERVER_NOT_ASKED || only_lacks_file(server) ||
        (server->state != SERVER_FAILED && !download->stop))
        return false;
    server->is_dropped = server->state != SERVER_FAILED || !status;
    if (server->state != SERVER_FAILED && download->stop == STOP_TIME_LIMIT)
        warn(set, server, "took over %ld s and was not asked again; raise DEBUGINFOD_MAXTIME",
             download->time_limit);
    else if (server->state != SERVER_FAILED)
        warn(set, server,
             "gave no answer in time (%ld s) and was not asked again; raise DEBUGINFOD_TIMEOUT, or "
             "take it out of DEBUGINFOD_URLS",
             download->patience);
    else if (!status)
        warn(set, server, "failed (%s) and was not asked again; check DEBUGINFOD_URLS",
             server->failure);
    else if (status == HTTP_UNAUTHORIZED || status == HTTP_FORBIDDEN)
        warn(set, server,
             "refused access (HTTP %d); put its Authorization header in a file, and name that in "
             "DEBUGINFOD_HEADERS_FILE",
             status);
    else
        warn(set, server, "failed (HTTP %d); try again later", status);
    return true;
}

/* Explains a failed request. Returns whether to repeat it: the server that began to send the file
 * is the only one that was heard out, so if that is dropped another may still have it. */
static bool review(struct module_set *set, const struct download *download, int failure)
{
    struct debuginfod *self = set->debuginfod;
    bool asked = false, blamed = false, dropped = false, cut_short = false, any_left = false;
    for (size_t i = 0; i < self->servers.count; i++) {
        struct download_server *server = &self->servers.items[i];
        if (server->is_dropped || server->is_setting)
            continue;
        asked |= server->state != SERVER_NOT_ASKED;
        cut_short |= server->state == SERVER_NOT_ASKED;
        blamed |= blame(set, download, server);
        dropped |= server->is_dropped;
        any_left |= !server->is_dropped;
    }
    bool unexplained = !blamed && (download->stop || (failure != ENOENT && failure != EFBIG));
    if (unexplained)
        warnings_add(set->warnings, FAILED,
                     "debuginfod failed (%s) and was not used again; check DEBUGINFOD_URLS, and "
                     "that its cache can be written",
                     download->stop ? "no answer in time" : strerror(failure));
    self->is_incomplete |= dropped;
    if (asked && (blamed || unexplained || self->is_incomplete))
        download_forget_failure(download, set->arena);
    if (unexplained || !any_left)
        self->library = NULL;
    return self->library && dropped && cut_short;
}

static bool hides_who_was_silent(const struct download *download)
{
    size_t waited_for = 0;
    for (size_t i = 0; i < download->server_count; i++)
        waited_for += download->servers[i].state == SERVER_WAITED_FOR;
    return download->was_killed && waited_for > 1;
}

static bool ask_one_by_one(struct module_set *set, struct download *download)
{
    struct debuginfod *self = set->debuginfod;
    self->is_incomplete = true;
    for (size_t i = 0; i < self->servers.count && self->library; i++) {
        download->only = &self->servers.items[i];
        if (download->only->is_dropped || download->only->is_setting)
            continue;
        int failure = download_run(self->library, set, download);
        if (!failure)
            return true;
        review(set, download, failure);
    }
    return false;
}

static bool ask(struct module_set *set, struct download *download)
{
    for (int failure; (failure = download_run(set->debuginfod->library, set, download));) {
        if (hides_who_was_silent(download))
            return ask_one_by_one(set, download);
        if (!review(set, download, failure))
            return false;
    }
    return true;
}

static long seconds_from(const char *variable, long otherwise)
{
    const char *text = getenv(variable);
    return text && *text ? strtol(text, NULL, 10) : otherwise;
}

/* Returns the file's path in libdebuginfod's cache, or NULL. */
static const char *fetch(const struct module *module, struct download *download)
{
    struct module_set *set = module->files->set;
    if (!download->id.size || !set->options.debuginfod_urls)
        return NULL;
    if (!set->debuginfod)
        set->debuginfod = start(set);
    struct debuginfod *self = set->debuginfod;
    if (!self || !self->library)
        return NULL;
    module_set_will_fetch(set);
    const char *name = download->source_path ? download->source_path : module->path;
    download->task = arena_printf(set->arena, "downloading %s%s",
                                  download->kind == DOWNLOAD_DEBUG_FILE ? "the debug file of " : "",
                                  text_printable(set->arena, text_file_name(name)));
    download->servers = self->servers.items;
    download->server_count = self->servers.count;
    download->patience = seconds_from(DEBUGINFOD_TIMEOUT_ENV_VAR, DEFAULT_PATIENCE);
    download->time_limit = seconds_from(DEBUGINFOD_MAXTIME_ENV_VAR, DEFAULT_TIME_LIMIT);
    return ask(set, download) ? download->path : NULL;
}

void debuginfod_search(struct search *search, enum download_kind kind, struct build_id id)
{
    struct download download = {.kind = kind, .id = id};
    const char *path = search->found ? NULL : fetch(search->module, &download);
    if (path)
        search_try(search, FILE_NO_ROOT, "%s", path);
}

const char *module_fetch_source(struct module *module, const char *path)
{
    struct download download = {
        .kind = DOWNLOAD_SOURCE, .id = module_build_id(module), .source_path = path};
    return *path == '/' ? fetch(module, &download) : NULL;
}

const char *debuginfod_advice(const struct module *module)
{
    return module->build_id_size && !module->files->set->options.debuginfod_urls
               ? ", or set DEBUGINFOD_URLS to a server that has it"
               : "";
}
