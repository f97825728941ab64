/* Writes "label address" lines for every kind of memory to the file `addresses`, and then faults
 * in the guard page after a mapping. Built with -DLIBRARY, it is its own shared library. */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef LIBRARY
long library_counts[4] = {1};
static __thread int library_state[4] = {1};

void *library_global(void)
{
    return &library_counts[2];
}

void *library_thread_local(void)
{
    return &library_state[1];
}
#else
void *library_global(void);
void *library_thread_local(void);

static struct registry {
    int count;
    struct {
        short id;
        char name[6];
    } slots[4];
} registry = {1};

_Alignas(256) char one_side[256] = {1}; /* so that padding follows `table` */
_Alignas(256) int table[10] = {1};
_Alignas(256) char other_side[256] = {1};
__thread long per_thread[3];

static FILE *list;
static pthread_barrier_t ready;

static void note(const char *label, const volatile void *address)
{
    fprintf(list, "%s %p\n", label, (void *)address);
}

static void *worker(void *unused)
{
    int mine[6] = {0};
    pthread_attr_t attributes;
    void *lowest;
    size_t size;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &lowest, &size);
    note("worker_local", &mine[4]);
    note("worker_guard", (char *)lowest - 8);
    note("worker_dead_stack", (char *)lowest + 8);
    note("worker_thread_local", &per_thread[2]);
    note("worker_heap", malloc(24));
    pthread_barrier_wait(&ready);
    pause();
    return unused;
}

__attribute__((noinline)) void overrun(volatile char *end)
{
    fclose(list);
    end[4] = 1;
}

int main(void)
{
    static short calls[2] = {1};
    struct registry local = {0};
    long page = sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 3 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages + page, page, PROT_NONE);
    list = fopen("addresses", "w");
    char *file = mmap(NULL, page, PROT_READ, MAP_PRIVATE, open("addresses", O_RDONLY), page);
    pthread_t thread;
    pthread_barrier_init(&ready, NULL, 2);
    pthread_create(&thread, NULL, worker, NULL);
    pthread_barrier_wait(&ready);

    note("function", (char *)overrun + 4);
    note("member", &registry.slots[3].name[1]);
    note("element", &table[3]);
    note("past_global", table + 10);
    note("function_static", &calls[1]);
    note("library_global", library_global());
    note("local", &local.slots[2].id);
    note("thread_local", &per_thread[1]);
    note("library_thread_local", library_thread_local());
    note("heap", malloc(24));
    note("large_block", (char *)malloc(1 << 20) + 100);
    note("mapped_file", file + 5);
    note("anonymous", pages);
    note("guard", pages + page + 4);
    note("nothing", (void *)0x12340);
    overrun(pages + page);
    return local.count;
}
#endif
