/* Crashes in modules_library.c, which may be linked in or be a shared library. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "modules.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

const int constant_value = 1111;
int changed_value = 2222;

#ifdef REBUILT
#define settle_order wrong_layout
int added_value = 1;
#endif

static void map_whole(const char *path, int protection)
{
    struct stat status;
    int fd = open(path, O_RDONLY);
    if (fstat(fd, &status) != 0 ||
        mmap(NULL, status.st_size, protection, MAP_PRIVATE, fd, 0) == MAP_FAILED)
        exit(1);
}

/* What servers do to run from huge pages: the first page becomes anonymous memory. */
static void move_first_page(void)
{
    extern char __executable_start[];
    size_t size = getpagesize();
    void *copy =
        mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(copy, __executable_start, size);
    if (mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, __executable_start) == MAP_FAILED)
        exit(1);
}

__attribute__((noinline)) int settle_order(int attempt)
{
    struct order order = {.amount = 1234, .attempt = attempt};
    return post_entry(&order, order.amount) + 1;
}

int main(int argc, char **argv)
{
    changed_value = 3333;
    if (getenv("MAP_AS_DATA"))
        map_whole(getenv("MAP_AS_DATA"), PROT_READ);
    if (getenv("MAP_AS_CODE"))
        map_whole(getenv("MAP_AS_CODE"), PROT_READ | PROT_EXEC);
    if (getenv("MOVE_FIRST_PAGE"))
        move_first_page();
    if (getenv("UNLINK"))
        unlink(argv[argc - 1]);
    return settle_order(3) + 1;
}
