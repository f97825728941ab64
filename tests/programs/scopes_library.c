/* The far end of a chain of tail calls that crosses the PLT. */
static int *volatile nowhere;
static volatile int sink;

__attribute__((noinline)) int library_fault(int value)
{
    *nowhere = value;
    return sink;
}

int library_relay(int value)
{
    sink = 1;
    return library_fault(value + 1);
}
