// Functions whose names need their scopes, and a part that the compiler moves out as cold.
#include <cstdlib>

int *volatile nowhere;
volatile int sink;

#define SEPARATE __attribute__((noinline))

namespace shop
{
struct Cart {
    int items = 3;
    int checkout(int count);
};

namespace
{
SEPARATE __attribute__((cold)) int hidden(int value)
{
    *nowhere = value;
    return sink;
}
} // namespace

template <typename... Extras> SEPARATE int pack(int first, Extras... extras)
{
    if (sink == 0) {
        sink = hidden(first);
        std::abort();
    }
    return (first + ... + extras);
}

SEPARATE int Cart::checkout(int count)
{
    auto add = [this](int more) SEPARATE { return pack(items + more, sink + 5, sink + 6L) + 1; };
    return add(count) + 1;
}
} // namespace shop

int main(int argc, char **)
{
    shop::Cart cart;
    return cart.checkout(argc) + 1;
}
