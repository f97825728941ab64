/* What the programs for the unwinder's tests share. */
#pragma once

#ifdef __clang__
#define OPAQUE __attribute__((noinline))
#else
#define OPAQUE __attribute__((noipa))
#endif

static int *volatile nowhere;

static OPAQUE int fault(int n)
{
    *nowhere = n;
    return n;
}

/* Leaves a chain of dead return addresses below the caller, some of them after indirect calls. */
static OPAQUE int dead_leaf(int n)
{
    return n + 1;
}

static int (*volatile dead_pointer)(int) = dead_leaf;

static OPAQUE int dead_inner(int n)
{
    return dead_leaf(n) + dead_pointer(n) + 1;
}

static OPAQUE int dead_outer(int n)
{
    volatile char pad[64];
    pad[0] = 1;
    return dead_inner(n) + pad[0];
}
