#include "tests/fuzz/support_crash.h"

#include "base/file.h"
#include "runtime/slim_roots.h"

#include <fcntl.h>
#include <libdeflate.h>
#include <sys/mman.h>
#include <sys/stat.h>

struct fuzz_subject fuzz_subject_load(const char *path)
{
    CLOSED_AT_EXIT int fd = open(path, O_RDONLY);
    struct stat status;
    REQUIRE(fd >= 0 && fstat(fd, &status) == 0);
    const uint8_t *bytes = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    REQUIRE(bytes != MAP_FAILED);
    return (struct fuzz_subject){bytes, status.st_size, fuzz_file(bytes, status.st_size)};
}

uint64_t fuzz_subject_word(const struct fuzz_subject *subject, uint64_t offset)
{
    return bytes_load(subject->bytes + offset, FUZZ_WORD, false);
}

void fuzz_subject_put(const struct fuzz_subject *subject, uint64_t offset, uint64_t value)
{
    uint8_t word[FUZZ_WORD];
    bytes_store(word, FUZZ_WORD, false, value);
    REQUIRE(file_write_at(subject->fd, offset, word, FUZZ_WORD));
}

unsigned fuzz_choose(const uint8_t *bytes, size_t size, unsigned count)
{
    return libdeflate_crc32(0, bytes, size) % count;
}

const struct core *fuzz_core_open(int fd, struct arena *arena)
{
    return core_open(fd, "core", arena, &(struct warnings){.arena = arena}, &(struct error){0});
}

bool fuzz_slim(const struct core *core, uint64_t budget)
{
    CLOSED_AT_EXIT int fd = fuzz_file("", 0);
    if (!slim_write(core, &core->memory, &(struct slim_options){budget, SLIM_ROOTS_FINDERS}, fd,
                    &(struct error){0}))
        return false;
    struct arena arena = {0};
    const struct core *copy = fuzz_core_open(fd, &arena);
    REQUIRE(copy && copy->threads.count == core->threads.count);
    arena_destroy(&arena);
    return true;
}

void fuzz_crash_open(struct crash *crash, int fd, const struct module_options *files,
                     struct report_options options)
{
    const struct crash_request request = {.core = {.fd = fd, .name = "core"},
                                          .options.files = *files};
    options.source = false; /* whose paths come from the input */
    REQUIRE(crash_open(crash, &request, &options, &(struct error){0}));
}

void fuzz_crash_write(const struct crash *crash)
{
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    REQUIRE(crash_write(crash, stream, &(struct error){0}) && fclose(stream) == 0);
    if (crash->options.format == FORMAT_TEXT)
        REQUIRE(!memchr(text, '\033', size));
    else
        fuzz_require_json(text, size);
    free(text);
}
