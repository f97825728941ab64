/* Blocks threads in the way that its first argument names, and aborts once they all sleep. */
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

pthread_mutex_t accounts, journal, spare;
struct {
    long balance;
    pthread_mutex_t guard;
} bank;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t all_hold_one;
static const char *mode;

struct job {
    pthread_mutex_t *first, *second;
    _Atomic long tid;
};

static int is(const char *name)
{
    return strcmp(mode, name) == 0;
}

__attribute__((noinline)) void *take_both(void *argument)
{
    struct job *job = argument;
    pthread_mutex_lock(job->first);
    pthread_barrier_wait(&all_hold_one);
    job->tid = syscall(SYS_gettid);
    if (is("condition"))
        pthread_cond_wait(&never, job->first);
    else if (is("timed"))
        pthread_mutex_timedlock(job->second, &(struct timespec){.tv_sec = time(NULL) + 600});
    else
        pthread_mutex_lock(job->second);
    return NULL;
}

static void wait_until_asleep(struct job *job)
{
    for (char state = 0; state != 'S'; usleep(2000)) {
        char path[64];
        snprintf(path, sizeof path, "/proc/self/task/%ld/stat", job->tid);
        FILE *file = fopen(path, "r");
        if (file && (fscanf(file, "%*d %*s %c", &state) | fclose(file)) < 0)
            exit(1);
    }
}

static void initialise(pthread_mutex_t *mutex)
{
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    if (is("recursive"))
        pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
    if (is("checked"))
        pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_ERRORCHECK);
    if (is("inherit"))
        pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
    if (is("robust"))
        pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(mutex, &attributes);
}

static void give_up(int number)
{
    (void)number;
    abort();
}

int main(int argc, char **argv)
{
    pthread_mutex_t local;
    struct job jobs[3] = {{&accounts, &journal, 0}, {&journal, &accounts, 0}};
    unsigned count = 2;
    mode = argv[1];
    initialise(&accounts);
    initialise(&journal);
    initialise(&local);
    if (is("self") || is("watchdog"))
        jobs[0].second = &accounts, count = 1;
    if (is("contended"))
        pthread_mutex_lock(jobs[1].second = &spare);
    if (is("three")) {
        jobs[1].second = &bank.guard;
        jobs[count++] = (struct job){&bank.guard, &accounts, 0};
    }
    if (is("local"))
        jobs[0].second = jobs[1].first = &local;

    pthread_t thread;
    pthread_barrier_init(&all_hold_one, NULL, count);
    for (unsigned i = 0; i < count; i++)
        pthread_create(&thread, NULL, take_both, &jobs[i]);
    for (unsigned i = 0; i < count; i++)
        wait_until_asleep(&jobs[i]);
    if (is("watchdog")) {
        signal(SIGALRM, give_up);
        pthread_kill(thread, SIGALRM);
        pause();
    }
    raise(argc > 2 ? SIGINT : SIGABRT);
    return 1;
}
