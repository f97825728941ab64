/* The steps of core_open, which share one state. Private to this layer. */
#pragma once

#include "base/cursor.h"
#include "core/core.h"

#define VMCORE_VERDICT "a kernel vmcore, not the core of a process; open it with crash or drgn"

struct note_extent {
    uint64_t offset, size;
};

struct loader {
    struct core *core;
    int fd;
    const char *name;
    uint64_t file_size;
    uint64_t intended_size; /* as the program headers tell it */
    unsigned machine;
    bool not_a_process; /* the notes are those of a kernel dump */
    ARRAY(struct note_extent) note_extents;
    struct arena *arena;
    struct warnings *warnings;
    struct error *error;
};

/* Says what a file with these first bytes is, if it is no ELF core, and returns false then. */
bool loader_identify(struct loader *loader, const uint8_t *bytes, size_t size);
/* Fills in the word size, byte order, machine, segments and note extents. */
bool loader_read_headers(struct loader *loader);
/* Fills in the threads, process, signal, auxiliary vector and mappings. */
bool loader_read_notes(struct loader *loader);
void loader_parse_mappings(struct loader *loader, const struct note *note);
/* Makes the core's memory readable. */
bool loader_attach_memory(struct loader *loader);
/* Replaces a command line that NT_PRPSINFO had to cut by the whole one on the stack. */
void loader_complete_command_line(struct loader *loader);
