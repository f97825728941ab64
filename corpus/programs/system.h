/* Start-up and signals for the crash programs, with or without libc.
 *
 * -DBARE        no libc; its headers give only types and numbers
 * -DSIGINFO     handlers are installed with SA_SIGINFO, which on s390 selects another frame layout
 * -DRESTORER=x  handlers return through our own trampoline, which has no CFI and lies IN_TEXT,
 *               ON_STACK as under old s390 kernels, or in memory that is UNMAPPED before the crash
 * -DNO_VDSO     the vDSO, and arm's sigpage, are unmapped before the crash
 */
#pragma once

#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/time.h>

#define IN_TEXT 1
#define ON_STACK 2
#define UNMAPPED 3

/* A core holds the kernel's vDSO, whose code has no place among the committed files. */
#ifdef BARE
#define NO_VDSO
#define RESTORER IN_TEXT
#endif

#ifdef SIGINFO
#define HANDLER_FLAGS SA_SIGINFO
#else
#define HANDLER_FLAGS 0
#endif

#if defined __x86_64__
#define START ".cfi_undefined rip\n xor %ebp, %ebp\n call main\n hlt"
#define TRAMPOLINE "mov $15, %rax\n syscall"
#define ILLEGAL_INSTRUCTION ".byte 0x06" /* not ud2, which compilers use as their trap */
#elif defined __aarch64__
#define START ".cfi_undefined x30\n mov x29, #0\n bl main\n brk #0"
#define TRAMPOLINE "mov x8, #139\n svc #0"
#define ILLEGAL_INSTRUCTION "udf #0"
#elif defined __i386__
#define START ".cfi_undefined eip\n xor %ebp, %ebp\n call main\n hlt"
#define ILLEGAL_INSTRUCTION ".byte 0x0f, 0x04"
#ifdef SIGINFO
#define TRAMPOLINE "mov $173, %eax\n int $0x80"
#else
#define TRAMPOLINE "pop %eax\n mov $119, %eax\n int $0x80"
#endif
#elif defined __arm__
#define START ".cfi_undefined lr\n bl main\n udf #0"
#define ILLEGAL_INSTRUCTION "udf #7"
#ifdef SIGINFO
#define TRAMPOLINE "mov r7, #173\n svc #0"
#else
#define TRAMPOLINE "mov r7, #119\n svc #0"
#endif
#elif defined __powerpc64__
#define START                                                                                      \
    ".cfi_undefined lr\n lis 2, .TOC.@ha\n addi 2, 2, .TOC.@l\n li 0, 0\n stdu 0, -32(1)\n bl "    \
    "main\n nop\n trap"
#define TRAMPOLINE "" /* the kernel takes no restorer */
#define ILLEGAL_INSTRUCTION ".long 0"
#elif defined __riscv
#define START                                                                                      \
    ".cfi_undefined ra\n .option push\n .option norelax\n lla gp, __global_pointer$\n .option "    \
    "pop\n call main\n ebreak"
#define TRAMPOLINE "" /* likewise */
#define ILLEGAL_INSTRUCTION ".word 0xffffffff"
#else
#ifdef __s390x__
#define RESERVE_SAVE_AREA "aghi %r15, -160"
#else
#define RESERVE_SAVE_AREA "ahi %r15, -96"
#endif
#define START                                                                                      \
    ".cfi_undefined %r14\n" RESERVE_SAVE_AREA                                                      \
    "\n xc 0(8,%r15), 0(%r15)\n brasl %r14, main\n .word 0"
#define ILLEGAL_INSTRUCTION ".word 0"
#ifdef SIGINFO
#define TRAMPOLINE "svc 173"
#else
#define TRAMPOLINE "svc 119"
#endif
#endif

#ifdef BARE
__asm__(".text\n .globl _start\n .type _start, %function\n _start:\n .cfi_startproc\n" START
        "\n .cfi_endproc\n .size _start, . - _start");
#ifdef __arm__ /* unwind tables name these, though only exceptions would run them */
__asm__(".globl __aeabi_unwind_cpp_pr0, __aeabi_unwind_cpp_pr1\n"
        "__aeabi_unwind_cpp_pr0 = 0\n __aeabi_unwind_cpp_pr1 = 0");
#endif
#endif

#ifdef __thumb__
__attribute__((target("arm"))) /* Thumb code may need r7 for its frame pointer */
#endif
static __attribute__((noipa, unused)) long
system_call(long number, long a, long b, long c, long d)
{
#if defined __x86_64__
    register long fourth __asm__("r10") = d;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(fourth)
                     : "rcx", "r11", "memory");
    return number;
#elif defined __aarch64__
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b;
    register long x2 __asm__("x2") = c, x3 __asm__("x3") = d;
    __asm__ volatile("svc #0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3) : "memory");
    return x0;
#elif defined __i386__
    __asm__ volatile("int $0x80" : "+a"(number) : "b"(a), "c"(b), "d"(c), "S"(d) : "memory");
    return number;
#elif defined __arm__
    register long r0 __asm__("r0") = a, r1 __asm__("r1") = b, r2 __asm__("r2") = c;
    register long r3 __asm__("r3") = d, r7 __asm__("r7") = number;
    __asm__ volatile("svc #0" : "+r"(r0) : "r"(r7), "r"(r1), "r"(r2), "r"(r3) : "memory");
    return r0;
#elif defined __powerpc64__
    register long r0 __asm__("r0") = number, r3 __asm__("r3") = a, r4 __asm__("r4") = b;
    register long r5 __asm__("r5") = c, r6 __asm__("r6") = d;
    __asm__ volatile("sc"
                     : "+r"(r0), "+r"(r3), "+r"(r4), "+r"(r5), "+r"(r6)
                     :
                     : "r7", "r8", "r9", "r10", "r11", "r12", "cr0", "ctr", "xer", "memory");
    return r3;
#elif defined __riscv
    register long a7 __asm__("a7") = number, a0 __asm__("a0") = a, a1 __asm__("a1") = b;
    register long a2 __asm__("a2") = c, a3 __asm__("a3") = d;
    __asm__ volatile("ecall" : "+r"(a0) : "r"(a7), "r"(a1), "r"(a2), "r"(a3) : "memory");
    return a0;
#else
    register long r1 __asm__("r1") = number, r2 __asm__("r2") = a, r3 __asm__("r3") = b;
    register long r4 __asm__("r4") = c, r5 __asm__("r5") = d;
    __asm__ volatile("svc 0" : "+r"(r2) : "r"(r1), "r"(r3), "r"(r4), "r"(r5) : "memory");
    return r2;
#endif
}

/* A program that cannot set its scene exits, and so leaves no core. */
static inline void insist(bool done)
{
    if (!done)
        system_call(SYS_exit_group, 1, 0, 0, 0);
}

static inline void send_signal(int number)
{
#ifdef BARE
    system_call(SYS_kill, system_call(SYS_getpid, 0, 0, 0, 0), number, 0, 0);
#else
    raise(number);
#endif
}

enum { PAGE = 4096, TRAMPOLINE_SIZE = 16, FLAG_RESTORER = 0x04000000 };
static char doomed_page[PAGE] __attribute__((aligned(PAGE), unused));

#ifdef __thumb__
#define THUMB_BIT 1
#else
#define THUMB_BIT 0
#endif

#ifdef RESTORER
/* The padding keeps the byte before the trampoline out of every function's CFI. */
__asm__(
    ".pushsection .text.trampoline, \"ax\"\n .balign 16\n .fill 16, 1, 0\n trampoline:\n" TRAMPOLINE
    "\n .balign 16\n .popsection");
extern char trampoline[] __attribute__((visibility("hidden")));

/* Inlined, so that a trampoline on the stack lives as long as the caller. */
static inline __attribute__((always_inline)) void handle(int number, void *handler, int flags)
{
    struct {
        void *handler;
        unsigned long flags;
        void *restorer; /* on riscv64, the mask */
        char mask[8];
    } action = {handler, flags | FLAG_RESTORER, *TRAMPOLINE ? trampoline + THUMB_BIT : NULL, {0}};
    if (RESTORER != IN_TEXT) {
        action.restorer = RESTORER == ON_STACK ? __builtin_alloca(TRAMPOLINE_SIZE) : doomed_page;
        __builtin_memcpy(action.restorer, trampoline, TRAMPOLINE_SIZE);
        action.restorer += THUMB_BIT;
    }
    insist(system_call(SYS_rt_sigaction, number, (long)&action, 0, sizeof action.mask) == 0);
}
#else
static inline void handle(int number, void *handler, int flags)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags};
    insist(sigaction(number, &action, NULL) == 0);
}
#endif

static inline void use_alternate_stack(void *start, size_t size)
{
    stack_t stack = {.ss_sp = start, .ss_size = size};
    insist(system_call(SYS_sigaltstack, (long)&stack, 0, 0, 0) == 0);
}

static inline const char *parse_hex(const char *text, unsigned long *number)
{
    for (*number = 0; *text >= '0'; text++)
        *number = *number * 16 + (*text >= 'a' ? *text - 'a' + 10 : *text - '0');
    return text + 1;
}

static __attribute__((noipa, unused)) void unmap_vdso(void)
{
    static char maps[PAGE];
    long fd = system_call(SYS_openat, AT_FDCWD, (long)"/proc/self/maps", O_RDONLY, 0);
    long size = system_call(SYS_read, fd, (long)maps, sizeof maps, 0);
    const char *line = maps;
    bool found = false;
    for (const char *at = maps; at + 3 < maps + size; at++) {
        if (*at == '\n')
            line = at + 1;
        if (at[0] == '[' && ((at[1] == 'v' && at[2] == 'd') || (at[1] == 's' && at[2] == 'i'))) {
            unsigned long start, end;
            parse_hex(parse_hex(line, &start), &end);
            insist(system_call(SYS_munmap, start, end - start, 0, 0) == 0);
            found = true;
        }
    }
    insist(found);
}

/* Takes away whatever must not be in the core. */
static inline void before_crash(void)
{
#ifdef NO_VDSO
    unmap_vdso();
#endif
#if RESTORER == UNMAPPED
    insist(system_call(SYS_munmap, (long)doomed_page, PAGE, 0, 0) == 0);
#endif
}
