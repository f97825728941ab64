/* Running an analysis in a child process, so that a crash, an exit or an endless loop in libdw does
 * not cost the user the report: the analysis is repeated without what it was reading. */
#pragma once

#include "base/batches.h"
#include "base/error.h"
#include "module/guard.h"

struct isolation {
    /* One attempt. It runs in the child, so only what it writes to files lasts. */
    bool (*attempt)(void *context, const struct module_guard *guard, struct error *error);
    void *context;
    void (*leave)(int status); /* ends the child: exit or _exit */
    const char *sole_file;     /* set if there is one file, and so nothing to leave out */
};

/* A signal that someone sends to the child, or that a resource limit raises, ends this process too.
 */
bool isolation_run(const struct isolation *isolation, struct error *error);

/* For an attempt whose output is about to leave for good, after which none can follow it. False if
 * memory has run out, so that the output may be wrong. */
bool isolation_commit(void);
/* A batch_runner for an attempt. Once its output has left, it uses further processors. */
void isolation_run_batches(const struct batches *batches);
/* Tells the watchdog that the attempt is getting on. */
void isolation_step(void);
/* For code that cannot run in a child: `give_up` is called at a failed allocation, until it is set
 * to NULL. It must not allocate. */
void isolation_on_no_memory(void (*give_up)(void));
/* Any allocation in the process has failed. */
void isolation_note_no_memory(void);
