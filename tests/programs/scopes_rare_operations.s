# x86_64 code with DWARF operations that gcc emits only for Ada and Fortran, or that no small
# program is sure to get.
    .text
    .globl main
    .type main, @function
main:
    .cfi_startproc
    push $17
    .cfi_adjust_cfa_offset 8
    mov %rsp, %rdi
    call overwrites
.Lreturn:
    ud2
    .cfi_endproc
    .size main, . - main

    .type overwrites, @function
overwrites:
    .cfi_startproc
    movl $99, (%rdi)
    movl $0, 8
    ret
    .cfi_endproc
    .size overwrites, . - overwrites
.Lend:

    .set CALL2, 0x98; .set CALL4, 0x99; .set CALL_REF, 0x9a; .set VARIABLE_VALUE, 0xfd
    .set LIT, 0x30; .set MUL, 0x1e; .set STACK_VALUE, 0x9f; .set ENTRY_VALUE, 0xf3
    .set REG_RDI, 0x55; .set BREG_RDI, 0x75; .set DEREF_SIZE, 0x94
    .set CONVERT, 0xf7; .set PARAMETER_REF, 0xfa; .set CONST2U, 0x0a

    .macro abbreviation code, tag, children, attributes:vararg
    .uleb128 \code, \tag, \children, \attributes, 0, 0
    .endm

    .section .debug_abbrev
.Labbreviations:
    abbreviation 1, 0x11, 1, 0x13, 0x0b, 0x11, 0x01, 0x12, 0x01 # unit: language, code
    abbreviation 2, 0x24, 0, 0x03, 0x08, 0x0b, 0x0b, 0x3e, 0x0b # type: name, size, encoding
    abbreviation 3, 0x36, 0, 0x02, 0x18                         # procedure: location
    abbreviation 4, 0x2e, 1, 0x03, 0x08, 0x11, 0x01, 0x12, 0x01, 0x2117, 0x19 # function
    abbreviation 5, 0x34, 0, 0x03, 0x08, 0x49, 0x13, 0x02, 0x18 # variable: name, type, location
    abbreviation 6, 0x4109, 1, 0x11, 0x01, 0x31, 0x13           # call site: return pc, callee
    abbreviation 7, 0x410a, 0, 0x02, 0x18, 0x2112, 0x18         # its parameter: location, data
    abbreviation 8, 0x05, 0, 0x03, 0x08, 0x49, 0x13             # removed parameter: name, type
    abbreviation 9, 0x410a, 0, 0x31, 0x13, 0x2111, 0x18         # at a call site: parameter, value
    .byte 0

    # The expression follows, and ends at the label 2.
    .macro variable name
    .byte 5
    .string "\name"
    .long .Lint - .Lunit
    .uleb128 2f - 1f
1:
    .endm

    .macro convert type
    .byte CONVERT
    .uleb128 \type - .Lunit
    .endm

    .section .debug_info
.Lunit:
    .long .Lunit_end - .Lunit - 4
    .short 4
    .long .Labbreviations
    .byte 8
    .byte 1, 12; .quad main, .Lend
.Lint:
    .byte 2; .string "int"; .byte 4, 5
.Lchar:
    .byte 2; .string "signed char"; .byte 1, 6
.Lsigned_bit:
    .byte 2; .string "DW_ATE_signed_1"; .byte 1, 5
.Lunsigned_bit:
    .byte 2; .string "DW_ATE_unsigned_1"; .byte 1, 7
.Ldoubles:
    .byte 3, 2, LIT + 2, MUL
.Lrecurses:
    .byte 3, 5, CALL4; .long .Lrecurses - .Lunit

.Loverwrites:
    .byte 4; .string "overwrites"; .quad overwrites, .Lend
.Lremoved:
    .byte 8; .string "removed"; .long .Lchar - .Lunit
.Lanchor:
    variable anchor; .byte LIT + 21, STACK_VALUE; 2:
    variable call2; .byte LIT + 5, CALL2; .short .Ldoubles - .Lunit; .byte STACK_VALUE; 2:
    variable call4; .byte LIT + 6, CALL4; .long .Ldoubles - .Lunit; .byte STACK_VALUE; 2:
    variable call_ref; .byte LIT + 7, CALL_REF; .long .Ldoubles; .byte STACK_VALUE; 2:
    variable endless; .byte CALL4; .long .Lrecurses - .Lunit; .byte STACK_VALUE; 2:
    variable tripled; .byte VARIABLE_VALUE; .long .Lanchor; .byte LIT + 3, MUL, STACK_VALUE; 2:
    variable original; .byte ENTRY_VALUE, 4, BREG_RDI, 0, DEREF_SIZE, 4, STACK_VALUE; 2:
    variable widened; .byte PARAMETER_REF; .long .Lremoved - .Lunit; .byte STACK_VALUE; 2:
    variable mask; .byte LIT + 1; convert .Lsigned_bit; convert .Lint; .byte STACK_VALUE; 2:
    variable low_bit; .byte LIT + 7; convert .Lunsigned_bit; convert .Lint; .byte STACK_VALUE; 2:
    .byte 0

    .byte 4; .string "main"; .quad main, overwrites
    .byte 6; .quad .Lreturn; .long .Loverwrites - .Lunit
    .byte 7, 1, REG_RDI, 1, LIT + 17
    .byte 9; .long .Lremoved - .Lunit; .byte 3, CONST2U; .short 0x1fe
    .byte 0, 0, 0
.Lunit_end:

    .section .note.GNU-stack, "", @progbits
