/* For lli to compile while it runs. */
struct card {
    long id;
    int limit;
};

struct card *volatile no_card;

__attribute__((noinline)) int charge(struct card *card, int cents)
{
    return card->limit - cents;
}

__attribute__((noinline)) int checkout(int cents)
{
    volatile int twice = cents * 2;
    return charge(no_card, twice) + 1;
}

int main(void)
{
    return checkout(21) + 1;
}
