/* What triage needs to know of one crash, and how a worker hands that to the parent. */
#pragma once

#include "base/cursor.h"
#include "base/output.h"
#include "cmd/triage/kinship.h"

struct sighting {
    const char *member;  /* its file, with ":N" for the Nth of several reports in it */
    const char *problem; /* if set, there is no crash to tell of, and this is why */
    struct kin kin;      /* without its `bug` */
    const char *summary, *cause, *executable; /* any may be NULL */
    const char *identity; /* the same in every copy of a handler's report; otherwise NULL */
    int64_t time;
};

void sighting_pack(const struct sighting *sighting, struct output *out);
/* The strings point into the cursor's bytes. False at their end. */
bool sighting_unpack(struct cursor *cursor, struct sighting *out);
