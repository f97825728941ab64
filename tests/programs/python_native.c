/* A library for python_bugs.py, with more frames of its own than a signature takes. */
void _Py_FatalErrorFunc(const char *function, const char *message);

#define STEP(name, next)                                                                           \
    __attribute__((noinline)) int name(int *where)                                                 \
    {                                                                                              \
        return (next) + 1;                                                                         \
    }
STEP(store, *where = 1)
STEP(encode, store(where))
STEP(buffer, encode(where))
STEP(prepare, buffer(where))
STEP(save, prepare(where))

int check_books(void)
{
    _Py_FatalErrorFunc(__func__, "debits and credits differ");
    return 1;
}
