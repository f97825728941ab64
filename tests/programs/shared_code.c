/* Two functions of identical code, of which a linker may keep one. With an argument the call goes
 * through a pointer, which does not say which was meant. */
struct user {
    long id, age;
};
struct order {
    long id, cents;
};

struct order *volatile missing;
struct user guest, *volatile known = &guest;

__attribute__((noinline)) long age_of(struct user *user)
{
    return user->age; /* the age */
}

__attribute__((noinline)) long cents_of(struct order *order)
{
    return order->cents; /* the cents */
}

int main(int argc, char **argv)
{
    long (*volatile getter)(struct order *) = cents_of;
    if (argc == 1)
        return (int)(age_of(known) + cents_of(missing));
    if (argv[1][0] == 'a')
        return (int)(age_of((struct user *)missing) + 1);
    return (int)(getter(missing) + 2);
}
