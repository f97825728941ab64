// C++ classes and the standard library's containers, sound and damaged.
#include <array>
#include <atomic>
#include <cstring>
#include <deque>
#include <forward_list>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <sys/mman.h>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <variant>
#include <vector>
#if __cplusplus >= 202002L
#include <span>
#endif

#define NOINLINE __attribute__((noinline))

template <typename... Objects> __attribute__((always_inline)) inline void keep(Objects &...objects)
{
    ([](const void *address) { __asm__ volatile("" : : "r"(address) : "memory"); }(&objects), ...);
}

namespace shop
{
enum class State : unsigned char { Open, Paid = 200 };

struct Item {
    int id;
    std::string name;
};

struct Root {
    int root = 1;
};
struct Left : virtual Root {
    int left = 2, twin = 20;
};
struct Right : virtual Root {
    int right = 3;
};
struct Padding {
    long padding = 4;
    virtual ~Padding() = default;
};
struct Diamond : Padding, Left, Right {
    int twin = 30;
    static int shared;
    virtual int spin();
    int plain();
};
int Diamond::shared;
int Diamond::spin()
{
    return 1;
}
int Diamond::plain()
{
    return twin;
}

struct Ledger : std::vector<int> {
    int year = 1999;
};

class Cart
{
  public:
    NOINLINE int checkout(const std::string &user, int &count, const Item &item, Item &&moved)
    {
        auto *self = this;
        keep(self, user, count, item, moved);
        *(volatile int *)8 = 1;
        keep(*this, user, count, item, moved);
        return count;
    }

  private:
    State state = State::Paid;
    std::vector<Item> items{{7, "kiwi"}};
};
} // namespace shop

NOINLINE int classes()
{
    shop::Diamond diamond;
    shop::Ledger ledger;
    shop::Cart cart;
    shop::Item item{5, "plum"};
    int count = 3;
    int shop::Diamond::*member = &shop::Diamond::twin, shop::Diamond::*no_member = nullptr;
    int (shop::Diamond::*method)() = &shop::Diamond::plain;
    int (shop::Diamond::*virtual_method)() = &shop::Diamond::spin;
    const char16_t *utf16 = u"smile \U0001F600";
    char32_t letter = U'\u00e9';
    ledger.push_back(11);
    keep(diamond, ledger, member, no_member, method, virtual_method, utf16, letter);
    return cart.checkout("bob", count, item, shop::Item{6, "fig"}) + 1;
}

// Never destroyed, as its bytes are not those of a T.
template <typename T> union Raw {
    T it;
    unsigned long words[sizeof(T) / sizeof(long)];
    Raw() : it()
    {
    }
    ~Raw()
    {
    }
};

template <typename T> void fill_with_pointers(Raw<T> &raw)
{
    for (auto &word : raw.words)
        word = (unsigned long)&raw - 16 * (&word - raw.words + 1);
}

template <typename T> struct Undumped {
    using value_type = T;
    T *allocate(size_t count)
    {
        void *pages = mmap(nullptr, count * sizeof(T), PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        madvise(pages, count * sizeof(T), MADV_DONTDUMP);
        return static_cast<T *>(pages);
    }
    void deallocate(T *, size_t)
    {
    }
};

// Overwrites each link from the node of `value` to the node of `old_target`.
NOINLINE void relink(const int &value, const int &old_target, const int &new_target, int words)
{
    auto *link = (unsigned long *)((unsigned long)&value & ~(sizeof(long) - 1));
    while (link--, words--) {
        unsigned long offset = (unsigned long)&old_target - *link;
        if (offset <= 4 * sizeof(long))
            *link = (unsigned long)&new_target - offset;
    }
}

NOINLINE int damaged()
{
    Raw<std::vector<int>> vector;
    Raw<std::string> string;
    Raw<std::map<int, int>> map;
    Raw<std::unordered_set<int>> hash, ring, stale;
    Raw<std::list<int>> list, loop;
    Raw<std::forward_list<int>> forward;
    Raw<std::deque<int>> deque;
    Raw<std::set<int>> knot;
    std::vector<int, Undumped<int>> secret(4);
    shop::Item *hidden = Undumped<shop::Item>().allocate(1);
    fill_with_pointers(vector), fill_with_pointers(string), fill_with_pointers(map);
    fill_with_pointers(hash), fill_with_pointers(list), fill_with_pointers(deque);
    if (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__) // leading zeros would be libc++'s empty string
        string.words[0] |= ~(~0ul >> 1);
    for (int i = 0; i < 100; i++)
        ring.it.insert(i), loop.it.push_back(i), knot.it.insert(i), stale.it.insert(i);
    for (auto &word : stale.words)
        word = word == 100 ? (unsigned long)&stale : word;
    auto nth = [](auto &raw, int index) -> const int & {
        return *std::next(raw.it.begin(), index);
    };
    forward.it = {0, 1, 2, 3};
    relink(nth(forward, 2), nth(forward, 3), nth(forward, 1), 1);
    relink(nth(ring, 49), nth(ring, 50), nth(ring, 40), 2);
    relink(nth(loop, 9), nth(loop, 10), nth(loop, 2), 2);
    relink(nth(knot, 5), nth(knot, 6), nth(knot, 3), 4);
    keep(vector, string, map, hash, stale, list, deque, ring, loop, knot, secret, hidden, forward);
    return classes() + 1;
}

NOINLINE int containers()
{
    std::string empty, brief = "bob", lengthy = "far beyond the inline buffer of any library";
    std::string with_nul("a\0b", 3), *string_pointer = &brief;
    std::wstring wide = L"gr\u00fc\u00df";
    std::string_view view = std::string_view(lengthy).substr(4, 6);
    std::vector<int> numbers{1, 2, 3}, none, many(100000, 7), *vector_pointer = &numbers;
    std::vector<bool> bits(70);
    std::vector<std::string> words{"one", "two"};
    std::vector<std::vector<int>> rows{{1}, {2, 3}};
    std::array<short, 3> array{4, 5, 6};
    std::map<std::string, int> stock{{"kiwi", 7}, {"plum", 8}, {"fig", 9}};
    std::map<int, std::map<char, long double>> nested{{1, {{'a', 0.5}}}};
    std::multimap<int, int> multimap{{1, 10}, {1, 11}};
    std::set<int> set{5, 3, 9, 1, 7};
    std::multiset<char> multiset{'x', 'x'};
    std::unordered_map<std::string, double> prices{{"tea", 2.5}};
    std::unordered_set<int> hashed{1, 2, 3}, no_hashed;
    std::list<int> list{8, 9};
    std::forward_list<short> forward{4, 5, 6}, no_forward, endless(5000, 1);
    std::deque<long> deque;
    std::optional<int> some = 42, nothing;
    std::optional<std::string> some_text = "maybe";
    std::unique_ptr<shop::Item> unique(new shop::Item{1, "pear"}), no_unique;
    std::shared_ptr<int> shared = std::make_shared<int>(99);
    std::pair<int, std::string> pair{1, "first"};
    std::tuple<int, double, std::string> tuple{1, 2.5, "three"};
    std::variant<int, std::string, double> variant = "second";
    std::atomic<int> counter{17};
    std::atomic<bool> ready{true};
    bits[1] = bits[69] = true;
    for (long i = 0; i < 150; i++)
        i < 70 ? deque.push_front(69 - i) : deque.push_back(i);
#if __cplusplus >= 202002L
    std::span<int> span(numbers.data() + 1, 2);
    std::span<short, 3> fixed_span(array);
    keep(span, fixed_span);
#endif
    keep(empty, brief, lengthy, with_nul, string_pointer, wide, view, numbers, none, many, bits);
    keep(vector_pointer, words, rows, array, stock, nested, multimap, set, multiset, prices);
    keep(hashed, no_hashed, list, deque, some, nothing, some_text, unique, no_unique, shared, pair);
    keep(tuple, variant, counter, ready, forward, no_forward, endless);
    return damaged() + 1;
}

int main()
{
    return containers() + 1;
}
