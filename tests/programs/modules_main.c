/* Crashes in modules_library.c, which may be linked in or be a shared library. */
#include "modules.h"

#include <fcntl.h>
#include <stdlib.h>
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
    if (getenv("UNLINK"))
        unlink(argv[argc - 1]);
    return settle_order(3) + 1;
}
