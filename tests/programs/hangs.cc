// hangs CASE: threads that block in every way. Once they sleep, SIGQUIT comes from another process.
#include <atomic>
#include <condition_variable>
#include <csignal>
#include <cstring>
#include <fstream>
#include <mutex>
#include <semaphore.h>
#include <semaphore>
#include <shared_mutex>
#include <sys/syscall.h>
#include <thread>
#include <unistd.h>

#define APART __attribute__((noinline))

struct Pool {
    long size;
    std::mutex lock;
    std::condition_variable not_empty;
};

std::mutex cache_lock, log_lock;
std::shared_mutex index_lock;
pthread_rwlock_t plain_rwlock = PTHREAD_RWLOCK_INITIALIZER;
Pool jobs;
sem_t slots;
std::counting_semaphore<8> tickets(0);
std::atomic<int> ready;
volatile int sink;

static bool is_asleep(long tid)
{
    std::string word;
    std::ifstream("/proc/self/task/" + std::to_string(tid) + "/stat") >> word >> word >> word;
    return word == "S" || word.empty();
}

template <typename Work> std::thread *start(Work work, bool sleeps = true)
{
    static std::atomic<long> tid;
    tid = 0;
    auto *thread = new std::thread([work] { tid = syscall(SYS_gettid), work(); });
    while (!tid || (sleeps && !is_asleep(tid)))
        usleep(1000);
    return thread;
}

// clang-format off
APART void refresh() { cache_lock.lock(); pause(); sink = 1; }
APART void reload() { cache_lock.lock(); pause(); sink = 2; }
APART void leave_locked() { cache_lock.lock(); sink = 3; }
APART void look_up() { cache_lock.lock(); sink = 4; }
APART void log_then_look_up() { log_lock.lock(); look_up(); sink = 5; }
APART void write_log() { log_lock.lock(); sink = 6; }
APART void take_job(Pool *pool) { std::unique_lock held(pool->lock); pool->not_empty.wait(held);
                                  sink = pool->size; }
APART void rebuild() { index_lock.lock(); pthread_rwlock_rdlock(&plain_rwlock); pause(); sink = 7; }
APART void search() { index_lock.lock_shared(); sink = 8; }
APART void replace() { pthread_rwlock_wrlock(&plain_rwlock); sink = 9; }
APART void spin() { while (!ready) sink = 10; }
APART void churn() { while (!ready) sink = 11; }
APART void join_while_locked(std::thread *other) { other->join(); sink = 12; }
// clang-format on

static void block_in_every_way()
{
    start([] { take_job(&jobs); });
    start([] { take_job(new Pool()); });
    start(rebuild);
    start(search);
    start([] {
        index_lock.lock();
        sink = 0;
    });
    start(replace);
    sem_init(&slots, 0, 0);
    start([] {
        sem_wait(&slots);
        sink = 0;
    });
    start([] {
        tickets.acquire();
        sink = 0;
    });
    std::thread *last = start([] {
        syscall(SYS_futex, &ready, 0, 0, nullptr);
        sink = 0;
    });
    start([last] { join_while_locked(last); });
}

static void on_alarm(int)
{
    abort();
}

int main(int, char **argv)
{
    auto is = [argv](const char *name) { return strcmp(argv[1], name) == 0; };
    if (is("refresh") || is("reload") || is("exited")) {
        std::thread *holder = start(is("exited") ? leave_locked : is("reload") ? reload : refresh);
        if (is("exited"))
            holder->join();
        start(look_up), start(look_up), start(log_then_look_up), start(write_log);
    } else if (is("spin") || is("churn")) {
        start(is("spin") ? spin : churn, false);
        while (sink < 10)
            usleep(1000);
    } else if (is("alarm_spin") || is("alarm_churn")) {
        signal(SIGALRM, on_alarm);
        ualarm(20000, 0);
        is("alarm_spin") ? spin() : churn();
    } else if (is("join")) {
        start([] { cache_lock.lock(), join_while_locked(start(look_up)); });
        usleep(100000);
    } else {
        block_in_every_way();
    }
    if (fork() == 0) {
        usleep(10000);
        _exit(kill(getppid(), SIGQUIT));
    }
    pause();
}
