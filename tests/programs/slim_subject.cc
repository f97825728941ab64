// Crashes in the way that its argument names, with a heap that a slim core has to leave out.
#include <cassert>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <list>
#include <map>
#include <mutex>
#include <stdexcept>
#include <string>
#include <sys/mman.h>
#include <thread>
#include <unistd.h>
#include <vector>

struct Basket {
    std::string owner = std::string(300, 'o');
    std::vector<int> prices = std::vector<int>(600, 7);
    std::vector<std::string> titles;
    std::map<int, std::string> notes;
    std::list<long> history;
};

constexpr size_t BLOCK = 64 << 10, BLOCKS = 256;
char *blocks[BLOCKS];
unsigned long hidden; // the address of heap memory that nothing points to, inverted
thread_local int visits = 41;
int *volatile nowhere;

static void fill_heap()
{
    for (char *&block : blocks)
        block = static_cast<char *>(memset(malloc(BLOCK), 0xa5, BLOCK));
    hidden = ~reinterpret_cast<unsigned long>(blocks[BLOCKS / 2] + BLOCK - 2048);
}

static void on_signal(int)
{
    *nowhere = 1;
}

static void crash_on_stack_in_heap(void *memory)
{
    stack_t stack = {memory, 0, BLOCK};
    struct sigaction action = {};
    action.sa_handler = on_signal;
    action.sa_flags = SA_ONSTACK;
    sigaltstack(&stack, nullptr);
    sigaction(SIGUSR1, &action, nullptr);
    volatile char far_from_the_top[40000] = {1};
    raise(SIGUSR1 * far_from_the_top[0]);
}

static void take_both(std::mutex *first, std::mutex *second)
{
    first->lock();
    usleep(100000);
    second->lock();
}

static void deadlock()
{
    auto *left = new std::mutex, *right = new std::mutex;
    std::thread(take_both, left, right).detach();
    std::thread(take_both, right, left).detach();
    usleep(500000);
    abort();
}

// Each page is a segment of its own, and neighbours differ in their permissions.
static void map_many_segments()
{
    constexpr size_t COUNT = 63000, PAGE = 4096;
    auto *pages = static_cast<char *>(
        mmap(nullptr, COUNT * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    for (size_t i = 0; i < COUNT; i += 2)
        mprotect(pages + i * PAGE, PAGE, PROT_READ);
    static char *volatile scattered[8192];
    for (size_t i = 0; i < 8192; i++)
        scattered[i] = blocks[~i % BLOCKS] + i / BLOCKS * 2048 + 1;
}

static void fail(const std::string &how, const Basket &basket, void *spare)
{
    visits++;
    assert(how != "assert");
    if (how == "throw")
        throw std::runtime_error("no price for " + basket.titles[3]);
    if (how == "alternate")
        crash_on_stack_in_heap(spare);
    if (how == "deadlock")
        deadlock();
    if (how == "segments")
        map_many_segments();
    *nowhere = basket.prices[0];
}

int main(int, char **argv)
{
    void *spare = malloc(BLOCK);
    fill_heap();
    Basket basket;
    for (int i = 0; i < 40; i++) {
        basket.titles.push_back("a title too long to be stored in place " + std::to_string(i));
        basket.notes[i] = basket.titles.back();
        basket.history.push_back(i);
    }
    std::thread(pause).detach();
    usleep(20000);
    fail(argv[1], basket, spare);
}
