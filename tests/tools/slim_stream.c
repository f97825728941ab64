/* slim_stream CORE OUT: slims a core as the handler does without /proc, reading its loads only once
 * and in order, from standard input, which must give the same bytes as CORE. */
#include "base/file.h"
#include "core/slim.h"
#include "runtime/slim_roots.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    struct arena arena = {0};
    struct warnings warnings = {.arena = &arena};
    struct error error;
    CLOSED_AT_EXIT int fd = open(argv[1], O_RDONLY);
    CLOSED_AT_EXIT int out = open(argv[2], O_WRONLY | O_CREAT | O_TRUNC, 0600);
    const struct core *core = core_open(fd, argv[1], &arena, &warnings, &error);
    bool written = core && slim_write_from_stream(
                               core, STDIN_FILENO, 0,
                               &(struct slim_options){.finders = SLIM_ROOTS_FINDERS}, out, &error);
    if (!written)
        fprintf(stderr, "%s\n", error.message);
    arena_destroy(&arena);
    return !written;
}
