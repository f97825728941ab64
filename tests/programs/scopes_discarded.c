/* With --gc-sections the first function is left at address 0, and is long enough to cover main. */
int *volatile nowhere;

#define TIMES_8(statement)                                                                         \
    statement statement statement statement statement statement statement statement

void discarded(int unused)
{
    TIMES_8(TIMES_8(TIMES_8(TIMES_8(*nowhere = unused;))))
}

int main(void)
{
    *nowhere = 1; /* line: main */
    return 0;
}
