/* Helpers must write exactly what one process would, whatever befalls them. */
#include "base/array.h"
#include "cmd/isolation/relay.h"
#include "unit.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum { ITEM_COUNT = 600, HUGE_ITEM_SIZE = 9 << 20 };

/* The last three happen in a helper alone. */
enum event { PLAIN, LESSON, HUGE, CRASH, LOOP, UNSOUND };

/* Each item shows how many lessons came before it. */
struct story {
    enum event events[ITEM_COUNT];
    size_t next;
    uint64_t lessons;
    struct output out;
};

static bool is_helper, is_unsound;

static void tell(struct story *story)
{
    enum event event = story->events[story->next];
    story->lessons += event == LESSON;
    is_unsound |= event == UNSOUND && is_helper;
    if (event == CRASH && is_helper)
        raise(SIGKILL);
    for (volatile bool loops = event == LOOP && is_helper; loops;)
        continue;
    output_printf(&story->out, "%*zu:%d%s\n", event == HUGE ? HUGE_ITEM_SIZE : 0, story->next,
                  (int)story->lessons, is_unsound ? " wrong" : "");
}

static bool write_items(void *context, size_t size)
{
    struct story *story = context;
    for (; size && story->next < ITEM_COUNT && !story->out.failure; size--, story->next++)
        tell(story);
    return story->next < ITEM_COUNT && !story->out.failure;
}

static bool skip_items(void *context, size_t size)
{
    struct story *story = context;
    story->next = MIN(story->next + size, ITEM_COUNT);
    return story->next < ITEM_COUNT;
}

static uint64_t count_lessons(void *story)
{
    return ((struct story *)story)->lessons;
}

static bool always(void)
{
    return true;
}

static void become_helper(void)
{
    is_helper = true;
}

static bool is_sound(void)
{
    return !is_unsound;
}

struct telling {
    size_t relayed;
    int failure;
};

static struct telling tell_to(FILE *stream, struct story story, unsigned helpers, size_t size)
{
    struct arena arena = {0};
    struct error error;
    story.out = output_to_stream(stream, &arena);
    size_t relayed =
        relay_run(&(struct relay_plan){helpers, size, 1, always, become_helper, is_sound},
                  &(struct batches){&story.out, &story, write_items, skip_items, count_lessons});
    output_finish(&story.out, &error);
    arena_destroy(&arena);
    return (struct telling){relayed, story.out.failure};
}

/* Returns how many batches the helpers wrote. */
static size_t check_story(const struct story *story, unsigned helpers, size_t size)
{
    char *expected;
    size_t length;
    FILE *alone = open_memstream(&expected, &length), *shared = tmpfile();
    assert_int_equal(tell_to(alone, *story, 1, size).relayed, 0);
    fclose(alone);
    struct telling telling = tell_to(shared, *story, helpers, size);
    assert_int_equal(telling.failure, 0);
    char *written = malloc(length + 1);
    assert_int_equal(pread(fileno(shared), written, length + 1, 0), length);
    assert_true(memcmp(written, expected, length) == 0);
    fclose(shared);
    free(written);
    free(expected);
    return telling.relayed;
}

TEST(helpers_write_all_that_teaches_nothing)
{
    for (unsigned helpers = 2; helpers <= RELAY_MOST_HELPERS; helpers++)
        assert_int_equal(check_story(&(struct story){0}, helpers, 10), ITEM_COUNT / 10 - 1);
}

TEST(random_lessons_and_mishaps_change_no_byte)
{
    static const enum event events[] = {LESSON, LESSON, LESSON, CRASH, UNSOUND};
    uint64_t seed = 1;
    size_t relayed = 0;
    for (int round = 0; round < 30; round++) {
        struct story story = {0};
        for (uint64_t left = random_next(&seed) % 8; left; left--) {
            enum event event = events[random_next(&seed) % COUNT_OF(events)];
            story.events[random_next(&seed) % ITEM_COUNT] = event;
        }
        story.events[ITEM_COUNT - 1] = round % 5 ? PLAIN : LESSON;
        relayed += check_story(&story, 2 + round % 3, 1 + random_next(&seed) % 12);
    }
    assert_true(relayed > 1000);
}

TEST(the_parent_takes_over_a_huge_batch_and_an_endless_one)
{
    const struct story story = {.events = {[100] = HUGE, [400] = LOOP}};
    assert_in_range(check_story(&story, 2, 10), ITEM_COUNT / 20, ITEM_COUNT / 10 - 3);
}

static ssize_t fail_in_helper(void *dies, const char *bytes, size_t size)
{
    (void)bytes;
    if (is_helper && dies)
        raise(SIGKILL);
    errno = ENOSPC;
    return is_helper ? 0 : (ssize_t)size;
}

TEST(a_write_that_fails_or_is_cut_off_is_not_repeated)
{
    for (int dies = 0; dies <= 1; dies++) {
        FILE *stream =
            fopencookie(dies ? &dies : NULL, "w", (cookie_io_functions_t){.write = fail_in_helper});
        assert_int_equal(tell_to(stream, (struct story){0}, 2, 10).failure,
                         dies ? ECANCELED : ENOSPC);
        fclose(stream);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(helpers_write_all_that_teaches_nothing),
        cmocka_unit_test(random_lessons_and_mishaps_change_no_byte),
        cmocka_unit_test(the_parent_takes_over_a_huge_batch_and_an_endless_one),
        cmocka_unit_test(a_write_that_fails_or_is_cut_off_is_not_repeated),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
