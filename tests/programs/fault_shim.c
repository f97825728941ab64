/* Preloaded into corewalk, this makes things go wrong at an exact moment.
 *
 *   FAIL_ALLOCATION=N     the Nth allocation fails, counted over all of its processes
 *   FAIL_ALL_LATER        and so does every later one
 *   COUNT_FILE=PATH       keeps that count, as 8 bytes; the file must exist
 *   FAIL_ALIGNED          every aligned_alloc fails, and says so on standard error
 *   IN_LIBDW=HOW          dwarf_child does HOW: crash, exit, loop, pause or shrink
 *   IN_CFI                dwarf_cfi_addrframe does instead
 *   ONLY_FOR=TEXT         only in a file that holds TEXT
 *   SHRINK=PATH, SHRINK_TO=N   what shrink does
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <elfutils/libdw.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define NEXT(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);

static long *count, failing;
static bool all_later;

/* libdw and Capstone crash after some failed allocations, but corewalk's own code must not. */
static void name_own_fault(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
#ifdef __x86_64__
    Dl_info place;
    if (dladdr((void *)((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP], &place) &&
        !strstr(place.dli_fname, "libdw") && !strstr(place.dli_fname, "libelf") &&
        !strstr(place.dli_fname, "libcapstone"))
        dprintf(STDERR_FILENO, "own fault in %s\n", place.dli_fname);
#endif
}

__attribute__((constructor)) static void start_counting(void)
{
    const char *path = getenv("COUNT_FILE"), *number = getenv("FAIL_ALLOCATION");
    failing = number ? strtol(number, NULL, 10) : -1;
    all_later = getenv("FAIL_ALL_LATER");
    const struct sigaction action = {.sa_sigaction = name_own_fault,
                                     .sa_flags = SA_SIGINFO | SA_RESETHAND};
    if (number)
        sigaction(SIGSEGV, &action, NULL);
    if (path)
        count =
            mmap(NULL, sizeof *count, PROT_READ | PROT_WRITE, MAP_SHARED, open(path, O_RDWR), 0);
}

static bool fails(void)
{
    long number = count ? __atomic_add_fetch(count, 1, __ATOMIC_RELAXED) : 0;
    if (number != failing && !(all_later && number > failing))
        return false;
    errno = ENOMEM;
    return true;
}

void *malloc(size_t size)
{
    return fails() ? NULL : __libc_malloc(size);
}

void *calloc(size_t number, size_t size)
{
    return fails() ? NULL : __libc_calloc(number, size);
}

void *realloc(void *block, size_t size)
{
    return fails() ? NULL : __libc_realloc(block, size);
}

void *aligned_alloc(size_t alignment, size_t size)
{
    if (!getenv("FAIL_ALIGNED"))
        return NEXT(aligned_alloc)(alignment, size);
    dprintf(STDERR_FILENO, "aligned_alloc fails\n");
    errno = ENOMEM;
    return NULL;
}

static void misbehave(Elf *elf)
{
    const char *how = getenv("IN_LIBDW"), *mark = getenv("ONLY_FOR");
    size_t size = 0;
    const char *bytes = elf_rawfile(elf, &size);
    if (!how || (mark && bytes && !memmem(bytes, size, mark, strlen(mark))))
        return;
    if (strcmp(how, "crash") == 0)
        raise(SIGSEGV);
    if (strcmp(how, "exit") == 0)
        exit(EXIT_SUCCESS);
    if (strcmp(how, "pause") == 0 && dprintf(STDERR_FILENO, "%d\n", getpid()))
        pause();
    for (volatile bool looping = strcmp(how, "loop") == 0; looping;)
        continue;
    const char *victim = getenv("SHRINK"), *length = getenv("SHRINK_TO");
    if (victim && length && truncate(victim, strtol(length, NULL, 10)) == 0)
        unsetenv("IN_LIBDW");
}

int dwarf_child(Dwarf_Die *die, Dwarf_Die *result)
{
    if (die && die->cu && getenv("IN_LIBDW") && !getenv("IN_CFI"))
        misbehave(dwarf_getelf(dwarf_cu_getdwarf(die->cu)));
    static __typeof__(&dwarf_child) next;
    next = next ? next : NEXT(dwarf_child);
    return next(die, result);
}

int dwarf_cfi_addrframe(Dwarf_CFI *cfi, Dwarf_Addr address, Dwarf_Frame **frame)
{
    if (cfi && getenv("IN_CFI"))
        misbehave(NULL);
    return NEXT(dwarf_cfi_addrframe)(cfi, address, frame);
}
