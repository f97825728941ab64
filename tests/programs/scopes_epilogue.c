/* Faults on a return instruction, when the frame has already been taken down. */
#include <stdint.h>

__attribute__((noinline)) static void overwrite(volatile uintptr_t *words, uintptr_t wanted)
{
    while (*words != wanted)
        words++;
    *words = UINTPTR_MAX / 3; /* no valid address */
}

__attribute__((noinline)) int smashed(void)
{
    volatile uintptr_t local = 5;
    overwrite(&local, (uintptr_t)__builtin_return_address(0));
    return (int)local;
}

int main(void)
{
    return smashed() + 1;
}
