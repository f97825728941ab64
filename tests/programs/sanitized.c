/* Memory errors for ASan and HWASan, chosen by the first argument. The second is an index. */
#include <assert.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BUG __attribute__((noinline)) void
#define KEEP(pointer) opaque(pointer) /* with inline assembly, clang uses no fake stack */

struct node {
    char name[16];
    struct node *next;
};

int table[10] = {1};
char odd[13] = "odd";
static volatile long at;
static volatile int sink;
static char *volatile escaped;

static void ignore(const void *pointer)
{
    (void)pointer;
}

static void (*volatile opaque)(const void *) = ignore;

BUG global_array(void)
{
    ((volatile int *)table)[at] = 7;
}

BUG global_odd(void)
{
    sink = odd[at];
}

BUG stack_array(void)
{
    char name[13] = "stack";
    int counts[8] = {0};
    KEEP(name);
    KEEP(counts);
    counts[at] = 7;
    KEEP(counts);
}

BUG poke(char *bytes)
{
    *(volatile char *)(bytes + at) = 7;
    KEEP(bytes);
}

BUG stack_odd(void)
{
    int counts[8] = {0};
    char name[13] = "stack";
    KEEP(counts);
    poke(name);
    KEEP(name);
}

BUG heap_block(void)
{
    struct node *tail = calloc(1, sizeof *tail), *head = calloc(1, sizeof *head);
    char *text = malloc(20);
    strcpy(text, "on the heap");
    strcpy(tail->name, "tail");
    head->next = tail;
    KEEP(head);
    poke(text);
    KEEP(head);
    KEEP(text);
}

BUG after_free(void)
{
    escaped = malloc(24);
    free(escaped);
    sink = escaped[at];
}

BUG double_free(void)
{
    escaped = malloc(24);
    free(escaped);
    free(escaped);
    sink = 0;
}

BUG leave_pointer(void)
{
    char first[16] = "first", gone[24] = "gone";
    KEEP(first);
    escaped = gone;
    KEEP(gone);
}

BUG after_return(void)
{
    leave_pointer();
    sink = escaped[at];
}

BUG after_scope(void)
{
    {
        char inner[24] = "inner";
        escaped = inner;
        KEEP(inner);
    }
    sink = escaped[at];
}

BUG copy_bytes(void)
{
    static const char source[64] = "more than fits in there";
    char name[13];
    memcpy(name, source, at);
    KEEP(name);
}

BUG copy_string(void)
{
    escaped = "more than fits in there";
    strcpy(odd, escaped);
    KEEP(odd);
}

static void *poke_in_thread(void *bytes)
{
    poke(bytes);
    return NULL;
}

BUG in_thread(void)
{
    char shared[32] = "shared";
    pthread_t thread;
    pthread_create(&thread, NULL, poke_in_thread, shared);
    pthread_join(thread, NULL);
}

BUG wild(void)
{
    *(volatile int *)at = 7;
}

BUG leak(void)
{
    for (int i = 0; i < 100; i++)
        escaped = malloc(24);
}

BUG recovered(void)
{
    global_array();
    abort();
}

BUG print_freed(void)
{
    free(escaped = strdup("text"));
    sink = printf("%s, freed\n", escaped);
}

BUG compare_freed(void)
{
    free(escaped = strdup("text"));
    sink = strcasecmp(escaped, "other");
}

BUG check_index(void)
{
    assert(at < 0);
}

BUG overflow_int(void)
{
    sink = (int)at + INT_MAX;
}

int main(int argc, char **argv)
{
#define CASE(function)                                                                             \
    {                                                                                              \
#function, function                                                                        \
    }
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {CASE(global_array), CASE(global_odd),    CASE(stack_array), CASE(stack_odd),
                 CASE(heap_block),   CASE(after_free),    CASE(double_free), CASE(after_return),
                 CASE(after_scope),  CASE(copy_bytes),    CASE(copy_string), CASE(in_thread),
                 CASE(wild),         CASE(leak),          CASE(recovered),   CASE(overflow_int),
                 CASE(print_freed),  CASE(compare_freed), CASE(check_index)};
    if (argc != 3)
        return 2;
    at = strtol(argv[2], NULL, 0);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        if (strcmp(argv[1], cases[i].name) == 0)
            cases[i].run();
    return 0;
}
