/* Stacks and strings that test how a report is laid out: MODE COUNT. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int *volatile nowhere;
static pthread_barrier_t parked;

static int descend(int left)
{
    if (left == 0)
        *nowhere = 1; /* the fault */
    return descend(left - 1) + 1;
}

static int parse_list(int depth);

static int parse_value(int depth)
{
    return parse_list(depth + 1) + 1;
}

static int parse_list(int depth)
{
    return parse_value(depth + 1) + 1;
}

/* Which of the two calls comes next follows no cycle. */
static int wander(unsigned seed)
{
    seed = seed * 1103515245u + 12345u;
    if (seed >> 30 & 1)
        return wander(seed) + 1;
    return wander(seed) + 2;
}

static void *idle(void *argument)
{
    pthread_barrier_wait(&parked);
    for (;;)
        pause();
    return argument;
}

static void start_threads(int count)
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 1 << 17);
    pthread_barrier_init(&parked, NULL, count + 1);
    while (count--)
        pthread_create(&thread, &attributes, idle, NULL);
    pthread_barrier_wait(&parked);
    usleep(300000);
}

static int hold_hostile_text(void)
{
    const char *hostile = "\033[2J\033]0;title\a\r\n\"quoted\" \\ \xff\xc2\x9b caf\xc3\xa9";
    return descend(0) + hostile[0];
}

int main(int argc, char **argv)
{
    int count = argc > 2 ? atoi(argv[2]) : 0;
    if (strcmp(argv[1], "overflow") == 0)
        return parse_value(0);
    if (strcmp(argv[1], "wander") == 0)
        return wander(1);
    if (strcmp(argv[1], "hostile") == 0)
        return hold_hostile_text();
    if (strcmp(argv[1], "threads") == 0) {
        start_threads(count);
        return descend(0);
    }
    return descend(count);
}
