/* One ELF file, mapped privately so that it needs no descriptor, with its libdwfl module.
 *
 * Each file is a libdwfl session of its own, at the file's own addresses, and libdwfl's callbacks
 * offer it nothing else. So libdwfl opens no path and asks no server.
 */
#pragma once

#include "module/layout.h"

#include <elfutils/libdwfl.h>
#include <sys/stat.h>

struct bytes {
    const uint8_t *start;
    size_t size;
};

/* A compressed debug section. It is hidden from libelf's users until it has been expanded. */
struct packed_section {
    Elf_Scn *section;
    size_t index;
    uint32_t type;                 /* its SHT_* */
    uint32_t method;               /* ELFCOMPRESS_* */
    uint64_t offset, size;         /* of the compressed stream in the file */
    uint64_t position, plain_size; /* of the result, in the room after the file */
};

struct elf_file {
    const char *path; /* for people: includes the sysroot */
    int root;         /* with `inner_path`, how to reach its neighbours */
    const char *inner_path;
    struct stat status;

    uint8_t *bytes;
    size_t size;
    /* Address space that follows the file, so that section headers can point into it. */
    uint8_t *room;
    size_t room_size, mapped_size;
    ARRAY(struct packed_section) packed;
    bool expanded;

    Elf *elf;
    Dwfl *session;
    Dwfl_Module *handle;
    struct layout layout;
    bool debug_only; /* its code was left behind in the stripped file */
    bool has_dwarf, has_debug_frame, has_symtab, has_mini_debug_info;
    struct bytes alt_link; /* .gnu_debugaltlink, which libdw is not shown: it would follow it */
};

/* Both return NULL, with errno ENOEXEC, for what is not ELF. The descriptor stays the caller's. */
struct elf_file *elf_file_open(int fd, struct arena *arena);
/* Takes over an image from elf_file_allocate, also on failure. */
struct elf_file *elf_file_adopt(uint8_t *image, size_t size, struct arena *arena);
uint8_t *elf_file_allocate(size_t size);
void elf_file_close(struct elf_file *file);

bool elf_file_is_for(const struct elf_file *file, const struct arch *arch);
Dwfl_Module *elf_file_handle(struct elf_file *file);
/* Empty if there is no such section. ".debug_x" also finds ".zdebug_x". */
struct bytes elf_file_section(const struct elf_file *file, const char *name);
/* The next one of that name after `position`, which is NULL at the start and again at the end. */
struct bytes elf_file_next_section(const struct elf_file *file, const char *name,
                                   Elf_Scn **position);
