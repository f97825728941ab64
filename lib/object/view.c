#include "object/view.h"

#include "base/cursor.h"

/* More than this is fetched piece by piece, as a limit will probably cut most of it. */
enum { FETCH_LIMIT = 2048 };

static const struct storage nothing = {.unknown_status = VALUE_UNAVAILABLE};

struct view view_of_address(const struct scope *scope, uint64_t address)
{
    static const struct storage all_memory = {.in_memory = true};
    return (struct view){&all_memory, address & scope->debug->arch->address_mask};
}

struct view view_of_memory(const struct scope *scope, uint64_t address, uint64_t size)
{
    size = MIN(size, FETCH_LIMIT);
    struct storage *storage = arena_grow(scope->scratch, NULL, 0, sizeof *storage + size);
    if (!storage)
        return (struct view){&nothing, 0};
    address &= scope->debug->arch->address_mask;
    *storage = (struct storage){
        .in_memory = true,
        .address = address,
        .bytes = (uint8_t *)(storage + 1),
        .size = size ? memory_read_some(scope->debug->memory, address, storage + 1, size) : 0,
    };
    return (struct view){storage, 0};
}

struct view view_of_bytes(const struct scope *scope, const uint8_t *bytes, size_t size)
{
    struct storage *storage = arena_grow(scope->scratch, NULL, 0, sizeof *storage + size);
    if (!storage)
        return (struct view){&nothing, 0};
    *storage = (struct storage){.bytes = memcpy(storage + 1, bytes, size), .size = size};
    return (struct view){storage, 0};
}

struct view view_fetch(const struct scope *scope, struct view view, uint64_t size)
{
    if (!view.storage->in_memory || view_holds(view, MIN(size, FETCH_LIMIT)))
        return view;
    return view_of_memory(scope, view_address(view), size);
}

size_t view_copy(const struct scope *scope, struct view view, uint8_t *out, size_t size)
{
    const struct storage *storage = view.storage;
    if (storage->in_memory && !view_holds(view, size))
        return memory_read_some(scope->debug->memory, view_address(view), out, size);
    if (view.offset >= storage->size)
        return 0;
    size = MIN(size, storage->size - view.offset);
    memcpy(out, storage->bytes + view.offset, size);
    for (size_t i = 0; storage->known && i < size; i++) {
        if (storage->known[view.offset + i] != 0xff)
            return i;
    }
    return size;
}

enum value_status view_unknown_status(struct view view)
{
    if (view.storage->in_memory)
        return VALUE_UNAVAILABLE;
    return view.storage->unknown_status ? view.storage->unknown_status : VALUE_OPTIMIZED_OUT;
}

enum value_status view_status(const struct scope *scope, struct view view, uint64_t size)
{
    const struct storage *storage = view.storage;
    uint8_t byte;
    if (!size || (view_holds(view, 1) && !storage->known))
        return VALUE_OK;
    if (storage->in_memory) {
        bool readable =
            view_copy(scope, view, &byte, 1) || view_copy(scope, view_at(view, size - 1), &byte, 1);
        return readable ? VALUE_OK : VALUE_UNAVAILABLE;
    }
    for (uint64_t at = view.offset; at < storage->size && at - view.offset < size; at++) {
        if (storage->known[at])
            return VALUE_OK;
    }
    for (size_t i = 0; i < storage->pointer_count; i++) {
        if (storage->pointers[i].at - view.offset < size)
            return VALUE_OK;
    }
    return view_unknown_status(view);
}

const struct implicit_pointer *view_implicit_pointer(struct view view)
{
    for (size_t i = 0; i < view.storage->pointer_count; i++) {
        if (view.storage->pointers[i].at == view.offset)
            return &view.storage->pointers[i];
    }
    return NULL;
}

bool view_bit_field(const struct scope *scope, struct view view, const struct field *field,
                    uint8_t out[INTEGER_MAX_SIZE])
{
    const struct type *type = field->type;
    size_t span = (field->bit_offset + field->bit_size + 7) / 8;
    view = view_fetch(scope, view_at(view, field->offset), span);
    if (!view.storage->bytes || !view_holds(view, span) || type->size > INTEGER_MAX_SIZE)
        return false;
    const uint8_t *bytes = view.storage->bytes + view.offset;
    const uint8_t *known = view.storage->known ? view.storage->known + view.offset : NULL;
    bool big_endian = type->big_endian, set = false;
    memset(out, 0, INTEGER_MAX_SIZE);
    for (unsigned bit = 0; bit < type->size * 8; bit++) {
        if (bit < field->bit_size) {
            unsigned from = field->bit_offset + (big_endian ? field->bit_size - 1 - bit : bit);
            uint8_t mask = big_endian ? 0x80 >> from % 8 : 1 << from % 8;
            if (known && !(known[from / 8] & mask))
                return false;
            set = bytes[from / 8] & mask;
        } else if (!set || !type->is_signed) {
            break;
        }
        out[big_endian ? type->size - 1 - bit / 8 : bit / 8] |= set << bit % 8;
    }
    return true;
}

bool view_number(const struct scope *scope, struct view view, const struct field *field,
                 uint64_t *out)
{
    uint8_t bytes[INTEGER_MAX_SIZE];
    size_t size = field->type->size;
    if (!size || size > 8 || field->misplaced || field->type->kind == TYPE_STRUCT)
        return false;
    if (field->bit_size ? !view_bit_field(scope, view, field, bytes)
                        : view_copy(scope, view_at(view, field->offset), bytes, size) != size)
        return false;
    *out = bytes_load(bytes, size, scope->debug->arch->big_endian);
    return true;
}
