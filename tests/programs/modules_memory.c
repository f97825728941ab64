/* modules_memory [LIBRARY]: crashes in a library that it loads from a memfd or, without one, while
 * it holds pointers to memory that is not dumped and to none at all. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

static void call_from_memfd(const char *library)
{
    char path[64];
    int fd = memfd_create("plugin", 0);
    sendfile(fd, open(library, O_RDONLY), NULL, 1 << 24);
    snprintf(path, sizeof path, "/proc/%d/fd/%d", getpid(), fd); /* gdb would open its own self */
    int (*post_entry)(const void *, long) = dlsym(dlopen(path, RTLD_NOW), "post_entry");
    post_entry(NULL, 1234);
}

static int *map_page(int flags)
{
    return mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        call_from_memfd(argv[1]);
    int *secret = map_page(0), *freed = map_page(0);
    int *small = (int *)0x18, *wild = (int *)0x4141414141414141;
    madvise(secret, 4096, MADV_DONTDUMP);
    munmap(freed, 4096);
    return *freed + *secret + (small == wild);
}
