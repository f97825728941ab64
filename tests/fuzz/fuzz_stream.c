/* What the collector does as root with the kernel's stream: reading its head, and then saving it
 * whole or slimming it on the way. */
#include "base/file.h"
#include "cmd/handler/collector/stream.h"
#include "core/slim.h"
#include "runtime/slim_roots.h"
#include "tests/fuzz/fuzz.h"

#include <unistd.h>

static void save(const struct stream *stream, const uint8_t *bytes, size_t size,
                 struct arena *arena)
{
    struct error error;
    CLOSED_AT_EXIT int out = fuzz_file("", 0);
    REQUIRE(stream_save(stream, out, &error) == (size >= stream->size));
    uint8_t *saved = arena_alloc(arena, size + 1, 1);
    REQUIRE(file_read_at(out, 0, saved, size + 1) == (ssize_t)size && !memcmp(saved, bytes, size));
}

static void slim(const struct stream *stream, struct arena *arena)
{
    struct error error;
    CLOSED_AT_EXIT int out = fuzz_file("", 0);
    lseek(stream->fd, (off_t)stream->head_size, SEEK_SET);
    if (slim_write_from_stream(stream->core, stream->fd, stream->head_size,
                               &(struct slim_options){.finders = SLIM_ROOTS_FINDERS}, out, &error))
        REQUIRE(core_open(out, "slim", arena, &(struct warnings){.arena = arena}, &error));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    CLOSED_AT_EXIT int fd = fuzz_file(bytes, size);
    struct arena arena = {0};
    struct error error;
    struct stream stream;
    if (stream_read_head(fd, &arena, &stream, &error)) {
        save(&stream, bytes, size, &arena);
        slim(&stream, &arena);
    }
    file_close(&stream.head);
    arena_destroy(&arena);
    return 0;
}
