/* The crashes that triage has read, before they are grouped. Memory grows with the bugs, builds and
 * hosts, but not with the crashes, which are spooled. */
#pragma once

#include "cmd/triage/spool.h"
#include "cmd/triage/tally.h"
#include "cmd/triage/workers.h"

/* These are interned, as are their strings, any of which may be NULL. */
struct build {
    const char *executable, *build_id;
};

struct doubted {
    uintptr_t doubt; /* an enum doubt, with no padding after it */
    const char *module, *build_id;
};

struct software {
    const struct build *build;
    const char *libraries; /* as in a sighting */
};

/* The latest of some crashes. Its strings are its own. */
struct example {
    const struct triage_input *input; /* NULL if there is none */
    uint64_t line;
    int64_t time;
    struct output summary, cause, arguments;
    uint64_t report_at; /* in the file of examples */
    size_t report_size, report_room;
};

/* Crashes that are alike in all that kinship looks at. */
struct family {
    struct kin kin; /* first, so that a list of kins is one of families */
    struct example example;
    struct group *group;
};

/* Nothing is counted until all have been read, since any may turn out to be a copy. */
struct crash_record {
    uint64_t identity; /* a hash, or 0 */
    int64_t time;
    uint64_t line;
    const struct triage_input *input;
    struct family *family;
    const struct software *software;
    const struct doubted *doubted;
    const char *host;
    uint32_t arguments[SIGHTING_ARGUMENT_LIMIT];
    bool is_earlier;
};

struct collection {
    struct arena *arena;
    struct spool crashes; /* sorts the copies of a crash together, the one that counts first */
    ARRAY(struct kin *) kins;
    struct map baseline_groups; /* a tally_entry for each line of an earlier triage, by signature */
    bool has_current;           /* a crash that is not an earlier one */
    int64_t first_time, last_time;
    int examples; /* a file for the examples' reports, if the owner sets one; or -1 */

    /* Private. */
    struct map families, strings, records;
    uint64_t examples_size;
};

struct collection collection_start(struct arena *arena);
/* Copies what it keeps. */
bool collection_add(struct collection *self, const struct finding *finding, struct error *error);

/* Whether `one` should be shown rather than `other`, which may be NULL or empty. */
bool example_is_later(const struct example *one, const struct example *other);

/* One of a sighting's arguments, as a crash_record has it: never 0. `line` ends in a newline. */
uint32_t argument_hash(const char *line);

static inline const void *argument_key(uint32_t hash)
{
    return (const void *)(uintptr_t)hash; /* NOLINT(performance-no-int-to-ptr): for a tally */
}

/* Declares `line`, for each of a text's lines. The text may be NULL. */
#define FOR_EACH_LINE(line, text)                                                                  \
    for (const char *(line) = (text); (line) && strchr(line, '\n'); (line) = strchr(line, '\n') + 1)
