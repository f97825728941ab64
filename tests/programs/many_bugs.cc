// many_bugs NUMBER INPUT: thirty different bugs of a small server. Nothing is kept from the
// optimiser, and each bug takes whatever it can from INPUT.
#include <cassert>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#ifdef EDITED
volatile int unrelated_data[100];
int unrelated_function(int index)
{
    return unrelated_data[index] * unrelated_data[index + 1];
}
#define EDIT unrelated_function(zero)
#line 900
#else
#define EDIT (void)0
#endif

struct Card {
    long number, limit;
};
struct Customer {
    const char *name;
    Card *card;
};
struct Node {
    Node *next;
    long value;
};

volatile int zero;
volatile long sink;
Customer *volatile no_customer;
void (*volatile no_callback)(const char *);

[[noreturn]] void fatal(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    abort();
}

class LogMessage
{
  public:
    explicit LogMessage(int severity) : severity(severity)
    {
    }
    ~LogMessage()
    {
        flush();
    }

  private:
    void flush()
    {
        fputs("check failed\n", stderr);
        if (severity > zero)
            abort();
    }
    int severity;
};
#define CHECK(condition) ((condition) ? (void)0 : (void)LogMessage(3))

static long name_length(const Customer *customer)
{
    long length = 0;
    while (customer->name[length])
        length++;
    return length;
}

static long total_of(const Node *node)
{
    long total = 0;
    for (; node->value >= 0; node = node->next)
        total += node->value;
    return total;
}

static int checked_slot(int slot)
{
    assert(slot < 4);
    return slot;
}

static int parse_port(const std::string &text, bool is_host)
{
    if (is_host)
        throw std::invalid_argument("invalid host " + text);
    if (!text.empty())
        throw std::invalid_argument("invalid port " + text);
    return 80;
}

static void load_table(const char *input)
{
    if (*input)
        throw std::runtime_error(std::string(input) + " is not a table");
}

static void flush_journal(const char *input)
{
    if (*input)
        throw std::runtime_error("the journal is closed");
}

static void commit(const char *input) noexcept
{
    flush_journal(input);
}

long walk_odd(long depth);
long walk_even(long depth)
{
    volatile long here = depth;
    return walk_odd(depth + 1) + here;
}
long walk_odd(long depth)
{
    volatile long here = depth;
    return walk_even(depth + 1) * here;
}
long expand(long depth)
{
    volatile char name[64] = {};
    return depth < 0 ? 0 : expand(depth + 1) + name[depth % 64];
}

static void release(char *volatile block)
{
    free(block);
    sink = 0;
}

template <typename Row> long sum_rows(Row *const *rows, int count)
{
    long total = 0;
    for (int i = 0; i < count; i++)
        total += rows[i]->limit;
    return total;
}

#define BUG(name) void name([[maybe_unused]] const char *input)
// clang-format off
BUG(greet) { EDIT; sink = name_length(no_customer); }
BUG(bill) { sink = name_length(no_customer) * 2; }
BUG(charge) { Customer customer{input, (Card *)(long)zero}; EDIT; sink = customer.card->limit; }
BUG(tally) { Node last{(Node *)(long)zero, 1}; sink = total_of(&last); }
BUG(shout) { sink = strlen(input + strlen(input) - (long)input - strlen(input) + zero); }
BUG(copy_name) { memcpy((char *)(long)zero, input, strlen(input)); sink = 1; }
BUG(average) { sink = (long)strlen(input) / zero; }
BUG(notify) { no_callback(input); sink = 1; }
BUG(patch_banner) { volatile char *volatile banner = (char *)"corewalk"; banner[zero] = *input; }
BUG(pick_slot) { sink = checked_slot(4 + strlen(input)); }
BUG(drop_slot) { EDIT; sink = checked_slot(5 + strlen(input)) + 1; }
static void validate(int size) { assert(size != 1); assert(size != 2); sink = size; }
BUG(validate_one) { validate(zero + 1); }
BUG(validate_two) { validate(zero + 2); }
static void configure(const char *input, bool is_host) { sink = parse_port(input, is_host); }
BUG(set_host) { configure(input, !zero); }
BUG(set_port) { configure(input, zero); }
BUG(open_table) { load_table(input); sink = 1; }
BUG(save) { commit(input); sink = 1; }
BUG(read_row) { std::vector<int> rows(3); sink = rows.at(3 + strlen(input)); }
BUG(read_key) { std::map<std::string, int> keys; sink = keys.at(input); }
BUG(load_config) { if (!zero) fatal("no section %s\n", input); sink = 1; }
BUG(write_block) { EDIT; if (!zero) fatal("disk full at %s\n", input); sink = 2; }
BUG(check_quota) { CHECK(zero); sink = 1; }
BUG(check_owner) { CHECK(zero > 1); sink = 2; }
BUG(walk_tree) { sink = walk_even(strlen(input)); }
BUG(expand_macro) { sink = expand(strlen(input)); }
// The block's size decides which of glibc's checks sees this.
BUG(close_twice) { char *block = (char *)malloc(strlen(input) * 300); sink = (long)malloc(8);
                   release(block); release(block); }
BUG(close_inside) { release((char *)malloc(64) + 1 + zero); sink = 1; }
BUG(sum_cards) { Card *cards[] = {(Card *)(long)zero}; sink = sum_rows(cards, 1 + zero); }
BUG(each_customer) { auto visit = [](Customer *each) { return each->card->number + *each->name; };
                     sink = visit(no_customer); }
BUG(give_up) { if (!zero) __builtin_trap(); sink = 1; }
// clang-format on

int main(int, char **argv)
{
    static void (*const volatile commands[])(const char *) = {
        greet,        bill,        charge,       tally,       shout,         copy_name,
        average,      notify,      patch_banner, pick_slot,   drop_slot,     validate_one,
        validate_two, set_host,    set_port,     open_table,  save,          read_row,
        read_key,     load_config, write_block,  check_quota, check_owner,   walk_tree,
        expand_macro, close_twice, close_inside, sum_cards,   each_customer, give_up};
    commands[atoi(argv[1])](argv[2]);
    return (int)sink;
}
