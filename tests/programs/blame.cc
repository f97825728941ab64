// blame CASE [INPUT]: ways of dying that hide the place of the bug, and reasons that are not kept.
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <functional>
#include <stdexcept>
#include <string>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <thread>
#include <unistd.h>
#include <vector>

#define APART __attribute__((noinline))

volatile int zero, sink;
int *volatile nowhere;

struct Logger {
    const char *text;
    [[noreturn]] static void die()
    {
        abort();
    }
    void finish()
    {
        fputs(text, stderr);
        die();
    }
    ~Logger()
    {
        finish();
    }
};

APART void bail(const char *why)
{
    puts(why);
    abort();
}

APART void stop_everything(int code)
{
    if (code > zero)
        abort();
}

APART void finish_up(bool by_signal)
{
    if (!by_signal)
        abort();
}

APART void server_assert(const char *condition, int line)
{
    printf("%s at %d\n", condition, line);
    finish_up(zero);
    sink = 1;
}

APART void assert_sound(int code)
{
    stop_everything(code);
    sink = 1;
}

struct Key {
    int *id;
};
template <> struct std::hash<Key> {
    APART size_t operator()(const Key &key) const
    {
        return *key.id;
    }
};

template <int... N> struct List {
    APART static void fail()
    {
        sink = *nowhere;
    }
};
template <int... N> List<(N + 1000000)...> list_of(std::integer_sequence<int, N...>);

static void send_fault(int code)
{
    siginfo_t info = {};
    info.si_signo = SIGSEGV;
    info.si_code = code;
    syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), SIGSEGV, &info);
}

static int descend(int depth)
{
    volatile char pad[200] = {(char)depth};
    return depth < 0 ? 0 : descend(depth + 1) + pad[0];
}

static void overflow_into_guard()
{
    enum { INSTALL_GUARD = 102, SIZE = 256 << 10 };
    void *stack = mmap(nullptr, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (madvise(stack, 4096, INSTALL_GUARD) != 0) // before Linux 6.13
        mprotect(stack, 4096, PROT_NONE);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stack, SIZE);
    pthread_t thread;
    pthread_create(
        &thread, &attributes, [](void *) { return (void *)(long)descend(0); }, nullptr);
    pthread_join(thread, nullptr);
}

struct QuotaError : std::runtime_error {
    int used, limit;
    QuotaError(int used, int limit) : std::runtime_error("over quota"), used(used), limit(limit)
    {
    }
};

#define CASE(name) APART void name([[maybe_unused]] const char *input)
// clang-format off
CASE(through_logger) { if (!zero) Logger{"check failed\n"}; sink = 1; }
CASE(through_bail) { if (!zero) bail(input); sink = 1; }
CASE(through_nothing_known) { stop_everything(1); sink = 1; }
CASE(through_server) { server_assert(input, __LINE__ + zero); sink = 1; }
CASE(through_check) { assert_sound(1 + zero); sink = 1; }
CASE(abort_transfer) { if (!zero) abort(); }
CASE(serve_for_ever) { for (;; sink = sink + 1) if (sink > 3) abort(); }
CASE(own_hash) { sink = std::hash<Key>()(Key{nowhere}); }
CASE(fortified) { strcpy((char *)nowhere, input); sink = 1; }
CASE(out_of_range) { std::vector<int> rows(3); sink = rows[7 + zero]; }
CASE(nested) { try { throw std::out_of_range("no row 7"); }
               catch (...) { std::throw_with_nested(std::runtime_error("cannot load")); } }
CASE(with_members) { throw QuotaError(120 + zero, 100); }
CASE(forbidden) noexcept { with_members(input); }
CASE(no_file) { if (!fopen("/no/such/file", "r")) abort(); }
CASE(long_name) { decltype(list_of(std::make_integer_sequence<int, 600>()))::fail(); sink = 1; }
CASE(shadow_stack) { send_fault(10); sink = 1; }
CASE(late_tag) { send_fault(8); sink = 1; }
CASE(guarded) { overflow_into_guard(); }
#if defined(__clang__) && __has_builtin(__builtin_verbose_trap)
CASE(verbose_trap) { if (!zero) __builtin_verbose_trap("Ledger", "it does not balance"); }
#else
CASE(verbose_trap) {}
#endif
CASE(overflow_int) { sink = zero + 2147483647 + (int)strlen(input); }
// clang-format on

int main(int, char **argv)
{
#define RUN(name) (strcmp(argv[1], #name) ? (void)0 : name(argv[2] ? argv[2] : "text"))
    RUN(through_logger), RUN(through_bail), RUN(through_nothing_known), RUN(abort_transfer);
    RUN(serve_for_ever), RUN(own_hash), RUN(fortified), RUN(out_of_range), RUN(nested);
    RUN(with_members), RUN(forbidden), RUN(no_file), RUN(long_name), RUN(shadow_stack);
    RUN(through_server), RUN(through_check);
    RUN(late_tag), RUN(guarded), RUN(verbose_trap), RUN(overflow_int);
    return sink;
}
