/* Dies in the way that the last argument names. Earlier arguments install signal handlers. */
#define _GNU_SOURCE
#include <assert.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")
#define STEP(name) __attribute__((noinline)) void name(void)

struct order {
    long id;
    int count;
    char padding[9000];
    int last;
};

static struct order *volatile no_order;
static int *volatile wild = (int *)0x7ead0010;
static int *volatile not_canonical = (int *)(uintptr_t)0x4141414141414140;
static volatile int sink, zero, length = 72;
static const char constant[] = "constant";
static sigjmp_buf recovery;

static char *map(int protection)
{
    return mmap(NULL, 4096, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void in_thread(void (*body)(void))
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 256 << 10);
    pthread_create(&thread, &attributes, (void *(*)(void *))(void *)body, NULL);
    pthread_join(thread, NULL);
}

__attribute__((noinline)) void fill(char *bytes, int byte)
{
    for (int i = 0; i < length; i++)
        ((volatile char *)bytes)[i] = (char)byte;
}

#define CALL(target)                                                                               \
    void (*volatile function)(void) = (void (*)(void))(target);                                    \
    function();                                                                                    \
    sink++

/* clang-format off */
STEP(null_read) { sink = no_order->count; }
STEP(null_write) { no_order->count = 1; }
STEP(null_far) { sink = no_order->last; }
STEP(null_in_libc) { sink = (int)strlen((char *)no_order); }
STEP(wild_read) { sink = *wild; }
STEP(wild_high) { sink = *not_canonical; }
STEP(write_constant) { char *volatile text = (char *)constant; *text = 1; }
STEP(write_literal) { volatile char *volatile text = (char *)"a literal"; *text = 1; }
STEP(write_sealed) { *(volatile char *)map(PROT_READ) = 1; }
STEP(write_forbidden) { *(volatile char *)map(PROT_NONE) = 1; }
STEP(below_stack) { char *volatile here = __builtin_frame_address(0); sink = here[-(9 << 20)]; }
STEP(call_null) { CALL(NULL); }
STEP(forward_call) { sink++; ((void (*)(void))(void *)no_order)(); }
STEP(tail_call_null) { forward_call(); sink++; }
STEP(null_in_stdio) { sink = (int)ftell((FILE *)no_order); }
STEP(call_wild) { CALL(wild); }
STEP(call_high) { CALL(not_canonical); }
STEP(call_data) { CALL(map(PROT_READ | PROT_WRITE)); }
STEP(recurse) { volatile char pad[200]; pad[0] = 1; if (!zero) recurse(); sink = pad[0]; }
STEP(recurse_in_thread) { in_thread(recurse); }
STEP(huge_frame) { char bytes[64 << 20]; fill(bytes, 0); sink = bytes[0]; }
STEP(large_frame) { char bytes[300 << 10]; fill(bytes, 0); sink = bytes[0]; }
STEP(large_frame_in_thread) { in_thread(large_frame); }
STEP(overrun) { char bytes[16]; fill(bytes, 'B'); sink = bytes[0]; }
STEP(overrun_zeros) { char bytes[16]; fill(bytes, 0); sink = bytes[0]; }
STEP(smash) { volatile char pad[256]; pad[0] = 1; length = 40; overrun(); sink = pad[0]; }
STEP(smash_zeros) { volatile char pad[256] = {1}; length = 40; overrun_zeros(); sink = pad[0]; }
STEP(smash_to_main) { length = 120; overrun_zeros(); sink++; }
STEP(smash_all) { length = 1 << 30; overrun(); sink++; }
STEP(fortify) { char bytes[16]; memset(bytes, 0, length); KEEP(bytes); }
STEP(double_free) { char *volatile block = malloc(40); free(block); free(block); sink++; }
STEP(free_wild) { free(wild); sink++; }
STEP(fail_assert) { assert(zero == 7 && "free seats"); sink++; }
STEP(plain_abort) { abort(); }
STEP(divide) { sink = length / zero; }
STEP(builtin_trap) { __builtin_trap(); }
STEP(checked_trap) { if (!zero) __builtin_trap(); sink++; }
STEP(raise_segv) { raise(SIGSEGV); sink++; }
STEP(raise_trap) { raise(SIGTRAP); sink++; }
STEP(raise_usr1) { raise(SIGUSR1); sink++; }
STEP(spin) { ualarm(10000, 0); while (!zero) sink++; }
/* clang-format on */

STEP(illegal)
{
#if defined __x86_64__
    __asm__ volatile(".byte 0x06");
#elif defined __i386__
    __asm__ volatile(".byte 0x0f, 0x04");
#elif defined __s390__
    __asm__ volatile(".short 0x01f0");
#elif defined __powerpc__
    __asm__ volatile(".long 0");
#else
    __asm__ volatile(".long 0xffffffff");
#endif
    sink++;
}

#if defined __x86_64__
STEP(wild_through_rbp)
{
    __asm__ volatile("mov %0, %%rbp; mov 8(%%rbp), %%eax" : : "r"(not_canonical) : "rax");
}

STEP(smash_frame_pointer)
{
    volatile char bytes[length];
    bytes[0] = 1;
    __asm__ volatile("mov %0, %%rbp; leave" : : "r"(not_canonical));
}

STEP(breakpoint)
{
    __asm__ volatile("int3");
    sink++;
}
#endif

STEP(past_file_end)
{
    FILE *file = fopen("short.dat", "w+");
    volatile char *bytes = mmap(NULL, 8192, PROT_READ, MAP_SHARED, fileno(file), 0);
    sink = bytes[4100];
}

STEP(negative_array)
{
    char bytes[length - (1 << 20)];
    fill(bytes, 0);
    sink = bytes[0];
}

static void wait_for_child_to_send(int number)
{
    pid_t parent = getpid(), child = fork();
    if (child == 0) {
        usleep(20000);
        _exit(kill(parent, number));
    }
    FILE *file = fopen("sender", "w");
    fprintf(file, "%d", (int)child);
    fclose(file);
    for (;;)
        pause();
}

static void *send_abort(void *thread)
{
    while (!sink)
        usleep(1000);
    pthread_kill(*(pthread_t *)thread, SIGABRT);
    return NULL;
}

/* A watchdog thread's signal finds this one in the allocator, where it spends nearly all its time.
 */
STEP(watched_allocator)
{
    pthread_t self = pthread_self(), watchdog;
    pthread_create(&watchdog, NULL, send_abort, &self);
    for (;; sink = 1) {
        void *volatile block = calloc(1, 100000);
        free(block);
    }
}

static void *fail_other_assert(void *unused)
{
    assert(length == 0);
    return unused;
}

/* The first thread to abort waits until a second has too, and the second waits for ever. */
static void let_another_assert(int number)
{
    pthread_t thread;
    if (sink++)
        for (;;)
            pause();
    pthread_create(&thread, NULL, fail_other_assert, NULL);
    while (sink < 2)
        usleep(1000);
    signal(number, SIG_DFL);
}

static void recover(int number)
{
    siglongjmp(recovery, number);
}

static void survive(int number, void (*step)(void))
{
    struct sigaction action = {.sa_handler = recover, .sa_flags = SA_SIGINFO | SA_RESETHAND};
    sigaction(number, &action, NULL);
    if (!sigsetjmp(recovery, 1))
        step();
}

/* clang-format off */
STEP(sent_segv) { wait_for_child_to_send(SIGSEGV); }
STEP(sent_fpe) { wait_for_child_to_send(SIGFPE); }
STEP(sent_abort) { wait_for_child_to_send(SIGABRT); }
STEP(sent_quit) { wait_for_child_to_send(SIGQUIT); }
STEP(stale_assert) { survive(SIGABRT, fail_assert); abort(); }
STEP(two_asserts) { signal(SIGABRT, let_another_assert); fail_assert(); }
STEP(stale_fault) { survive(SIGSEGV, null_read); spin(); }

void handler_aborts(int number) { (void)number; abort(); }
void handler_raises(int number) { signal(number, SIG_DFL); raise(number); sink++; }
void handler_faults(int number) { *wild = number; }
/* clang-format on */

/* "aborts", "raises" or "faults", with any of "+info", "+nodefer", "+mask" and "+altstack". */
static void install(const char *how)
{
    static const int numbers[] = {SIGSEGV, SIGBUS,  SIGFPE,  SIGILL, SIGQUIT,
                                  SIGTRAP, SIGALRM, SIGUSR1, SIGABRT};
    static char stack[128 << 10];
    struct sigaction action = {
        .sa_handler = strstr(how, "aborts")   ? handler_aborts
                      : strstr(how, "raises") ? handler_raises
                                              : handler_faults,
        .sa_flags = SA_ONSTACK | (strstr(how, "+info") ? SA_SIGINFO : 0) |
                    (strstr(how, "+nodefer") ? SA_NODEFER : 0),
    };
    if (strstr(how, "+mask"))
        sigfillset(&action.sa_mask);
    if (strstr(how, "+altstack"))
        sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        if (numbers[i] != SIGABRT || !strstr(how, "aborts"))
            sigaction(numbers[i], &action, NULL);
}

/* clang-format off */
#define S(name) {#name, name}
static const struct {
    const char *name;
    void (*run)(void);
} steps[] = {
    S(null_read), S(null_write), S(null_far), S(null_in_libc), S(wild_read), S(wild_high),
    S(write_constant), S(write_sealed), S(write_forbidden), S(below_stack), S(call_null),
    S(call_wild), S(call_high), S(call_data), S(recurse), S(recurse_in_thread), S(huge_frame),
    S(large_frame_in_thread), S(smash), S(smash_zeros), S(fortify), S(double_free), S(free_wild),
    S(fail_assert), S(plain_abort), S(divide), S(builtin_trap), S(raise_segv), S(raise_trap),
    S(raise_usr1), S(spin), S(illegal), S(past_file_end), S(sent_segv), S(sent_abort),
    S(stale_assert), S(stale_fault), S(smash_all), S(checked_trap), S(sent_fpe), S(write_literal),
    S(watched_allocator), S(smash_to_main), S(two_asserts), S(tail_call_null), S(null_in_stdio),
    S(sent_quit), S(negative_array),
#if defined __x86_64__
    S(wild_through_rbp), S(smash_frame_pointer), S(breakpoint),
#endif
};
/* clang-format on */

int main(int argc, char **argv)
{
    if (argc > 2)
        install(argv[1]);
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++)
        if (strcmp(argv[argc - 1], steps[i].name) == 0)
            steps[i].run();
    return 1;
}
