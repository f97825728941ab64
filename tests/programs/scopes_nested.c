/* A GNU C nested function, whose DIE lies inside that of main while its code does not. */
int *volatile nowhere;

int main(void)
{
    int total = 40;
#ifndef __clang__
    void inner(int step)
    {
        total += step;
        *nowhere = total;
    }
    inner(2);
#endif
    return total;
}
