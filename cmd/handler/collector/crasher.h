/* The crashed process, seen through /proc while the kernel still holds it.
 *
 * Its folder is opened once, before the pipe is read, and confirmed through the pidfd where the
 * kernel gives one. It is then used only if the pid, uid and auxiliary vector match the core and
 * the process is dumping, so a reused pid gives nothing. Files are taken from map_files as O_PATH
 * descriptors, for regular files that were mapped as code.
 */
#pragma once

#include "cmd/handler/collector/dump.h"
#include "cmd/handler/job.h"
#include "cmd/handler/record.h"

enum { CRASHER_STATUS_LIMIT = 1 << 20 }; /* a status file lists every group */

struct crasher {
    int proc; /* its folder; -1 where /proc cannot be used */
    int memory;
    int root, mounts; /* its namespace is held so that the mounts under its root outlive it */
    int64_t started;  /* in seconds since the epoch */
    uint64_t address_mask;
    bool ids_are_real; /* no effective, saved or file system id differs from the dump's */
    uint64_t environment_start, environment_end;
    ARRAY(struct job_file) files; /* O_PATH descriptors, which mappings of one file share */
    ARRAY(int) descriptors;       /* each of those once */
    ARRAY(struct thread_name) thread_names;
};

/* The first thing to do, before the stream is read. Closes the dump's pidfd. */
void crasher_pin(struct crasher *crasher, struct dump *dump);
/* Lets go of /proc unless it shows the very process that the core is of. */
void crasher_confirm(struct crasher *crasher, const struct dump *dump, const struct core *core);

/* Fills in the record's facts and the environment's place, from the core where /proc is gone. */
void crasher_describe(struct crasher *crasher, const struct core *core, struct arena *arena,
                      struct record *record);
void crasher_take_files(struct crasher *crasher, const struct core *core, struct arena *arena);

/* Its live memory. False if that cannot be read, or no longer. */
bool crasher_memory(struct crasher *crasher, const struct core *core, struct memory *out);

/* Makes the kernel notice soon that nobody reads the rest of the dump. */
void crasher_cut_dump_short(const struct crasher *crasher, const struct core *core);

void crasher_close_proc(struct crasher *crasher);
void crasher_close_files(struct crasher *crasher);
