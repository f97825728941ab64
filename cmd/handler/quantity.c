#include "cmd/handler/quantity.h"

#include "base/array.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Leaves room to add a few quantities, or one to a time, without overflow. */
#define LARGEST 0x1p60

struct unit {
    const char *names; /* separated by | */
    uint64_t factor;
};

static bool is_one_of(const char *word, const char *names)
{
    size_t length = strlen(word);
    for (const char *name = names;; name++) {
        const char *end = strchrnul(name, '|');
        if ((size_t)(end - name) == length && strncasecmp(name, word, length) == 0)
            return true;
        if (!*end)
            return false;
        name = end;
    }
}

static bool parse(const char *text, const struct unit *units, size_t count, uint64_t *out)
{
    if (is_one_of(text, "unlimited|infinity")) {
        *out = UNLIMITED;
        return true;
    }
    char *end;
    double number = strtod(text, &end);
    if (end == text || end != text + strspn(text, "0123456789."))
        return false;
    const char *unit = end + strspn(end, " \t");
    for (size_t i = 0; i < count; i++) {
        if (!is_one_of(unit, units[i].names))
            continue;
        double value = number * (double)units[i].factor;
        /* "1.000" may well mean a thousand. */
        if (value > LARGEST || (units[i].factor == 1 && strchr(text, '.')))
            return false;
        *out = (uint64_t)value;
        return true;
    }
    return false;
}

bool quantity_parse_count(const char *text, uint64_t *count)
{
    return parse(text, &(struct unit){"", 1}, 1, count);
}

bool quantity_parse_size(const char *text, uint64_t *bytes)
{
    static const struct unit units[] = {{"|b|bytes", 1},
                                        {"k|kb|kib", 1ull << 10},
                                        {"m|mb|mib", 1ull << 20},
                                        {"g|gb|gib", 1ull << 30},
                                        {"t|tb|tib", 1ull << 40}};
    return parse(text, units, COUNT_OF(units), bytes);
}

bool quantity_parse_space(const char *text, uint64_t *bytes)
{
    uint64_t bare;
    if (quantity_parse_count(text, &bare) && bare > 0 && bare < 1 << 20)
        return false;
    return quantity_parse_size(text, bytes);
}

bool quantity_parse_share(const char *text, struct disk_share *share)
{
    struct disk_share parsed = {UNLIMITED, UNLIMITED};
    if (!quantity_parse_space(text, &parsed.bytes) &&
        !(parse(text, &(struct unit){"%", 1}, 1, &parsed.percent) && parsed.percent <= 100))
        return false;
    *share = parsed;
    return true;
}

uint64_t disk_share_bytes(struct disk_share share, uint64_t disk_size)
{
    return share.percent == UNLIMITED ? share.bytes
                                      : MIN(share.bytes, disk_size / 100 * share.percent);
}

bool quantity_parse_duration(const char *text, uint64_t *seconds)
{
    static const struct unit units[] = {
        {"s|sec|secs|second|seconds", 1}, {"m|min|mins|minute|minutes", MINUTE},
        {"h|hr|hrs|hour|hours", HOUR},    {"d|day|days", DAY},
        {"w|week|weeks", 7 * DAY},        {"month|months", 30 * DAY},
        {"y|year|years", 365 * DAY},
    };
    /* To systemd "6M" is six months, which must not become six minutes. */
    size_t length = strlen(text);
    if (length && text[length - 1] == 'M')
        return false;
    return parse(strcmp(text, "0") == 0 ? "0s" : text, units, COUNT_OF(units), seconds);
}

const char *quantity_duration_text(struct arena *arena, uint64_t seconds)
{
    static const struct unit units[] = {{"d", DAY}, {"h", HOUR}, {"m", MINUTE}, {"s", 1}};
    const struct unit *unit = units;
    while (seconds % unit->factor)
        unit++;
    const char *text = arena_printf(arena, "%" PRIu64 "%s", seconds / unit->factor, unit->names);
    return text ? text : "";
}
