#include "model/registers.h"

#include "base/cursor.h"
#include "base/text.h"

/* A register's name stands for this much of it: xmm0 is the low end of ymm0 and zmm0. */
enum { NAMED_VECTOR_SIZE = 16 };

/* `size` is at most 16. */
static void format_bytes(char *out, const uint8_t *bytes, size_t size, bool big_endian)
{
    size_t low_size = MIN(size, sizeof(uint64_t)), high_size = size - low_size;
    uint64_t low = bytes_load(bytes + (big_endian ? high_size : 0), low_size, big_endian);
    uint64_t high =
        high_size ? bytes_load(bytes + (big_endian ? 0 : low_size), high_size, big_endian) : 0;
    char *end =
        high ? text_put_hex_digits(text_put_hex(out, high), low, 16) : text_put_hex(out, low);
    *end = '\0';
}

static bool read_register(const struct register_walk *walk, unsigned number, char *out)
{
    const struct arch *arch = walk->report->core->arch;
    const struct saved_registers *saved = walk->stack->frames[0].at.registers;
    uint8_t bytes[REGISTER_MAX_SIZE];
    size_t size = arch->registers[number].floating && arch->read_wide_register
                      ? arch->read_wide_register(&saved->origin, walk->report->postmortem->memory,
                                                 number, bytes)
                      : 0;
    uint64_t value;
    if (size)
        format_bytes(out, bytes, MIN(size, NAMED_VECTOR_SIZE), arch->big_endian);
    else if (saved_registers_get(saved, arch->registers[number].slot, &value))
        *text_put_hex(out, value) = '\0';
    else
        return false;
    return true;
}

bool register_walk_next(struct register_walk *walk, struct named_register *out)
{
    const struct arch *arch = walk->report->core->arch;
    if (!walk->stack->count)
        return false;
    if (walk->next == 0) {
        walk->next++;
        out->name = arch->pc_name;
        out->floating = false;
        *text_put_hex(out->value, walk->stack->frames[0].at.pc) = '\0';
        return true;
    }
    while (walk->next <= arch->register_count) {
        unsigned number = walk->next++ - 1;
        out->name = arch->registers[number].name;
        out->floating = arch->registers[number].floating;
        /* Vector registers hold whatever string was copied last. */
        if (out->floating && walk->report->is_redacted)
            continue;
        if (out->name && arch->registers[number].part == REGISTER_OWN &&
            read_register(walk, number, out->value))
            return true;
    }
    return false;
}
