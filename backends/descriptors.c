#include "backends/descriptors.h"

const uint8_t *note_bytes(const struct thread_notes *notes, uint32_t type, size_t offset,
                          size_t size)
{
    const struct note *note = thread_notes_find(notes, type);
    return note && offset + size <= note->size ? note->bytes + offset : NULL;
}

bool note_read(const struct thread_notes *notes, uint32_t type, size_t offset, void *out,
               size_t size)
{
    const uint8_t *bytes = note_bytes(notes, type, offset, size);
    if (bytes)
        memcpy(out, bytes, size);
    return bytes != NULL;
}

void context_start(struct registers *out, const struct register_origin *origin)
{
    out->known = 0;
    out->origin = *origin;
    out->origin.whole_context = true;
}

bool waits_at_instruction(const struct memory *memory, uint64_t pc, uint32_t instruction,
                          size_t size, uint64_t first_argument)
{
    enum { LAST_ERRNO = 4095 };
    uint64_t found;
    bool has_result =
        (uint64_t)sign_extend(first_argument, 8 * memory->word_size) + LAST_ERRNO <= 2 * LAST_ERRNO;
    return (memory_read_unsigned(memory, pc, size, &found) && found == instruction) ||
           (!has_result && memory_read_unsigned(memory, pc - size, size, &found) &&
            found == instruction);
}

bool signal_frame_found(struct register_origin *origin, uint64_t address, unsigned layout)
{
    origin->signal_frame = address;
    origin->signal_layout = layout;
    origin->whole_context = true;
    return true;
}

uint64_t siginfo_if_written(const struct memory *memory, uint64_t address)
{
    enum { LAST_SIGNAL = 64, LAST_CODE = 0x80, FIRST_CODE = -60 };
    uint8_t head[12]; /* si_signo, si_errno, si_code */
    if (!memory_read(memory, address, head, sizeof head))
        return 0;
    uint64_t number = bytes_load(head, 4, memory->big_endian);
    uint64_t error = bytes_load(head + 4, 4, memory->big_endian);
    int64_t code = sign_extend(bytes_load(head + 8, 4, memory->big_endian), 32);
    bool plausible = number >= 1 && number <= LAST_SIGNAL && error <= UINT16_MAX &&
                     code >= FIRST_CODE && code <= LAST_CODE;
    /* The kernel's own siginfo has up to 48 bytes, and it clears the rest of the 128. */
    static const uint8_t ZEROS[80];
    uint8_t tail[sizeof ZEROS];
    return plausible && memory_read(memory, address + 48, tail, sizeof tail) &&
                   memcmp(tail, ZEROS, sizeof tail) == 0
               ? address
               : 0;
}

bool frame_record_read(const struct memory *memory, uint64_t record, struct chain_link *out)
{
    size_t word = memory->word_size;
    *out = (struct chain_link){.return_slot = record + word, .caller_sp = record + 2 * word};
    return record % word == 0 && memory_read_word(memory, record, &out->next) &&
           memory_read_word(memory, out->return_slot, &out->return_address);
}

bool frame_record_around(const struct memory *memory, uint64_t slot, struct chain_link *out)
{
    *out = (struct chain_link){.return_slot = slot, .caller_sp = slot + memory->word_size};
    if (!memory_read_word(memory, slot - memory->word_size, &out->next))
        out->next = 0;
    return memory_read_word(memory, slot, &out->return_address);
}
