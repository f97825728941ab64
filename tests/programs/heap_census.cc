// heap_census known | churn THREADS | many COUNT: fills the heap, and then ends or goes on.
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <malloc.h>
#include <memory>
#include <pthread.h>
#include <random>
#include <unistd.h>
#include <vector>

struct Shape {
    virtual ~Shape() = default;
    long corners[6] = {};
};
struct Label {
    char *text = strdup("a label that is kept on the heap");
};
struct Circle : Shape {
    Label *label = new Label;
};
struct Node {
    Node *next;
    union {
        Label *label;
        long number;
    };
};

std::vector<Shape *> shapes;
std::unique_ptr<Label> title;
Node *list;
void *inside, *mapped, *volatile passing;
Label *stale;
char *past_the_end;

static void *leak_in_thread(void *)
{
    for (int i = 0; i < 50; i++)
        passing = calloc(1, 777);
    passing = nullptr;
    return nullptr;
}

static void lose_a_ring()
{
    Node *first = new Node(), *last = first;
    for (int i = 1; i < 100; i++)
        last = last->next = new Node();
    last->next = first;
}

// Blocks of every size are freed, so that tcaches, fastbins and bins all have some.
static void make_known_heap()
{
    pthread_t thread;
    pthread_create(&thread, nullptr, leak_in_thread, nullptr);
    pthread_join(thread, nullptr);
    std::vector<void *> doomed;
    shapes.reserve(300);
    for (int i = 0; i < 300; i++) {
        shapes.push_back(i % 3 ? new Shape : new Circle);
        doomed.push_back(calloc(1, i % 2 ? 24 : i * 8));
        list = new Node{list, {nullptr}};
    }
    title.reset(new Label);
    lose_a_ring();
    inside = (char *)calloc(1, 5000) + 100;
    mapped = calloc(1, 3 << 20);
    past_the_end = (char *)doomed[9] + malloc_usable_size(doomed[9]);
    stale = (Label *)doomed[200];
    doomed[9] = nullptr;
    for (void *each : doomed)
        free(each);
}

static void *churn(void *seed)
{
    std::minstd_rand random((long)seed);
    for (void *slots[256] = {};;) {
        void *&slot = slots[random() % 256];
        size_t size = random() % (random() % 8 ? 200 : 40000) + 1;
        void *block = random() % 4 ? (free(slot), malloc(size)) : realloc(slot, size);
        slot = memset(block, 'x', std::min<size_t>(malloc_usable_size(block), 64));
    }
}

static void link_at_random(long count)
{
    std::minstd_rand random(1);
    std::vector<Node *> nodes(count);
    for (Node *&each : nodes)
        each = new Node();
    for (long i = count; i > 0; i--) {
        std::swap(nodes[i - 1], nodes[random() % i]);
        nodes[i - 1]->next = list;
        list = nodes[i - 1];
    }
}

int main(int, char **argv)
{
    pthread_t thread;
    if (strcmp(argv[1], "churn") == 0) {
        for (long i = 1; i < atoi(argv[2]); i++)
            pthread_create(&thread, nullptr, churn, (void *)(i + 1));
        // The timer's signal dumps core wherever it finds the threads.
        sigevent event = {};
        event.sigev_signo = SIGQUIT;
        std::signal(SIGQUIT, SIG_DFL);
        itimerspec soon = {{}, {0, 15000000}};
        timer_t timer;
        timer_create(CLOCK_PROCESS_CPUTIME_ID, &event, &timer);
        timer_settime(timer, 0, &soon, nullptr);
        churn((void *)1);
    }
    if (strcmp(argv[1], "many") == 0)
        link_at_random(atol(argv[2]));
    else
        make_known_heap();
#if __GLIBC_PREREQ(2, 33)
    struct mallinfo2 info = mallinfo2();
#else
    struct mallinfo info = mallinfo();
#endif
    char line[100];
    int size = snprintf(line, sizeof line, "%zu %zu %zu\n", (size_t)info.arena + info.hblkhd,
                        (size_t)info.fordblks, (size_t)info.hblks);
    if (write(1, line, size) == size)
        abort();
}
