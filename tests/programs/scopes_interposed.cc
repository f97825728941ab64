// With -DLIBRARY, a library. Both it and the program have a copy of the static variables.
inline __attribute__((always_inline)) void count(volatile int *target)
{
    static int calls;
    static thread_local int own_calls;
    *target = ++calls + ++own_calls;
}

void enter(volatile int *target);

#ifdef LIBRARY
void enter(volatile int *target)
{
    count(target);
}
#else
int main()
{
    int total;
    count(&total);
    enter(nullptr);
}
#endif
