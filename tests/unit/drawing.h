/* An x86_64 process drawn in words, for testing the unwinder without a core or a compiler.
 *
 * A function is its name and what it does, in order. It has no CFI.
 *
 *     +N        takes N words of stack           >NAME   calls a function
 *     link      pushes and sets a frame pointer  >*      calls through a register
 *     alloca    takes any amount of stack        =NAME   leaves by a tail call
 *
 * So nothing tells the frame of a function with `alloca` and no `link`. A name that starts with
 * `lib_` is in a library whose file is missing, with `jit_` in generated code, and with `anon_` in
 * the program but without a symbol. `_start >main` is always there.
 *
 * The stack is drawn from its newest word to its oldest, which is followed by `_start>main`.
 *
 *     CALLER>CALLEE   the return address of that call      &NAME   a pointer to the function
 *     @N              the address of the word N further on NUMBER  itself
 */
#pragma once

#include "unwind/stack.h"

/* Starts afresh. Functions are separated by commas. */
void draw_program(const char *functions);
/* Adds words to the old end of the stack. */
void draw_stack(const char *words);
/* Unwinds from just after a call, as `CALLER>CALLEE`, with rsp at the word `sp` and rbp at the word
 * `fp`, or 0 if that is negative. Returns the frames, as "parse serve:scan main:prologue", and then
 * the stop reason unless it is `outermost`. A second call walks another thread of the same core. */
const char *drawn_frames(const char *pc, int sp, int fp);
/* The reasons that the latest walk gave for a candidate, which is written like a stack word. */
const char *drawn_reason(const char *word);
/* How often the latest walk read memory. */
size_t drawn_reads(void);
