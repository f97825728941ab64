// Stack variables of many types. It needs no headers, so that it builds for any target.
void use(const void *);

struct Cart {
    long items[3];
    int checkout(int count);
    void empty();
};

static inline __attribute__((always_inline)) void inlined(int seed)
{
    short grid[3][5] = {{(short)seed}};
    use(grid);
}

int Cart::checkout(int count)
{
    char name[33];
    Cart copy = *this;
    int Cart::*member = nullptr;
    void (Cart::*method)() = &Cart::empty;
    const Cart &reference = copy;
    use(name), use(&reference), use(&member), use(&method);
    for (int i = 0; i < count; i++) {
        volatile long double inner = i;
        use((const void *)&inner);
        inlined(i);
    }
    return count;
}

void Cart::empty()
{
}
