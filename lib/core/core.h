/* An ELF core file: its segments, threads, process facts and memory. It opens no other file.
 * Everything in a core is untrusted, and lives in the arena given to core_open. */
#pragma once

#include "base/warning.h"
#include "core/signal.h"
#include "target/arch.h"

/* A PT_LOAD: part of the address space, whether or not its bytes were dumped. */
struct segment {
    uint64_t start, end;
    uint64_t file_offset;
    uint64_t dumped;  /* bytes from `start` that the dumper meant to write */
    uint64_t present; /* those of them that the file still has */
    uint32_t flags;   /* PF_R, PF_W, PF_X */
};

/* An NT_FILE entry: part of the address space that a file was mapped to. */
struct mapping {
    uint64_t start, end;
    uint64_t file_offset; /* in bytes */
    const char *path;     /* without " (deleted)" */
    bool deleted;
};

struct core_thread {
    int32_t tid;
    /* The only signal that it blocks, as a running handler blocks its own; otherwise 0. */
    int blocked_signal;
    struct thread_notes notes;
};

struct core_process {
    bool known; /* whether NT_PRPSINFO gave the ids and the name */
    int32_t pid, parent_pid;
    uint32_t uid, gid;
    const char *name;         /* the kernel's 15-character name, or NULL */
    const char *command_line; /* or NULL */
};

enum core_writer { CORE_BY_KERNEL, CORE_BY_GDB, CORE_BY_OTHER };

/* A slim core carries this note, whose first 32-bit word is the format's version. */
#define CORE_SLIM_NOTE_OWNER "COREWALK"
enum { CORE_SLIM_NOTE_TYPE = 0x534c494d };

struct core {
    const struct arch *arch;
    struct memory memory; /* only what the core itself holds; tag bits in addresses are ignored */
    ARRAY(struct segment) segments;    /* sorted and disjoint */
    ARRAY(struct mapping) mappings;    /* sorted and disjoint; empty without NT_FILE */
    ARRAY(struct core_thread) threads; /* at least one; the one that dumped comes first */
    struct core_process process;
    struct signal_info signal; /* its number is 0 if there was none */
    enum core_writer writer;
    uint64_t page_size;
    uint64_t lost_bytes;   /* cut off the end of the file */
    uint32_t slim_version; /* 0 for a whole core */
    struct note slim_note;
    struct note auxv;
    struct note_area {
        const uint8_t *bytes;
        size_t size;
    } notes; /* every PT_NOTE's bytes, joined */
    struct core_file *file;
};

/* Reads the headers and notes of the seekable file `fd`, which stays the caller's and must stay
 * open as long as `memory` is used. `name` stands for it in messages. Nothing needs closing. */
struct core *core_open(int fd, const char *name, struct arena *arena, struct warnings *warnings,
                       struct error *error);

/* Whether the file is ELF but no core: an executable, a library or an object. */
bool core_is_program(int fd);

/* False, with the cause, if reading the file failed or it shrank after core_open. */
bool core_check_reads(const struct core *core, struct error *error);

/* From now on these bytes read as if they had not been dumped. A core has one such range. */
void core_withhold(const struct core *core, uint64_t start, uint64_t end);

/* Completes the threads' notes from `memory`. core_open does so with the core's own. */
void core_find_thread_pointers(const struct core *core, const struct memory *memory);

const struct segment *core_segment_at(const struct core *core, uint64_t address);
const struct mapping *core_mapping_at(const struct core *core, uint64_t address);
/* An AT_* entry of the auxiliary vector. */
bool core_auxv(const struct core *core, uint64_t type, uint64_t *value);
