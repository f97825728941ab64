/* Crashes for the core_pattern handler. Each pair of arguments prepares something first. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static int *volatile nowhere;
static double *crash_time;
static char **environment;
char *heap;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void fail_here(int answer, char **envp, const char *first_variable, const char *undumped)
{
    const char *password = getenv("PASSWORD");
    if (crash_time)
        *crash_time = now();
    *nowhere = answer + !envp + !first_variable + !password + !undumped;
}

static void fail(void)
{
    /* Put together here, so that these words are nowhere else in memory. */
    char *undumped = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int i = 0; i < 20; i++)
        undumped[i] = (char)('z' - i);
    madvise(undumped, 1, MADV_DONTDUMP);
    fail_here(42, environment, environment[0], undumped);
}

static char *fill_heap(size_t size, size_t filled)
{
    uint64_t *words = calloc(size, 1);
    for (size_t i = 0; i < filled / sizeof *words; i++)
        words[i] = (i + 1) * 0x9e3779b97f4a7c15u;
    return (char *)words;
}

/* Without malloc's heap before it, this comes so early in the dump that the pipe is not full yet.
 */
static void reserve(size_t size)
{
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    heap = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, -1, 0);
    *heap = 1;
}

/* The crash goes on in a child. Prints the seconds from the crash until that child is reaped. */
static void time_the_child(void)
{
    crash_time = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (fork() == 0)
        return;
    int status;
    wait(&status);
    printf("%.4f\n", now() - *crash_time);
    exit(!WIFSIGNALED(status));
}

static void *fail_once_alone(void *first_thread)
{
    pthread_join((pthread_t)first_thread, NULL);
    fail();
    return NULL;
}

/* The new mappings lie below the library, so that its file is the last of them to be opened. */
static void fail_among_many_files(size_t count)
{
    void *library = dlopen("/opt/library.so", RTLD_NOW);
    for (size_t i = 0; i < count; i++) {
        int fd = memfd_create("code", 0);
        if (mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0) == MAP_FAILED)
            exit(1);
        close(fd);
    }
    ((void (*)(void (*)(void)))dlsym(library, "call_back"))(fail);
}

int main(int argc, char **argv, char **envp)
{
    environment = envp;
    pthread_t thread;
    for (int i = 1; i + 1 < argc; i += 2) {
        const char *what = argv[i], *value = argv[i + 1];
        size_t number = strtoul(value, NULL, 10);
        if (strcmp(what, "heap") == 0)
            heap = fill_heap(number << 20, number << 20);
        if (strcmp(what, "untouched") == 0)
            heap = fill_heap(number << 20, 4096);
        if (strcmp(what, "reserved") == 0)
            reserve(number << 20);
        if (strcmp(what, "time") == 0)
            time_the_child();
        if (strcmp(what, "name") == 0)
            prctl(PR_SET_NAME, value);
        if (strcmp(what, "run") == 0 && system(value) != 0)
            return 1;
        if (strcmp(what, "real-uid") == 0 &&
            (setresuid(number, 0, 0) != 0 || prctl(PR_SET_DUMPABLE, 1) != 0))
            return 1;
        if (strcmp(what, "unlink") == 0)
            unlink(value);
        if (strcmp(what, "files") == 0)
            fail_among_many_files(number);
        if (strcmp(what, "thread") == 0 &&
            pthread_create(&thread, NULL, fail_once_alone, (void *)pthread_self()) == 0)
            pthread_exit(NULL);
    }
    fail();
}
