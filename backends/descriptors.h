/* The descriptors, and what their implementations share. */
#pragma once

#include "backends/backends.h"
#include "base/array.h"
#include "base/cursor.h"

#include <elf.h>

#define DECLARE_TARGET(name)                                                                       \
    extern const struct arch name##_arch;                                                          \
    extern const struct instruction_set name##_instructions;
TARGETS(DECLARE_TARGET)

/* Rows of a table of registers. */
#define GENERAL_REGISTER(number, name, slot) [number] = {name, slot, false, REGISTER_OWN}
#define FLOAT_REGISTER(number, name, slot) [number] = {name, slot, true, REGISTER_OWN}
#define EACH_OF_32(row)                                                                            \
    row(0), row(1), row(2), row(3), row(4), row(5), row(6), row(7), row(8), row(9), row(10),       \
        row(11), row(12), row(13), row(14), row(15), row(16), row(17), row(18), row(19), row(20),  \
        row(21), row(22), row(23), row(24), row(25), row(26), row(27), row(28), row(29), row(30),  \
        row(31)

/* Where NT_PRSTATUS has its registers. */
enum { PRSTATUS_REGISTERS_32 = 72, PRSTATUS_REGISTERS_64 = 112 };

/* The `size` bytes at `offset` in a thread's note of this type, or NULL. */
const uint8_t *note_bytes(const struct thread_notes *notes, uint32_t type, size_t offset,
                          size_t size);
bool note_read(const struct thread_notes *notes, uint32_t type, size_t offset, void *out,
               size_t size);

/* Empties `out`, and makes it the whole context that `origin` names. */
void context_start(struct registers *out, const struct register_origin *origin);

/* Whether a thread waits in the system call that this instruction makes, and `first_argument` is
 * still that. The kernel may have prepared the call for a restart, with the pc back on it.
 * Otherwise the pc is past it, and the argument is lost if its register now has what looks like a
 * result. */
bool waits_at_instruction(const struct memory *memory, uint64_t pc, uint32_t instruction,
                          size_t size, uint64_t first_argument);

/* For `recognise_signal_frame`: makes `origin` name the frame, and returns true. */
bool signal_frame_found(struct register_origin *origin, uint64_t address, unsigned layout);

/* Some frames have room for a siginfo that the kernel fills only for SA_SIGINFO handlers. Returns
 * `address` if it looks filled, and otherwise 0. */
uint64_t siginfo_if_written(const struct memory *memory, uint64_t address);

/* The link of a chain whose records hold the caller's frame pointer, then the return address. */
bool frame_record_read(const struct memory *memory, uint64_t record, struct chain_link *out);
bool frame_record_around(const struct memory *memory, uint64_t slot, struct chain_link *out);
