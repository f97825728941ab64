#include "cmd/handler/collector/memory_file.h"

#include "base/file.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int memory_file_create(const void *bytes, size_t size)
{
    int fd = memfd_create("corewalk", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd >= 0 && !file_write(fd, bytes, size))
        file_close(&fd);
    return fd;
}

bool memory_file_seal(int fd)
{
    return fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK) == 0 &&
           lseek(fd, 0, SEEK_SET) == 0;
}

int memory_file_of_text(const char *text)
{
    int fd = text ? memory_file_create(text, strlen(text)) : -1;
    if (fd >= 0 && !memory_file_seal(fd))
        file_close(&fd);
    return fd;
}
