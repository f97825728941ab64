/* Hand-written x86_64 functions, each of which calls the next: with unusual CFI, and with none. */
#include "unwind_common.h"

int with_rare_rules(void);

OPAQUE int innermost(void)
{
    return fault(dead_outer(1)) + 1;
}

__asm__(".text\n"
        /* No type and no size. */
        "bare_label:\n"
        "  push %rbx; sub $0x40, %rsp; xor %ebx, %ebx\n"
        "  call innermost\n"
        "  add $0x40, %rsp; pop %rbx; ret\n"

        /* Its CFI leaves out the push. */
        ".type careless, @function; careless:\n"
        "  .cfi_startproc; push $7; call bare_label; pop %rax; ret; .cfi_endproc\n"
        ".size careless, . - careless\n"

        /* The stack pointer is beyond analysis, and the frame pointer is not. */
        ".type realigned, @function; realigned:\n"
        "  push %rbp; mov %rsp, %rbp; push %r12; and $-64, %rsp; xor %r12d, %r12d\n"
        "  call careless\n"
        "  mov -8(%rbp), %r12; leave; ret\n"
        ".size realigned, . - realigned\n"

        /* The call is in a part that was moved away. */
        ".type split, @function; split:\n"
        "  push %r13; sub $0x20, %rsp; xor %r13d, %r13d; jz split.cold\n"
        "1: add $0x20, %rsp; pop %r13; ret\n"
        ".size split, . - split\n"
        ".type split.cold, @function; split.cold:\n"
        "  call realigned; jmp 1b\n"
        ".size split.cold, . - split.cold\n"

        /* The return address is in a register, the CFA is rsp + 16 by an expression, rbx is saved
         * at an expression's address, and r12 is its present value less one. */
        ".globl with_rare_rules; .type with_rare_rules, @function; with_rare_rules:\n"
        "  .cfi_startproc\n"
        "  mov (%rsp), %r13; movq $0, (%rsp); push %rbx; xor %ebx, %ebx; inc %r12\n"
        "  .cfi_register %rip, %r13\n"
        "  .cfi_undefined %r13\n"
        "  .cfi_escape 0x0f, 2, 0x77, 16\n"
        "  .cfi_escape 0x10, 3, 2, 0x77, 0\n"
        "  .cfi_escape 0x16, 12, 2, 0x7c, 0x7f\n"
        "  .cfi_remember_state\n"
        "  .cfi_def_cfa %rsp, 800\n"
        "  nop\n"
        "  .cfi_restore_state\n"
        "  call split; ud2\n"
        "  .cfi_endproc\n"
        ".size with_rare_rules, . - with_rare_rules\n");

static OPAQUE int holder(int n)
{
    register int in_rbx __asm__("rbx") = n + 1;
    register int in_r12 __asm__("r12") = n + 2;
    register int in_r13 __asm__("r13") = n + 3;
    __asm__ volatile("" : "+r"(in_rbx), "+r"(in_r12), "+r"(in_r13));
    n = with_rare_rules();
    __asm__ volatile("" : "+r"(in_rbx), "+r"(in_r12), "+r"(in_r13));
    return n + in_rbx + in_r12 + in_r13;
}

int main(void)
{
    return holder(40) + 1;
}
