/* A stack whose whole report is several megabytes long. */
static int descend(int depth)
{
    return depth ? descend(depth - 1) + 1 : *(volatile int *)8;
}

#ifndef DEPTH
#define DEPTH 20000
#endif

int main(void)
{
    return descend(DEPTH);
}
