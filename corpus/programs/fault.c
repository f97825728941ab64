/* One fault, chosen by -DFAULT=x. With -DCAUGHT, the usual crash handler turns it into an abort. */
#include "corpus.h"

#include <assert.h>
#include <sys/mman.h>
#include <unistd.h>

enum fault {
    FIRST_INSTRUCTION,
    NULL_CALL,
    WILD_CALL,
    DATA_CALL,
    WILD_STORE,
    CONSTANT_STORE,
    DIVISION,
    ILLEGAL,
    TRAP,
    PAST_END_OF_FILE,
    ABORT,
    ASSERTION,
};

#ifndef FAULT
#define FAULT FIRST_INSTRUCTION
#endif

enum { WILD_ADDRESS = 0x7adbee0 };

static void (*volatile callback)(int);
static volatile int zero;
static const int constant = 1;

static inline int *map_empty_file(void)
{
    int fd = open("/tmp", O_RDWR | O_TMPFILE, 0600);
    return mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
}

static OPAQUE void fire(int event)
{
    switch (FAULT) {
    case FIRST_INSTRUCTION:
        store(nowhere, event + 1);
        break;
    case NULL_CALL:
        callback(event);
        break;
    case WILD_CALL:
        callback = (void *)WILD_ADDRESS, callback(event);
        break;
    case DATA_CALL:
        callback = (void *)doomed_page, callback(event);
        break;
    case WILD_STORE:
        store((int *)WILD_ADDRESS, event);
        break;
    case CONSTANT_STORE:
        store((int *)&constant, event);
        break;
    case DIVISION:
        zero = event / zero;
        break;
    case ILLEGAL:
        __asm__ volatile(ILLEGAL_INSTRUCTION);
        break;
    case TRAP:
        if (event)
            __builtin_trap();
        break;
    case PAST_END_OF_FILE:
        store(map_empty_file(), event);
        break;
    case ABORT:
        if (event)
            abort();
        break;
    case ASSERTION:
        assert(event < 10);
        break;
    }
    KEEP(event);
}

static OPAQUE void loop(int turns)
{
    fire(turns * 2);
    KEEP(turns);
}

#ifdef CAUGHT
static OPAQUE void on_fault(int number)
{
    abort();
}
#endif

int main(void)
{
#ifdef CAUGHT
    handle(SIGSEGV, on_fault, HANDLER_FLAGS);
#endif
    before_crash();
    loop(11);
    return 0;
}
