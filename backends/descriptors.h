/* The descriptors, and what their implementations share. */
#pragma once

#include "backends/backends.h"
#include "base/array.h"
#include "base/cursor.h"

#include <elf.h>

#define DECLARE_TARGET(name)                                                                       \
    extern const struct arch name##_arch;                                                          \
    extern const struct instruction_set name##_instructions;                                       \
    extern const struct code_reader name##_code_reader;
TARGETS(DECLARE_TARGET)

/* Where NT_PRSTATUS has its registers. */
enum { PRSTATUS_REGISTERS_32 = 72, PRSTATUS_REGISTERS_64 = 112 };

/* The `size` bytes at `offset` in a thread's note of this type, or NULL. */
const uint8_t *note_bytes(const struct thread_notes *notes, uint32_t type, size_t offset,
                          size_t size);
bool note_read(const struct thread_notes *notes, uint32_t type, size_t offset, void *out,
               size_t size);

/* Empties `out`, and makes it the whole context that `origin` names. */
void context_start(struct registers *out, const struct register_origin *origin);

/* For `recognise_signal_frame`: makes `origin` name the frame, and returns true. */
bool signal_frame_found(struct register_origin *origin, uint64_t address, unsigned layout);

/* Some frames have room for a siginfo that the kernel fills only for SA_SIGINFO handlers. Returns
 * `address` if it looks filled, and otherwise 0. */
uint64_t siginfo_if_written(const struct memory *memory, uint64_t address);

/* The link of a chain whose records hold the caller's frame pointer, then the return address. */
bool frame_record_read(const struct memory *memory, uint64_t record, struct chain_link *out);
bool frame_record_around(const struct memory *memory, uint64_t slot, struct chain_link *out);
