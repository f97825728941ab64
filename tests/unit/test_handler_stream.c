#include "unit.h"

#include "cmd/handler/collector/stream.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PAGE = 4096, MIB = 1 << 20, HEAD_SIZE = 1234 };

struct saved {
    bool whole;
    uint64_t allocated;
};

/* Saves `bytes` as they come through a pipe, from a core whose headers promise `promised`. */
static struct saved save(const char *bytes, size_t size, size_t promised)
{
    int ends[2], head = memfd_create("head", 0), out = memfd_create("core", 0);
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(head, bytes, HEAD_SIZE), HEAD_SIZE);
    pid_t writer = fork();
    if (writer == 0)
        _exit(write(ends[1], bytes + HEAD_SIZE, size - HEAD_SIZE) < 0);
    close(ends[1]);

    struct stream stream = {.fd = ends[0], .head = head, .head_size = HEAD_SIZE, .size = promised};
    struct error error = {0};
    bool whole = stream_save(&stream, out, &error);
    close(ends[0]);
    waitpid(writer, NULL, 0);

    struct stat status;
    assert_int_equal(fstat(out, &status), 0);
    assert_int_equal(status.st_size, size);
    char *stored = mmap(NULL, size, PROT_READ, MAP_SHARED, out, 0);
    assert_int_equal(memcmp(stored, bytes, size), 0);
    munmap(stored, size);
    close(head);
    close(out);
    return (struct saved){whole, (uint64_t)status.st_blocks * 512};
}

TEST(any_mix_of_data_and_holes_is_saved_exactly)
{
    for (uint64_t round = 0; round < 12; round++) {
        uint64_t seed = round;
        size_t size = HEAD_SIZE + 1 + random_next(&seed) % (12 * MIB);
        char *bytes = calloc(size, 1);
        for (size_t at = 0, length; at < size; at += length) {
            length = 1 + random_next(&seed) % ((size_t)PAGE << random_next(&seed) % 11);
            uint64_t fill = random_next(&seed);
            if (fill % 3)
                memset(bytes + at, (int)(fill >> 8 | 1), MIN(length, size - at));
        }
        assert_true(save(bytes, size, size).whole);
        free(bytes);
    }
}

TEST(zeros_after_data_take_no_more_room_than_the_data)
{
    enum { DATA = 2 * MIB, SIZE = 32 * MIB };
    char *bytes = calloc(SIZE, 1);
    memset(bytes, 1, DATA);
    assert_in_range(save(bytes, SIZE, SIZE).allocated, DATA, 2 * DATA);
    free(bytes);
}

TEST(a_stream_that_ends_early_is_not_whole)
{
    char *bytes = malloc(3 * MIB);
    memset(bytes, 1, 3 * MIB);
    assert_false(save(bytes, 3 * MIB, 3 * MIB + 1).whole);
    free(bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_mix_of_data_and_holes_is_saved_exactly),
        cmocka_unit_test(zeros_after_data_take_no_more_room_than_the_data),
        cmocka_unit_test(a_stream_that_ends_early_is_not_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
