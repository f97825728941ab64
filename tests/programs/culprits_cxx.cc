// Faults with a known culprit in C++. The argument names the function that has the bug.
#include <cstring>
#include <memory>
#include <string>
#include <vector>

#ifdef __clang__
#define APART __attribute__((noinline))
#else
#define APART __attribute__((noipa))
#endif

struct Cart {
    long id = 0;
    int items = 0;
    APART int count() const
    {
        return items;
    }
};

struct Shape {
    virtual ~Shape() = default;
    APART virtual int sides() const
    {
        return 0;
    }
};

struct Shop {
    long opened = 0;
    Cart *cart = nullptr;
    Cart spare;
    Shape *sign = nullptr;
    std::unique_ptr<Cart> owned;
    std::shared_ptr<Cart> shared;
    std::vector<Cart *> queue{&spare, nullptr};
    APART int own_member()
    {
        return cart->items;
    }
};

volatile int one = 1;

APART int method(Shop *shop)
{
    return shop->cart->count() + 1;
}

APART int embedded(Shop *shop)
{
    return shop->spare.count() + 1;
}

APART int reference(Shop &shop)
{
    return shop.cart->items;
}

APART int virtual_call(Shop *shop)
{
    return shop->sign->sides() + 1;
}

APART int unique(Shop *shop)
{
    return shop->owned->items;
}

APART int shared(Shop *shop)
{
    return shop->shared->items;
}

APART int vector(Shop *shop, size_t place)
{
    return shop->queue[place]->items;
}

int main(int count, char **words)
{
    Shop shop;
    std::string step = words[count - 1];
    if (step == "vtable") {
        shop.sign = new Shape;
        memset(static_cast<void *>(shop.sign), 0, sizeof(Shape) * one);
    }
    int result = step == "method"       ? method(&shop)
                 : step == "embedded"   ? embedded(reinterpret_cast<Shop *>(shop.sign))
                 : step == "reference"  ? reference(shop)
                 : step == "own_member" ? shop.own_member()
                 : step == "unique"     ? unique(&shop)
                 : step == "shared"     ? shared(&shop)
                 : step == "vector"     ? vector(&shop, one)
                                        : virtual_call(&shop);
    return result + 1;
}
