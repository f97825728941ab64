/* Faults with a known culprit. The argument names the function that has the bug. */
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#ifdef __clang__
#define APART __attribute__((noinline))
#else
#define APART __attribute__((noipa))
#endif

struct card {
    long number, expires;
    int limit;
};

struct customer {
    char name[8];
    struct card *card;
    struct customer *next;
    char *note;
    int (*greet)(struct customer *);
    int visits;
};

struct order {
    long id;
    struct customer *customer;
    union {
        struct card *gift;
        struct customer *friend;
    };
    struct card *cards[4];
    char history[20000];
    struct customer *payer;
};

struct rush_order {
    struct card first;
    long hours;
    struct card *surcharge;
};

volatile long sink;
volatile int one = 1;
struct card good = {1, 2, 3};
long prices[16];
__thread struct customer *current;

APART struct card *find_card(long number)
{
    return number == sink - 1 ? &good : NULL;
}

APART int chain(struct order *order)
{
    return order->customer->card->limit;
}

APART int far_member(struct order *order)
{
    return order->payer->card->limit;
}

APART int second_of_two(struct card *from, struct card *to, struct card *fee)
{
    return from->limit - to->limit + (fee ? fee->limit : 0);
}

APART int either(struct order *order, int is_gift)
{
    return (is_gift ? order->cards[1] : order->customer->card)->limit;
}

APART int in_union(struct order *order)
{
    return order->gift->limit;
}

APART int after_cast(struct card *card)
{
    return ((struct rush_order *)card)->surcharge->limit;
}

APART int replaced(struct customer *customer)
{
    return ({
               struct card *old = customer->card;
               customer->card = &good;
               sink++;
               old;
           })
        ->limit;
}

APART int loop(struct order *order, int count)
{
    int total = 0;
    for (int i = 0; i < count; i++)
        total += order->cards[i]->limit;
    return total;
}

APART int list(struct customer *customer, int count)
{
    while (count--)
        customer = customer->next;
    return customer->visits;
}

APART long wild_index(long slot)
{
    return prices[slot];
}

APART int result(long number)
{
    return find_card(number)->limit;
}

APART int thread_local_root(void)
{
    return current->card->limit;
}

APART int callback(struct customer *customer)
{
    return customer->greet(customer) + 1;
}

APART int tail_callback(struct customer *customer)
{
    return customer->greet(customer);
}

APART long divisor(struct customer *customer, long total)
{
    return total / customer->visits;
}

APART long overflow(long dividend, long by)
{
    return dividend / by;
}

APART void write_note(struct customer *customer)
{
    customer->note[0] = 'x';
}

APART void print_note(struct customer *customer)
{
    printf("%s: %s %p\n", customer->name, customer->note, (void *)customer->card);
}

APART long parse_note(struct customer *customer)
{
    return strtol(customer->note, (char **)customer->card, 10) + 1;
}

APART int limit_of(struct card *card)
{
    return card->limit;
}

APART int pass_on(long unused, struct card *payment)
{
    sink = unused;
    return limit_of(payment) + 1;
}

APART int passed_down(struct order *order)
{
    return pass_on(order->id, order->customer->card) + 1;
}

static void on_fault(int number)
{
    (void)number;
    abort();
}

static void *unmapped_page(void)
{
    void *page = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    munmap(page, 4096);
    return page;
}

#define IS(name) (strcmp(words[count - 1], name) == 0)

static void spoil(struct order *order, int count, char **words)
{
    struct customer *customer = order->customer;
    if (IS("text"))
        memcpy(customer, "quarterly-report", 16 * one);
    if (IS("poison"))
        memset(customer, 0xa5, sizeof *customer);
    if (IS("unmapped"))
        customer->card = unmapped_page();
    if (IS("write_note"))
        customer->note = "constant";
    if (IS("print_note"))
        customer->note = unmapped_page();
    if (IS("handled"))
        signal(SIGSEGV, on_fault);
}

int main(int count, char **words)
{
    struct order *order = calloc(1, sizeof *order);
    struct customer *customer = calloc(1, sizeof *customer);
    order->customer = order->payer = current = customer;
    order->cards[0] = order->cards[2] = &good;
    spoil(order, count, words);
    sink = IS("far_member")          ? far_member(order)
           : IS("second_of_two")     ? second_of_two(&good, customer->card, customer->card)
           : IS("either")            ? either(order, one)
           : IS("in_union")          ? in_union(order)
           : IS("after_cast")        ? after_cast(calloc(1, sizeof(struct rush_order)))
           : IS("replaced")          ? replaced(customer)
           : IS("loop")              ? loop(order, 3 * one)
           : IS("list")              ? list(customer, 5 * one)
           : IS("wild_index")        ? wild_index(40000000000L * one)
           : IS("result")            ? result(one)
           : IS("thread_local_root") ? thread_local_root()
           : IS("callback")          ? callback(customer)
           : IS("tail_callback")     ? tail_callback(customer)
           : IS("divisor")           ? divisor(customer, one)
           : IS("overflow")          ? overflow(INT64_MIN * one, -one)
           : IS("write_note")        ? (write_note(customer), 0)
           : IS("print_note")        ? (print_note(customer), 0)
           : IS("parse_note")        ? parse_note(customer)
           : IS("passed_down")       ? passed_down(order)
                                     : chain(order);
    return 0;
}
