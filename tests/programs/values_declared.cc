// Holds objects whose types are complete only in the library that -DLIBRARY builds.
#include <map>

namespace shop
{
struct Price {
    char currency;
    double amount;
};

struct Stock {
    std::map<short, Price> prices;
    void check() const
    {
    }
};

struct Till {
    Till();
    virtual ~Till();
    const Stock &stock();
    void ring(int amount);
    int total;
};

#ifdef LIBRARY
Till::Till() : total(250)
{
}

Till::~Till() = default;

void Till::ring(int amount)
{
    *(volatile int *)8 = amount;
}

const Stock &Till::stock()
{
    static Stock stock{{{7, {'$', 2.5}}}};
    return stock;
}
#endif
} // namespace shop

#ifndef LIBRARY
int main()
{
    shop::Till till;
    const shop::Stock &stock = till.stock();
    stock.check();
    till.ring(5);
}
#endif
