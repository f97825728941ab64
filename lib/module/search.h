/* Trying one candidate path after another until a file is accepted. Once one is, further tries do
 * nothing, so a search reads as a list of places. */
#pragma once

#include "module/internal.h"

struct search {
    struct module *module;
    /* NULL to accept the file. Otherwise why not, completing "the file ..."; "" passes it over in
     * silence. */
    const char *(*judge)(struct search *search, struct elf_file *file);
    void *context;

    struct elf_file *found;
    /* The first file that was turned down, and the first that was there but could not be read. */
    struct refusal {
        const char *path, *reason;
    } rejected, unreadable;
};

/* `root` is FILE_NO_ROOT or the set's sysroot. */
void search_try(struct search *search, int root, const char *format, ...) PRINTF_LIKE(3);
/* Closes `fd`, which may be -1. */
void search_try_descriptor(struct search *search, int fd, const char *path);
/* `name` in the directory that holds `file`, which may be NULL. */
void search_beside(struct search *search, const struct elf_file *file, const char *name);
/* A path of the crashed system: inside the sysroot if there is one. */
void search_target(struct search *search, const char *path);
/* `name` below each debug directory: the user's, the sysroot's and this system's. */
void search_debug_directories(struct search *search, const char *format, ...) PRINTF_LIKE(2);
void search_by_build_id(struct search *search, struct build_id id, const char *suffix);

/* How many characters of `path` name its directory, the last slash included. */
int search_directory_length(const char *path);
/* strerror, with plainer words for what file_open_regular and elf_file_open refuse. */
const char *search_failure_text(int cause);
