/* Types of which DWARF does not say enough. */
int *volatile nowhere;
volatile int three = 3;

int main(void)
{
#ifdef __clang__
    volatile _ExtInt(7) narrow = -three;
    return *nowhere + narrow;
#else
    int count = three;
    volatile struct {
        int head, middle[count], tail;
    } row, rows[2];
    row.head = rows[0].head = 1;
    row.tail = rows[1].head = 2;
    return *nowhere;
#endif
}
