/* What an expression can read of the process: registers, memory and thread-local storage. */
#include "dwarf/evaluator.h"

#include "base/cursor.h"

static const struct register_origin *origin_of(const struct evaluation *evaluation)
{
    if (evaluation->registers)
        return &evaluation->registers->origin;
    const struct activation *activation = evaluation->activation;
    return activation && activation->registers ? &activation->registers->origin : NULL;
}

static bool read_slot(const struct evaluation *evaluation, uint64_t dwarf_number, uint64_t *value)
{
    int slot = arch_slot(evaluation->arch, dwarf_number);
    if (evaluation->registers)
        return registers_get(evaluation->registers, slot, value);
    if (!origin_of(evaluation) ||
        !saved_registers_get(evaluation->activation->registers, slot, value))
        return false;
    if (evaluation->arch->registers[dwarf_number].part == REGISTER_HIGH_HALF)
        *value >>= 32;
    return true;
}

static bool is_floating(const struct arch *arch, uint64_t dwarf_number)
{
    return dwarf_number < arch->register_count && arch->registers[dwarf_number].floating;
}

static enum value_status narrow_float(const struct arch *arch, uint64_t dwarf_number,
                                      uint8_t bytes[REGISTER_MAX_SIZE], size_t size)
{
    return !arch->narrow_float || arch->narrow_float(dwarf_number, bytes, size) ? VALUE_OK
                                                                                : VALUE_UNSUPPORTED;
}

/* A narrow value lies at the start of a floating-point register as it is stored, in either byte
 * order, but at the low end of a general one. */
enum value_status evaluation_read_register(const struct evaluation *evaluation,
                                           uint64_t dwarf_number, size_t size,
                                           uint8_t out[REGISTER_MAX_SIZE])
{
    const struct arch *arch = evaluation->arch;
    bool floating = is_floating(arch, dwarf_number);
    if (size > (floating ? REGISTER_MAX_SIZE : arch->word_size))
        return VALUE_UNSUPPORTED;
    uint64_t value;
    if (size <= sizeof value && read_slot(evaluation, dwarf_number, &value)) {
        bytes_store(out, floating ? sizeof value : size, arch->big_endian, value);
        return floating ? narrow_float(arch, dwarf_number, out, size) : VALUE_OK;
    }
    const struct register_origin *origin = origin_of(evaluation);
    if (!floating || !arch->read_wide_register || !origin || !origin->whole_context)
        return VALUE_UNAVAILABLE;
    memset(out, 0, REGISTER_MAX_SIZE);
    size_t known = arch->read_wide_register(origin, evaluation->memory, dwarf_number, out);
    if (known == X87_SIZE) /* it would hold a float or a double converted, not as its bytes */
        return size >= X87_SIZE && size <= X87_PADDED_SIZE ? VALUE_OK : VALUE_UNSUPPORTED;
    return size <= known ? narrow_float(arch, dwarf_number, out, size) : VALUE_UNAVAILABLE;
}

enum value_status evaluation_register_number(const struct evaluation *evaluation,
                                             uint64_t dwarf_number, struct number_type type,
                                             struct number *out)
{
    uint64_t value;
    if (type.kind == NUMBER_GENERIC && read_slot(evaluation, dwarf_number, &value)) {
        *out = number_make(type, value);
        return VALUE_OK;
    }
    uint8_t bytes[REGISTER_MAX_SIZE];
    enum value_status status = evaluation_read_register(evaluation, dwarf_number, type.size, bytes);
    if (status == VALUE_OK)
        *out = number_load(type, bytes, evaluation->arch->big_endian);
    return status;
}

enum value_status evaluation_read_memory(const struct evaluation *evaluation, uint64_t address,
                                         struct number_type type, struct number *out)
{
    uint8_t bytes[NUMBER_MAX_SIZE];
    if (!memory_read(evaluation->memory, address & evaluation->arch->address_mask, bytes,
                     type.size))
        return VALUE_UNAVAILABLE;
    *out = number_load(type, bytes, evaluation->arch->big_endian);
    return VALUE_OK;
}

enum value_status evaluation_thread_local(const struct evaluation *evaluation,
                                          struct module *module, uint64_t offset, uint64_t *address)
{
    const struct register_origin *origin = origin_of(evaluation);
    uint64_t pointer;
    return module && origin && arch_thread_pointer(evaluation->arch, origin->notes, &pointer) &&
                   module_tls_address(module, pointer, offset, address)
               ? VALUE_OK
               : VALUE_UNAVAILABLE;
}
