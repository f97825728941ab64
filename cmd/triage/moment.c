#include "cmd/triage/moment.h"

#include "base/array.h"
#include "base/text.h"
#include "cmd/handler/quantity.h"

#include <string.h>
#include <time.h>

bool moment_parse_exact(const char *text, int64_t *moment)
{
    struct tm parts = {0};
    const char *at = strptime(text, "%F", &parts);
    at = at && *at && strchr("Tt ", *at) ? strptime(at + 1, "%T", &parts) : NULL;
    if (at && (*at == '.' || *at == ','))
        at += 1 + strspn(at + 1, "0123456789");
    at = at && *at == 'z' ? at + 1 : at ? strptime(at, "%z", &parts) : NULL;
    if (!at || *at)
        return false;
    long offset = parts.tm_gmtoff; /* timegm clears it */
    *moment = (int64_t)timegm(&parts) - offset;
    return true;
}

static bool parse_local_time(const char *text, bool is_end, int64_t *moment)
{
    static const char *const formats[] = {"%F %T", "%FT%T", "%F %R", "%FT%R",    "%F",
                                          "%T",    "%R",    "today", "yesterday"};
    time_t now = time(NULL);
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        struct tm parts = *localtime(&now);
        parts.tm_hour = parts.tm_min = parts.tm_sec = 0;
        parts.tm_isdst = -1;
        const char *rest = strptime(text, formats[i], &parts);
        if (!rest || (*rest && strcmp(rest, "Z") != 0))
            continue;
        parts.tm_mday -= strcmp(text, "yesterday") == 0;
        /* Until a day means until its end. */
        if (is_end && !strchr(text, ':'))
            parts.tm_hour = 23, parts.tm_min = parts.tm_sec = 59;
        *moment = *rest ? timegm(&parts) : mktime(&parts);
        return true;
    }
    return false;
}

bool moment_parse(const char *text, bool is_end, struct arena *arena, int64_t *moment)
{
    if (moment_parse_exact(text, moment) || parse_local_time(text, is_end, moment))
        return true;
    text = strcmp(text, "now") == 0 ? "0s" : text + (*text == '-');
    const char *length = arena_copy(arena, text, strlen(text) - 4 * text_ends_with(text, " ago"));
    uint64_t seconds;
    if (!length || !quantity_parse_duration(length, &seconds) || seconds == UNLIMITED)
        return false;
    *moment = time(NULL) - (int64_t)seconds;
    return true;
}
