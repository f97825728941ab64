/* Damages its own stack, or leaves it in an odd way, as its argument says. */
#include "unwind_common.h"

#include <pthread.h>
#include <stdint.h>
#include <string.h>

static const char *mode;
static int (*volatile null_function)(int);

static OPAQUE int is(const char *name)
{
    return strcmp(mode, name) == 0;
}

static OPAQUE uintptr_t *find_slot(void *start, void *return_address)
{
    const uintptr_t mask = UINTPTR_MAX >> 1; /* 31-bit s390 sets the top bit */
    uintptr_t *slot = start;
    while ((*slot ^ (uintptr_t)return_address) & mask)
        slot++;
    return slot;
}

static OPAQUE uintptr_t here(void)
{
    return (uintptr_t)__builtin_return_address(0);
}

static OPAQUE int jump_to_null(int n)
{
    return null_function(n);
}

static OPAQUE int victim(int n)
{
    uintptr_t buffer[4] = {0};
    /* The frame address lies below the saved return address on every target. */
    uintptr_t *slot = find_slot(__builtin_frame_address(0), __builtin_return_address(0));
    if (is("return_to_text"))
        memset(slot, 'A', sizeof *slot);
    if (is("return_to_unmapped"))
        *slot = 0x12340000;
    if (is("return_with_lost_stack")) /* s390 saves r15 after r14 */
        slot[0] = slot[1] = 0x12340000;
    if (is("return_to_zero") || is("fault_below_zero"))
        *slot = 0;
    if (is("fault_below_data"))
        *slot = (uintptr_t)&mode;
    if (is("fault_below_overflow"))
        memset(buffer, 'A', (char *)(slot + 1) - (char *)buffer);
    if (is("fault_below_saved_frame_pointer"))
        memset(slot - 1, 'A', sizeof *slot);
    if (is("fault_below_loop")) {
        slot[-1] = (uintptr_t)(slot - 1);
        *slot = here();
    }
    if (is("call_to_data"))
        return ((int (*)(int))(uintptr_t)&mode)(n) + 1;
    if (is("tail_call_to_null"))
        return jump_to_null(n) + 1;
    if (strncmp(mode, "fault", 5) == 0)
        n = fault(n);

    return n + 1;
}

static OPAQUE int lost(int n)
{
    volatile char pad[256];
    pad[0] = 1;
    return victim(n) + pad[0];
}

static OPAQUE int survivor(int n)
{
    volatile int kept = n;
    n += dead_outer(n);
    return lost(n) + kept;
}

static void *worker(void *unused)
{
    return (char *)unused + survivor(42);
}

/* [thread] MODE */
int main(int argc, char **argv)
{
    pthread_t thread;
    mode = argv[argc - 1];
    if (argc > 2 && pthread_create(&thread, NULL, worker, NULL) == 0)
        return pthread_join(thread, NULL);
    return survivor(42) + 1;
}
