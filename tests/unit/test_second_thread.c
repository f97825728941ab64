/* When a second thread starts, where it runs, and which signals it takes. */
#include "module/second_thread.h"
#include "unit.h"

#include <sched.h>
#include <signal.h>

struct surroundings {
    sigset_t blocked;
    cpu_set_t processors;
};

static void *look_around(void *context)
{
    struct surroundings *seen = context;
    pthread_sigmask(SIG_BLOCK, NULL, &seen->blocked);
    sched_getaffinity(0, sizeof seen->processors, &seen->processors);
    return NULL;
}

TEST(it_leaves_a_processor_and_the_signals_to_its_creator)
{
    struct surroundings own, its;
    struct second_thread thread = second_thread_start(look_around, &its, UINT64_MAX);
    second_thread_join(thread);
    look_around(&own);
    assert_false(sigismember(&own.blocked, SIGVTALRM));
    assert_int_equal(thread.is_running, CPU_COUNT(&own.processors) > 1);
    if (!thread.is_running)
        return;
    assert_true(sigismember(&its.blocked, SIGVTALRM) && !sigismember(&its.blocked, SIGBUS));
    assert_int_equal(CPU_COUNT(&its.processors), CPU_COUNT(&own.processors) - 1);
}

TEST(little_work_starts_none)
{
    struct surroundings seen;
    assert_false(second_thread_start(look_around, &seen, 1000).is_running);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_leaves_a_processor_and_the_signals_to_its_creator),
        cmocka_unit_test(little_work_starts_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
