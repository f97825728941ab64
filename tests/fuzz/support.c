#include "tests/fuzz/fuzz.h"

#include "backends/backends.h"
#include "base/file.h"

#include <json.h>
#include <sys/mman.h>

const struct arch *fuzz_arch(unsigned choice)
{
    size_t count = 1;
    while (BACKENDS[count])
        count++;
    return BACKENDS[choice % count];
}

int fuzz_file(const void *bytes, size_t size)
{
    int fd = memfd_create("input", MFD_CLOEXEC);
    REQUIRE(fd >= 0 && file_write_at(fd, 0, bytes, size));
    return fd;
}

FILE *fuzz_sink(void)
{
    static FILE *sink;
    if (!sink)
        sink = fopen("/dev/null", "we");
    REQUIRE(sink);
    return sink;
}

static size_t read_bytes(void *context, uint64_t address, void *out, size_t size)
{
    const struct cursor *bytes = context;
    uint64_t offset = address - FUZZ_ADDRESS;
    if (offset >= bytes->size)
        return 0;
    size = MIN(size, bytes->size - offset);
    memcpy(out, bytes->bytes + offset, size);
    return size;
}

struct memory fuzz_memory(const struct arch *arch, struct cursor *bytes)
{
    return (struct memory){read_bytes, bytes, arch->word_size, arch->big_endian};
}

struct registers fuzz_registers(void)
{
    static const struct thread_notes no_notes;
    struct registers registers = {.pc = FUZZ_ADDRESS, .origin.notes = &no_notes};
    for (int slot = 0; slot < REGISTER_SLOTS; slot++)
        registers_set(&registers, slot, FUZZ_ADDRESS + slot);
    return registers;
}

void fuzz_touch(const char *string)
{
    volatile size_t length = string ? strlen(string) : 0;
    (void)length;
}

void fuzz_require_json(const char *bytes, size_t size)
{
    json_tokener *tokener = json_tokener_new_ex(512);
    json_tokener_set_flags(tokener, JSON_TOKENER_STRICT | JSON_TOKENER_VALIDATE_UTF8);
    json_object *object = json_tokener_parse_ex(tokener, bytes, (int)size);
    REQUIRE(object && json_tokener_get_parse_end(tokener) == size);
    json_object_put(object);
    json_tokener_free(tokener);
}
