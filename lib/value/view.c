/* The bytes of objects, of which any bit may be unknown. */
#include "base/cursor.h"
#include "value/reading.h"

/* More than this is fetched piece by piece, as a limit will probably cut most of it. */
enum { FETCH_LIMIT = 2048 };

struct view view_of_address(const struct reading *reading, uint64_t address)
{
    static const struct object all_memory = {.in_memory = true};
    return (struct view){&all_memory, address & reading->debug->arch->address_mask};
}

struct view view_of_memory(struct reading *reading, uint64_t address, uint64_t size)
{
    static const struct object nothing = {.unknown_status = VALUE_UNAVAILABLE};
    size = MIN(size, FETCH_LIMIT);
    struct object *object = arena_grow(reading->scratch, NULL, 0, sizeof *object + size);
    if (!object)
        return (struct view){&nothing, 0};
    address &= reading->debug->arch->address_mask;
    *object = (struct object){
        .in_memory = true,
        .address = address,
        .bytes = (uint8_t *)(object + 1),
        .size = size ? memory_read_some(reading->debug->memory, address, object + 1, size) : 0,
    };
    return (struct view){object, 0};
}

struct view view_fetch(struct reading *reading, struct view view, uint64_t size)
{
    if (!view.object->in_memory || view_holds(view, MIN(size, FETCH_LIMIT)))
        return view;
    return view_of_memory(reading, view_address(view), size);
}

size_t view_copy(struct reading *reading, struct view view, uint8_t *out, size_t size)
{
    const struct object *object = view.object;
    if (object->in_memory && !view_holds(view, size))
        return memory_read_some(reading->debug->memory, view_address(view), out, size);
    if (view.offset >= object->size)
        return 0;
    size = MIN(size, object->size - view.offset);
    memcpy(out, object->bytes + view.offset, size);
    for (size_t i = 0; object->known && i < size; i++) {
        if (object->known[view.offset + i] != 0xff)
            return i;
    }
    return size;
}

enum value_status view_unknown_status(struct view view)
{
    if (view.object->in_memory)
        return VALUE_UNAVAILABLE;
    return view.object->unknown_status ? view.object->unknown_status : VALUE_OPTIMIZED_OUT;
}

enum value_status view_status(struct reading *reading, struct view view, uint64_t size)
{
    const struct object *object = view.object;
    uint8_t byte;
    if (!size || (view_holds(view, 1) && !object->known))
        return VALUE_OK;
    if (object->in_memory) {
        bool readable = view_copy(reading, view, &byte, 1) ||
                        view_copy(reading, view_at(view, size - 1), &byte, 1);
        return readable ? VALUE_OK : VALUE_UNAVAILABLE;
    }
    for (uint64_t at = view.offset; at < object->size && at - view.offset < size; at++) {
        if (object->known[at])
            return VALUE_OK;
    }
    for (size_t i = 0; i < object->pointer_count; i++) {
        if (object->pointers[i].at - view.offset < size)
            return VALUE_OK;
    }
    return view_unknown_status(view);
}

const struct implicit_pointer *view_implicit_pointer(struct view view)
{
    for (size_t i = 0; i < view.object->pointer_count; i++) {
        if (view.object->pointers[i].at == view.offset)
            return &view.object->pointers[i];
    }
    return NULL;
}

bool view_bit_field(struct reading *reading, struct view view, const struct field *field,
                    uint8_t out[INTEGER_MAX_SIZE])
{
    const struct type *type = field->type;
    size_t span = (field->bit_offset + field->bit_size + 7) / 8;
    view = view_fetch(reading, view_at(view, field->offset), span);
    if (!view.object->bytes || !view_holds(view, span) || type->size > INTEGER_MAX_SIZE)
        return false;
    const uint8_t *bytes = view.object->bytes + view.offset;
    const uint8_t *known = view.object->known ? view.object->known + view.offset : NULL;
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

bool view_number(struct reading *reading, struct view view, const struct field *field,
                 uint64_t *out)
{
    uint8_t bytes[INTEGER_MAX_SIZE];
    size_t size = field->type->size;
    if (!size || size > 8 || field->misplaced || field->type->kind == TYPE_STRUCT)
        return false;
    if (field->bit_size ? !view_bit_field(reading, view, field, bytes)
                        : view_copy(reading, view_at(view, field->offset), bytes, size) != size)
        return false;
    *out = bytes_load(bytes, size, reading->debug->arch->big_endian);
    return true;
}
