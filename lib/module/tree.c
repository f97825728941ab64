#include "module/tree.h"

#include "base/file.h"
#include "base/output.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ENTRY_LIMIT = 1000000, PROGRESS_INTERVAL = 1024 };

/* The index is text, so that processes can share it: WHOLE or CUT, a NUL, and then for each file
 * its build ID in hex, a space, its path and a NUL. */
enum { WHOLE = 'w', CUT = 'c' };

struct walk {
    struct module_set *set;
    struct output index;
    size_t entries;
    struct arena arena, scratch;
    ARRAY(const char *) folders; /* breadth first, so that the limit cuts off the deepest */
    struct map seen;             /* folders, by device and inode */
};

static bool is_new_folder(struct walk *walk, const struct stat *status)
{
    const uint64_t key[] = {status->st_dev, status->st_ino};
    return !map_get_bytes(&walk->seen, key, sizeof key) &&
           map_put_bytes(&walk->seen, &walk->arena, key, sizeof key, walk);
}

/* Links to folders are followed, but one that leads up, as to /, would bring in everything there.
 */
static void exclude_ancestors(struct walk *walk, const char *folder)
{
    struct stat status;
    while (folder && stat(folder, &status) == 0 && is_new_folder(walk, &status))
        folder = arena_printf(&walk->arena, "%s/..", folder);
}

static const char *join(struct arena *arena, const char *folder, const char *name)
{
    return arena_printf(arena, "%s%s%s", folder, text_ends_with(folder, "/") ? "" : "/", name);
}

static void add_file(struct walk *walk, int parent, const char *folder, const char *name)
{
    CLOSED_AT_EXIT int fd = openat(parent, name, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    char magic[SELFMAG];
    if (fd < 0 || file_read_at(fd, 0, magic, SELFMAG) != SELFMAG ||
        memcmp(magic, ELFMAG, SELFMAG) != 0)
        return;
    const char *path = join(&walk->scratch, folder, name);
    struct elf_file *file = path ? elf_file_open(fd, &walk->scratch) : NULL;
    if (file && file->layout.build_id.size && file->layout.type != ET_CORE)
        output_printf(&walk->index, "%s %s%c", build_id_text(&walk->scratch, file->layout.build_id),
                      path, '\0');
    elf_file_close(file);
    arena_reset(&walk->scratch);
}

static void add_entry(struct walk *walk, int parent, const char *folder, const char *name)
{
    struct stat status;
    if (fstatat(parent, name, &status, 0) != 0)
        return;
    const char *path;
    /* The size also keeps out the files of /proc, some of which block or consume what is read. */
    if (S_ISREG(status.st_mode) && status.st_size >= (off_t)sizeof(Elf64_Ehdr))
        add_file(walk, parent, folder, name);
    else if (S_ISDIR(status.st_mode) && is_new_folder(walk, &status) &&
             (path = join(&walk->arena, folder, name)))
        (void)ARRAY_PUSH(&walk->arena, &walk->folders, path);
}

static void add_folder(struct walk *walk, const char *folder)
{
    DIR *entries = opendir(folder);
    if (!entries)
        return;
    for (const struct dirent *entry; walk->entries <= ENTRY_LIMIT && (entry = readdir(entries));) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        if (++walk->entries % PROGRESS_INTERVAL == 0)
            progress_report(&walk->set->options.progress, "searching --debug-dir", 0, 0);
        module_set_step(walk->set, 0);
        add_entry(walk, dirfd(entries), folder, entry->d_name);
    }
    closedir(entries);
}

static struct bytes make_index(struct module_set *set)
{
    struct walk walk = {.set = set, .index = output_to_string(set->arena)};
    output_bytes(&walk.index, (char[]){WHOLE, '\0'}, 2);
    for (size_t i = 0; i < set->options.debug_directories.count; i++) {
        const char *top = set->options.debug_directories.items[i];
        walk.seen = (struct map){0};
        walk.folders.count = 0;
        exclude_ancestors(&walk, top);
        (void)ARRAY_PUSH(&walk.arena, &walk.folders, top);
        for (size_t j = 0; j < walk.folders.count && walk.entries <= ENTRY_LIMIT; j++)
            add_folder(&walk, walk.folders.items[j]);
    }
    if (walk.entries >= PROGRESS_INTERVAL)
        progress_report(&set->options.progress, NULL, 0, 0);
    set->arena->failed |= walk.arena.failed || walk.scratch.failed;
    arena_destroy(&walk.arena);
    arena_destroy(&walk.scratch);
    if (set->arena->failed)
        return (struct bytes){0};
    *walk.index.bytes = walk.entries > ENTRY_LIMIT ? CUT : WHOLE;
    return (struct bytes){(uint8_t *)walk.index.bytes, walk.index.size};
}

int module_shared_index_create(void)
{
    int fd = memfd_create("corewalk-index", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    return MAX(fd, 0);
}

static struct bytes read_index(struct module_set *set, int fd)
{
    struct stat status;
    uint8_t *bytes = fstat(fd, &status) == 0 ? arena_alloc(set->arena, status.st_size, 1) : NULL;
    bool whole = bytes && file_read_at(fd, 0, bytes, status.st_size) == status.st_size;
    return (struct bytes){bytes, whole ? status.st_size : 0};
}

/* The first process makes the index while the others wait. It seals the file only when that is
 * whole, and its lock ends if it is killed, so the next one then starts afresh. */
static struct bytes share_index(struct module_set *set, int fd)
{
    struct flock lock = {.l_type = F_WRLCK};
    while (fcntl(fd, F_SETLKW, &lock) != 0)
        if (errno != EINTR)
            return make_index(set);
    int seals = fcntl(fd, F_GET_SEALS);
    bool is_made = seals > 0 && seals & F_SEAL_WRITE;
    struct bytes index = is_made ? read_index(set, fd) : make_index(set);
    if (!is_made && index.size && ftruncate(fd, 0) == 0 &&
        file_write_at(fd, 0, index.start, index.size))
        fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE);
    lock.l_type = F_UNLCK;
    fcntl(fd, F_SETLK, &lock);
    return index;
}

static struct bytes index_of(struct module_set *set)
{
    if (set->tree_index.size)
        return set->tree_index;
    int shared = set->options.shared_index;
    set->tree_index = shared ? share_index(set, shared) : make_index(set);
    if (set->tree_index.size && *set->tree_index.start == CUT)
        warnings_add(set->warnings, "path_unusable",
                     "--debug-dir holds over %d files, and the rest were not searched by build ID; "
                     "name a smaller folder",
                     ENTRY_LIMIT);
    return set->tree_index;
}

void tree_search(struct search *search, struct build_id id)
{
    struct module_set *set = search->module->files->set;
    if (search->found || !id.size || !set->options.debug_directories.count)
        return;
    struct bytes index = index_of(set);
    char key[2 * BUILD_ID_MAX_SIZE + 3] = "";
    size_t size = 1 + snprintf(key + 1, sizeof key - 1, "%s ", build_id_text(set->arena, id));
    const char *at = (const char *)index.start, *end = at + index.size;
    while (index.size && !search->found && (at = memmem(at, end - at, key, size))) {
        at += size;
        search_try(search, FILE_NO_ROOT, "%s", at);
    }
}
