/* What triage needs to know of one crash, and how a worker hands that to the parent. */
#pragma once

#include "base/cursor.h"
#include "cmd/triage/kinship.h"
#include "report/json_view.h"

/* Why a crash may be in the wrong group. */
enum doubt { DOUBT_NONE, DOUBT_TRUNCATED, DOUBT_BINARY, DOUBT_SYMBOLS, DOUBT_COUNT };

enum { SIGHTING_ARGUMENT_LIMIT = 12 };

/* Any string may be NULL. */
struct sighting {
    const char *problem; /* if set, there is no crash to tell of, and this is why */
    const char *remark;  /* what is odd about a report that counts all the same */
    uint64_t line;       /* of its file */
    struct kin kin;      /* without its `bug` */
    const char *summary, *cause, *executable, *host;
    const char *identity;  /* the same in every copy of a handler's report */
    const char *libraries; /* a line for each: its build ID, a space and its file name */
    const char *arguments; /* of the newest frames, a line for each: "function.name\tvalue" */
    enum doubt doubt;
    const char *doubted_module, *doubted_build_id;
    int64_t time;
    bool is_earlier; /* in the baseline, or before --since */
    /* Set for a line that an earlier triage wrote. `kin.frames` then lists its signatures. */
    uint64_t group_count;
};

/* Fills in all that a report tells. Returns why it tells of no crash, or NULL. */
const char *sighting_of_report(struct json_view report, struct text_list ignored_frames,
                               struct arena *arena, struct sighting *out);
/* False if the line is not one of `triage --json`. */
bool sighting_of_group(struct json_view line, struct arena *arena, struct sighting *out);

void sighting_pack(const struct sighting *sighting, struct output *out);
/* The strings point into the cursor's bytes. */
bool sighting_unpack(struct cursor *cursor, struct sighting *out);
