/* Crashes below two layers of generated code, whose frames hold dead return addresses. */
#include "unwind_common.h"

#include <string.h>
#include <sys/mman.h>

/* Makes a frame of 512 bytes, and calls its argument. */
static const unsigned char CODE[] = {
#if defined __x86_64__
    0x48, 0x81, 0xec, 0x08, 0x02, 0x00, 0x00, /* sub $0x208, %rsp */
    0xff, 0xd7,                               /* call *%rdi */
    0x0f, 0x0b,                               /* ud2 */
#elif defined __aarch64__
    0xfe, 0x0f, 0x1f, 0xf8, /* str x30, [sp, #-16]! */
    0xff, 0x03, 0x08, 0xd1, /* sub sp, sp, #512 */
    0x00, 0x00, 0x3f, 0xd6, /* blr x0 */
    0x00, 0x00, 0x20, 0xd4, /* brk #0 */
#else
    0xeb, 0xef, 0xf0, 0x70, 0x00, 0x24, /* stmg %r14, %r15, 112(%r15) */
    0xa7, 0xfb, 0xfe, 0x00,             /* aghi %r15, -512 */
    0x0d, 0xe2,                         /* basr %r14, %r2 */
    0x00, 0x00,
#endif
};

static int (*generated)(int (*)(int));

static OPAQUE int enter(int (*callback)(int))
{
    int n = dead_outer(1);
    return generated(callback) + n;
}

static OPAQUE int interpret(int n)
{
    return enter(fault) + n;
}

static OPAQUE int run_script(void)
{
    volatile int kept = 42;
    return enter(interpret) + kept;
}

int main(void)
{
    char *page = mmap(0, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANON, -1, 0);
    memcpy(page, CODE, sizeof CODE);
    __builtin___clear_cache(page, page + sizeof CODE);
    generated = (int (*)(int (*)(int)))page;
    return run_script() + 1;
}
