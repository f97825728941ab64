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

/* A compressed debug section. Its header describes the result, which is empty until expanded. */
struct packed_section {
    size_t index;
    uint32_t method;               /* ELFCOMPRESS_* */
    uint64_t offset, size;         /* of the compressed stream in the file */
    uint64_t position, plain_size; /* of the result, in the room after the file */
};

struct elf_file {
    const char *path; /* for people: includes the sysroot */
    int root;         /* with `inner_path`, how to reach its neighbours */
    const char *inner_path;
    struct stat status;

    uint8_t *bytes; /* with the section table rewritten: see sections.h, and elf_file_read */
    size_t size;
    struct bytes section_table; /* as the file has it; empty if it was not rewritten */
    size_t section_table_offset;
    /* Address space that follows the file, so that section headers can point into it. */
    uint8_t *room;
    size_t room_size, mapped_size;
    ARRAY(struct packed_section) packed;
    bool expanded;
    struct packed_section packed_names; /* .debug_names, which is not among those */
    uint8_t *names_room;                /* mapped when that is expanded */

    Elf *elf;
    Dwfl *session;
    Dwfl_Module *handle;
    struct layout layout;
    bool debug_only; /* its code was left behind in the stripped file */
    bool has_dwarf, has_debug_frame, has_symtab, has_mini_debug_info;

    /* The file with the DWARF that this one shares with others, as dwz makes it. */
    struct alt_link {
        const char *path; /* NULL if there is none */
        struct build_id id;
        bool is_supplement; /* named by DWARF 5's .debug_sup, not by .gnu_debugaltlink */
    } alt_link;
    struct build_id supplement_id; /* if this file is a supplement; stands for its build ID */
    struct bytes abbreviations;    /* if it has a supplement: its own, for supplement.h to copy */
};

/* Both return NULL, with errno ENOEXEC, for what is not ELF. The descriptor stays the caller's. */
struct elf_file *elf_file_open(int fd, struct arena *arena);
/* Takes over an image from elf_file_allocate, also on failure. */
struct elf_file *elf_file_adopt(uint8_t *image, size_t size, struct arena *arena);
uint8_t *elf_file_allocate(uint64_t size);
void elf_file_close(struct elf_file *file);

bool elf_file_is_for(const struct elf_file *file, const struct arch *arch);
/* The bytes as they are on disk. The range must lie within the file. */
void elf_file_read(const struct elf_file *file, size_t offset, void *out, size_t size);
Dwfl_Module *elf_file_handle(struct elf_file *file);
/* Empty if there is no such section. ".debug_x" also finds ".zdebug_x". */
struct bytes elf_file_section(const struct elf_file *file, const char *name);
/* The next one of that name after `position`, which is NULL at the start and again at the end. */
struct bytes elf_file_next_section(const struct elf_file *file, const char *name,
                                   Elf_Scn **position);
