/* heap_bugs CASE [thread]: misuses the heap, and first prints the block that is to blame. */
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define APART __attribute__((noinline))

struct account {
    long balance;
};

struct session {
    struct account *account;
    const char *name;
    void (*on_close)(struct session *);
    long spare[2];
};

struct holder {
    long id;
    struct session *session;
};

struct account account;
struct session *current;
struct holder *holder;
char *kept[40], *label, table[64];
volatile long sink;
volatile size_t none;

APART static void *blame(void *block)
{
    char line[32];
    sink = write(1, line, snprintf(line, sizeof line, "%p\n", block));
    return block;
}

/* These keep the optimiser from removing a pair of calls, or a write that is never read. */
APART static void *take(size_t size)
{
    void *volatile block = malloc(size);
    return block;
}

APART static void give(void *block)
{
    free(block);
    sink++;
}

APART static void fill(void *block, int byte, size_t size)
{
    memset(block, byte, size + none);
    __asm__ volatile("" ::: "memory");
}

static void fill_tcache(size_t size)
{
    for (int i = 0; i < 32; i++)
        kept[i] = take(size);
    kept[32] = take(size), kept[33] = take(size), kept[34] = take(size);
    for (int i = 0; i < 32; i++)
        give(kept[i]), kept[i] = NULL;
}

static struct session *open_session(void)
{
    struct session *session = take(sizeof *session);
    *session = (struct session){&account, "guest", NULL, {0}};
    holder = take(sizeof *holder);
    *holder = (struct holder){1, session};
    return session;
}

APART static long balance_of(struct session *session)
{
    return session->account->balance + 1;
}

/* clang-format off */
#define CASE(name) APART static void name(void)
CASE(twice_small) { label = blame(take(100)); give(label); give(label); }
CASE(twice_fast) { fill_tcache(24); label = blame(kept[33]); give(label); give(label); }
CASE(twice_large) { label = blame(take(3000)); take(3000); give(label); give(label); }
CASE(twice_at_top) { label = blame(take(100000)); give(label); give(label); }
CASE(twice_merged) { char *before = take(3000); label = blame(take(3000)); take(3000);
                     give(before); give(label); give(label); }
CASE(free_global) { blame(NULL); fill(table, 0, sizeof table); give(table + 16); }
CASE(free_local) { char local[64]; blame(NULL); fill(local, 0, sizeof local); give(local + 16); }
CASE(free_inside) { label = blame(take(200)); fill(label, 0, 200); give(label + 48); }
CASE(free_unaligned) { label = blame(take(200)); fill(label, 'x', 200); give(label + 1); }
CASE(free_inside_mapped) { label = blame(take(1 << 20)); give(label + 3); }
static char *pair(void) { label = blame(take(2008)); char *next = take(2000); take(2000);
                          fill(next, 0, 2000); return next; }
CASE(over_by_text) { char *next = pair(); fill(label, 'x', malloc_usable_size(label) + 20); give(next); }
CASE(over_by_zeros) { char *next = pair(); fill(label, 0, malloc_usable_size(label) + 8); give(next); }
CASE(over_then_own) { pair(); fill(label, 0xfe, malloc_usable_size(label) + 8); give(label); }
CASE(over_by_nul) { char *next = pair(); size_t size = malloc_usable_size(label);
                    fill(label, 'x', size); fill(label + size, 0, 1); give(label); give(next); }
CASE(over_by_letter) { char *next = pair(); fill(label, 'A', malloc_usable_size(label) + 1); give(next); }
CASE(over_top) { label = blame(take(50000)); fill(label, 'x', malloc_usable_size(label) + 8); take(50000); }
CASE(over_the_end) { label = blame(take(50000)); for (size_t i = 0;; i++) ((volatile char *)label)[i] = 'x'; }
CASE(over_a_pointer) { label = blame(take(sizeof *current)); current = open_session();
                       fill(label, 'x', (char *)current - label + 8); sink = balance_of(current); }
CASE(under) { char *next = pair(); blame(NULL); fill(next - 1, 'x', 1); give(next); }
CASE(under_by_ints) { char *next = pair(); blame(NULL); fill(next - 8, 'x', 4); give(next); }
CASE(stale_read) { current = blame(open_session()); give(current); sink = balance_of(current); }
CASE(stale_string) { current = blame(open_session()); give(current); sink = strlen(current->name); }
CASE(stale_call) { current = blame(open_session()); give(current); current->on_close(current); sink++; }
CASE(stale_write) { kept[0] = take(3000); take(3000); label = blame(kept[0]); give(label);
                    fill(label, 'x', 16); take(4000); }
CASE(stale_but_innocent) { current = open_session(); give(current); blame(NULL);
                           struct session *fresh = calloc(2, sizeof *fresh); sink = balance_of(fresh); }
CASE(wild_but_innocent) { current = open_session(); give(current); blame(NULL);
                          struct session *fresh = take(99); fill(fresh, 0x11, 99); sink = balance_of(fresh); }

#define ROW(name) {#name, name}
static const struct { const char *name; void (*run)(void); } cases[] = {
    ROW(twice_small), ROW(twice_fast), ROW(twice_large), ROW(twice_at_top), ROW(twice_merged),
    ROW(free_global), ROW(free_local), ROW(free_inside), ROW(free_unaligned), ROW(free_inside_mapped),
    ROW(over_by_text), ROW(over_by_zeros), ROW(over_then_own), ROW(over_by_nul), ROW(over_by_letter),
    ROW(over_top), ROW(over_the_end), ROW(over_a_pointer), ROW(under), ROW(under_by_ints),
    ROW(stale_read),
    ROW(stale_string), ROW(stale_call), ROW(stale_write), ROW(stale_but_innocent), ROW(wild_but_innocent)};
/* clang-format on */

static void *run(void *name)
{
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        if (strcmp(name, cases[i].name) == 0)
            cases[i].run();
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    if (argc > 2 && pthread_create(&thread, NULL, run, argv[1]) == 0)
        return pthread_join(thread, NULL);
    run(argv[1]);
}
