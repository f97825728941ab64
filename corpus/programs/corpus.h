/* What every crash program needs to keep its frames and variables from being optimised away. */
#pragma once

#include "system.h"

/* Compiled as if its callers were unknown. */
#define OPAQUE __attribute__((noipa, unused))
/* The value is still needed here, so it survives the calls before. */
#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")

static int *volatile nowhere __attribute__((unused));

/* A leaf without a frame, whose first instruction is the store. */
static OPAQUE void store(int *where, int value)
{
    *where = value;
}
