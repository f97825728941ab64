/* Checks of the whole way from the kernel to the deliveries. Nothing is changed. */
#pragma once

#include "cmd/handler/settings.h"

enum finding_level { FINDING_OK, FINDING_NOTE, FINDING_PROBLEM };

struct finding {
    const char *check;
    enum finding_level level;
    const char *message; /* says what to do, unless all is well */
};

struct checkup {
    struct arena *arena;
    ARRAY(struct finding) findings;
};

void checkup_add(struct checkup *checkup, const char *check, enum finding_level level,
                 const char *format, ...) PRINTF_LIKE(4);

/* Returns the collector that the kernel runs, or else the one that install would choose, or NULL.
 */
const char *checkup_kernel(struct checkup *checkup);
/* Whatever would undo HOOK_FILE at the next boot. */
void checkup_rivals(struct checkup *checkup);
/* False if anyone can replace the collector or its worker, or they are not there. */
bool checkup_programs(struct checkup *checkup, const char *collector);

void checkup_worker(struct checkup *checkup, const char *collector,
                    const struct settings *settings);
void checkup_settings(struct checkup *checkup, const char *path, const struct settings *settings);
void checkup_store(struct checkup *checkup, const char *path, const struct settings *settings);
