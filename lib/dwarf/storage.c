/* From a decoded location to the bytes of a variable. */
#include "base/cursor.h"
#include "dwarf/entry_value.h"
#include "dwarf/location.h"
#include "dwarf/spared_registers.h"

enum { MAX_ASSEMBLED_SIZE = 1 << 20 };

/* An object that is being put together. */
struct assembly {
    const struct evaluation *evaluation;
    struct arena *scratch;
    struct storage *storage;
    uint8_t *bytes, *known;
    uint64_t known_bits;
    ARRAY(struct implicit_pointer) pointers;
};

/* Bits count in the target's order: from the high end of a byte if that is big-endian. */
struct piece {
    uint64_t at, bits;
    uint64_t skipped; /* DW_OP_bit_piece's offset in the source */
};

static enum value_status in_memory(const struct evaluation *evaluation, uint64_t address,
                                   size_t size, struct storage *out)
{
    *out = (struct storage){
        .in_memory = true, .address = address & evaluation->arch->address_mask, .size = size};
    return VALUE_OK;
}

static bool read_base(const struct evaluation *evaluation, uint64_t dwarf_number, uint64_t *value)
{
    const struct activation *activation = evaluation->activation;
    return activation && activation->registers &&
           saved_registers_get(activation->registers, arch_slot(evaluation->arch, dwarf_number),
                               value);
}

enum value_status location_frame_base(const struct evaluation *evaluation,
                                      const struct variable_location *base, uint64_t *address)
{
    if (!base || base->kind == LOCATION_ABSENT)
        return base ? base->status : VALUE_UNSUPPORTED;
    if (base->kind == LOCATION_CFA) {
        *address = evaluation->cfa;
        return *address ? VALUE_OK : VALUE_UNAVAILABLE;
    }
    if (base->kind == LOCATION_REGISTER) {
        if (!read_base(evaluation, base->dwarf_number, address))
            return VALUE_UNAVAILABLE;
        /* In an epilogue the frame pointer is already the caller's. */
        bool is_callers =
            evaluation->cfa && *address >= evaluation->cfa + evaluation->arch->fp_is_cfa &&
            arch_slot(evaluation->arch, base->dwarf_number) != evaluation->arch->sp_slot;
        return is_callers ? VALUE_UNAVAILABLE : VALUE_OK;
    }
    struct evaluation nested = *evaluation;
    if (nested.nesting++ >= EVALUATOR_MAX_NESTING)
        return VALUE_UNSUPPORTED;
    struct number number;
    enum value_status status = evaluator_compute(&nested, &base->expression, NULL, &number);
    if (status == VALUE_OK)
        *address = (uint64_t)number.bits;
    return status;
}

/* LLVM counts slots from the stack pointer as it is in the function's body. Where the frame is
 * gone, as at a return that faults, they would be the caller's memory. */
static bool is_in_popped_frame(const struct evaluation *evaluation,
                               const struct variable_location *location, uint64_t base)
{
    const struct arch *arch = evaluation->arch;
    uint64_t pushed_by_call = arch->link_slot == NO_SLOT ? arch->word_size : 0;
    return location->expression.frame_base->kind == LOCATION_REGISTER &&
           (int64_t)location->offset >= 0 &&
           evaluation->cfa == base + arch->cfa_above_sp + pushed_by_call;
}

static void copy_bits(struct assembly *assembly, const struct piece *piece, const uint8_t *source,
                      uint64_t from)
{
    assembly->known_bits += piece->bits;
    if ((piece->at | piece->bits | from) % 8 == 0) {
        memcpy(assembly->bytes + piece->at / 8, source + from / 8, piece->bits / 8);
        memset(assembly->known + piece->at / 8, 0xff, piece->bits / 8);
        return;
    }
    unsigned flip = assembly->evaluation->arch->big_endian ? 7 : 0;
    for (uint64_t to = piece->at; to < piece->at + piece->bits; to++, from++) {
        unsigned bit = source[from / 8] >> (from % 8 ^ flip) & 1;
        assembly->bytes[to / 8] |= bit << (to % 8 ^ flip);
        assembly->known[to / 8] |= 1 << (to % 8 ^ flip);
    }
}

/* Takes a piece from the low end of a number that is stored in `size` bytes. */
static enum value_status copy_low_bits(struct assembly *assembly, const struct piece *piece,
                                       const uint8_t *source, size_t size)
{
    uint64_t end = piece->skipped + piece->bits;
    if (end > 8 * size)
        return VALUE_UNSUPPORTED;
    copy_bits(assembly, piece, source,
              assembly->evaluation->arch->big_endian ? 8 * size - end : piece->skipped);
    return VALUE_OK;
}

static enum value_status add_piece(struct assembly *assembly, const struct piece *piece,
                                   const struct outcome *outcome)
{
    const struct evaluation *evaluation = assembly->evaluation;
    uint64_t number = (uint64_t)outcome->number.bits;
    size_t size = (piece->skipped + piece->bits + 7) / 8;
    uint8_t buffer[REGISTER_MAX_SIZE], *bytes = buffer;
    enum value_status status;
    switch (outcome->kind) {
    case OUTCOME_REGISTER:
        status = evaluation_read_register(evaluation, number, size, buffer);
        return status == VALUE_OK ? copy_low_bits(assembly, piece, buffer, size) : status;
    case OUTCOME_NUMBER:
        number_store(&outcome->number, buffer, evaluation->arch->big_endian);
        return copy_low_bits(assembly, piece, buffer, outcome->number.type.size);
    case OUTCOME_BYTES:
        if (size > outcome->operand->size)
            return VALUE_UNSUPPORTED;
        copy_bits(assembly, piece, outcome->operand->bytes, piece->skipped);
        return VALUE_OK;
    case OUTCOME_MEMORY:
        size = (piece->skipped % 8 + piece->bits + 7) / 8;
        number = (number + piece->skipped / 8) & evaluation->arch->address_mask;
        if (size > sizeof buffer)
            bytes = arena_alloc(assembly->scratch, size, 1);
        if (!bytes || !memory_read(evaluation->memory, number, bytes, size))
            return VALUE_UNAVAILABLE;
        copy_bits(assembly, piece, bytes, piece->skipped % 8);
        return VALUE_OK;
    default:
        (void)ARRAY_PUSH(
            assembly->scratch, &assembly->pointers,
            (struct implicit_pointer){piece->at / 8, outcome->operand->die, (int64_t)number});
        return VALUE_OPTIMIZED_OUT;
    }
}

static bool start_assembly(struct assembly *assembly, size_t size)
{
    assembly->bytes = size <= MAX_ASSEMBLED_SIZE ? arena_alloc(assembly->scratch, 2, size) : NULL;
    if (!assembly->bytes)
        return false;
    assembly->known = assembly->bytes + size;
    *assembly->storage = (struct storage){
        .bytes = assembly->bytes, .size = size, .unknown_status = VALUE_OPTIMIZED_OUT};
    return true;
}

static void note_failure(struct assembly *assembly, enum value_status status)
{
    if (status != VALUE_OK && status != VALUE_OPTIMIZED_OUT)
        assembly->storage->unknown_status = status;
}

static enum value_status finish_assembly(struct assembly *assembly)
{
    struct storage *storage = assembly->storage;
    storage->pointers = assembly->pointers.items;
    storage->pointer_count = assembly->pointers.count;
    if (assembly->known_bits == 8 * storage->size)
        return VALUE_OK;
    storage->known = assembly->known;
    return assembly->known_bits || storage->pointer_count ? VALUE_OK : storage->unknown_status;
}

static bool is_piece(const Dwarf_Op *op)
{
    return op->atom == DW_OP_piece || op->atom == DW_OP_bit_piece;
}

static enum value_status assemble_pieces(struct assembly *assembly,
                                         const struct expression *expression, size_t size)
{
    if (!start_assembly(assembly, size))
        return VALUE_UNSUPPORTED;
    uint64_t at = 0;
    for (size_t first = 0, i = 0; i < expression->count && at < 8 * size; i++) {
        const Dwarf_Op *op = &expression->ops[i];
        if (!is_piece(op))
            continue;
        bool in_bits = op->atom == DW_OP_bit_piece;
        if (op->number > UINT32_MAX || (in_bits && op->number2 > UINT32_MAX))
            return VALUE_UNSUPPORTED;
        struct piece piece = {at, MIN(op->number * (in_bits ? 1 : 8), 8 * size - at),
                              in_bits ? op->number2 : 0};
        struct outcome outcome;
        enum value_status status =
            evaluator_run(assembly->evaluation, expression, first, i, NULL, &outcome);
        note_failure(assembly, status == VALUE_OK ? add_piece(assembly, &piece, &outcome) : status);
        at += piece.bits;
        first = i + 1;
    }
    return finish_assembly(assembly);
}

static enum value_status locate_constant(const struct variable_location *location, size_t size,
                                         bool big_endian, struct arena *scratch,
                                         struct storage *out)
{
    *out = (struct storage){.bytes = location->bytes, .size = size ? size : location->size};
    if (location->bytes && location->size >= size)
        return VALUE_OK;
    /* Zeros end a string, and pad an x87 number. */
    bool paddable = location->is_string || location->size == X87_SIZE;
    if (location->bytes ? !paddable || size > MAX_ASSEMBLED_SIZE
                        : size > 2 * sizeof location->offset)
        return VALUE_UNSUPPORTED;
    uint8_t *bytes = arena_alloc(scratch, size, 1);
    if (!bytes)
        return VALUE_UNAVAILABLE;
    if (location->bytes) {
        memcpy(bytes, location->bytes, location->size);
    } else {
        size_t low = MIN(size, sizeof location->offset);
        memset(bytes, location->is_negative ? 0xff : 0, size);
        bytes_store(bytes + (big_endian ? size - low : 0), low, big_endian, location->offset);
    }
    out->bytes = bytes;
    return VALUE_OK;
}

static enum value_status locate_computed(struct assembly *assembly,
                                         const struct expression *expression, size_t size)
{
    if (is_piece(&expression->ops[expression->count - 1]))
        return assemble_pieces(assembly, expression, size);
    struct outcome outcome;
    enum value_status status =
        evaluator_run(assembly->evaluation, expression, 0, expression->count, NULL, &outcome);
    if (status != VALUE_OK)
        return status;
    if (outcome.kind == OUTCOME_MEMORY)
        return in_memory(assembly->evaluation, (uint64_t)outcome.number.bits, size,
                         assembly->storage);
    if (outcome.kind == OUTCOME_BYTES)
        return locate_constant(&(struct variable_location){.bytes = outcome.operand->bytes,
                                                           .size = outcome.operand->size},
                               size, false, assembly->scratch, assembly->storage);
    if (!start_assembly(assembly, size))
        return VALUE_UNSUPPORTED;
    note_failure(assembly, add_piece(assembly, &(struct piece){.bits = 8 * size}, &outcome));
    return finish_assembly(assembly);
}

static enum value_status locate_register(const struct evaluation *evaluation, uint64_t dwarf_number,
                                         size_t size, struct arena *scratch, struct storage *out)
{
    uint8_t bytes[REGISTER_MAX_SIZE];
    enum value_status status = evaluation_read_register(evaluation, dwarf_number, size, bytes);
    if (status != VALUE_OK)
        return status;
    *out = (struct storage){.bytes = (uint8_t *)arena_copy(scratch, bytes, size), .size = size};
    return out->bytes ? VALUE_OK : VALUE_UNAVAILABLE;
}

enum value_status location_locate(const struct evaluation *evaluation,
                                  const struct variable_location *location, size_t size,
                                  struct arena *scratch, struct storage *out)
{
    uint64_t base = 0;
    enum value_status status = VALUE_OK;
    switch (location->kind) {
    case LOCATION_ABSENT:
        return location->status;
    case LOCATION_CONSTANT:
        return locate_constant(location, size, evaluation->arch->big_endian, scratch, out);
    case LOCATION_COMPUTED:
        return locate_computed(
            &(struct assembly){.evaluation = evaluation, .scratch = scratch, .storage = out},
            &location->expression, size);
    case LOCATION_REGISTER:
        return locate_register(evaluation, location->dwarf_number, size, scratch, out);
    case LOCATION_CFA:
        base = evaluation->cfa;
        status = base ? VALUE_OK : VALUE_UNAVAILABLE;
        break;
    case LOCATION_FRAME:
        status = location_frame_base(evaluation, location->expression.frame_base, &base);
        if (status == VALUE_OK && is_in_popped_frame(evaluation, location, base))
            status = VALUE_UNAVAILABLE;
        break;
    case LOCATION_RELATIVE:
        status =
            read_base(evaluation, location->dwarf_number, &base) ? VALUE_OK : VALUE_UNAVAILABLE;
        break;
    case LOCATION_ADDRESS:
        break;
    }
    return status == VALUE_OK ? in_memory(evaluation, base + location->offset, size, out) : status;
}

/* LLVM keeps a variable in its scratch register to the end of a call, though the callee may change
 * it. If the register passes an argument, the call site may say what it was. */
static enum value_status locate_passed_register(const struct evaluation *evaluation,
                                                uint64_t dwarf_number, size_t size,
                                                struct arena *scratch, struct storage *out)
{
    const struct expression *passed =
        entry_value_passed_in(evaluation->debug, evaluation->activation, dwarf_number);
    struct outcome outcome = {.kind = OUTCOME_NUMBER};
    struct assembly assembly = {.evaluation = evaluation, .scratch = scratch, .storage = out};
    if (!passed || evaluator_compute(evaluation, passed, NULL, &outcome.number) != VALUE_OK ||
        !start_assembly(&assembly, size) ||
        add_piece(&assembly, &(struct piece){.bits = 8 * size}, &outcome) != VALUE_OK)
        return VALUE_UNAVAILABLE;
    return finish_assembly(&assembly);
}

enum value_status variable_locate(struct debug_info *debug, const struct variable *variable,
                                  const struct activation *activation, size_t size,
                                  struct arena *scratch, struct storage *out)
{
    unsigned steps = 0;
    struct evaluation evaluation = evaluation_in(debug, activation, &steps);
    const struct variable_location *location = variable->location;
    enum value_status status = location_locate(&evaluation, location, size, scratch, out);
    if (!activation ||
        (status == VALUE_OK && out->known ? out->unknown_status : status) != VALUE_UNAVAILABLE)
        return status;
    if (!location->outlives_call)
        return location->kind == LOCATION_REGISTER
                   ? locate_passed_register(&evaluation, location->dwarf_number, size, scratch, out)
                   : status;
    struct activation spared = *activation;
    spared.registers = spared_registers_of(debug, activation, scratch);
    evaluation.activation = &spared;
    return spared.registers ? location_locate(&evaluation, location, size, scratch, out) : status;
}

enum value_status variable_locate_at_entry(struct debug_info *debug,
                                           const struct variable *variable,
                                           const struct activation *activation, size_t size,
                                           struct arena *scratch, struct storage *out)
{
    unsigned steps = 0;
    struct evaluation evaluation = evaluation_in(debug, activation, &steps);
    struct number number;
    uint8_t bytes[NUMBER_MAX_SIZE];
    enum value_status status = entry_value_of_argument(&evaluation, variable, size, &number);
    if (status != VALUE_OK)
        return status;
    number_store(&number, bytes, debug->arch->big_endian);
    *out = (struct storage){.bytes = (uint8_t *)arena_copy(scratch, bytes, size), .size = size};
    return out->bytes ? VALUE_OK : VALUE_UNAVAILABLE;
}
