/* A struct that another calling convention passes by address, after its four registers. */
struct triple {
    long first, second, third;
};

int *volatile nowhere;

__attribute__((ms_abi, noinline)) long foreign(int a, int b, int c, int d, struct triple triple)
{
    *nowhere = 1;
    return a + b + c + d + triple.first + triple.second + triple.third;
}

int main(int count, char **arguments)
{
    (void)arguments;
    return foreign(count, count, count, count, (struct triple){11, 22, 33}) > 0;
}
