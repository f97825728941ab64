/* Globals whose names have scopes. */
namespace shop
{
struct Item {
    long price;
};
struct Cart : Item {
    int counts[3];
    static Cart spare;
    int total() const;
};
Cart Cart::spare;

int Cart::total() const
{
    return *(volatile int *)nullptr;
}
} // namespace shop

int main()
{
    int *volatile count = &shop::Cart::spare.counts[2];
    return *count + shop::Cart::spare.total();
}
