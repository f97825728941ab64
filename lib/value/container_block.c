/* Containers whose elements lie side by side: vectors, spans, slices, and a deque's blocks. */
#include "object/type_die.h"
#include "value/container.h"

static uint64_t element_size(const struct item *item)
{
    return item->type->container->element->type->size;
}

static bool show_block(struct reading *reading, const struct item *item, uint64_t data,
                       uint64_t length, uint64_t capacity, struct value *out)
{
    uint64_t size = element_size(item);
    if (length > capacity || !container_block_exists(reading, data, capacity, size) ||
        !container_block_exists(reading, data, length, size))
        return false;
    container_start(reading, item, expand_elements, data, length, out);
    return true;
}

static bool read_vector(struct reading *reading, const struct item *item, struct value *out)
{
    enum { BEGIN, END, STORAGE_END };
    uint64_t at[3], size = element_size(item);
    if (!container_numbers(reading, item, at, 2))
        return false;
    if (!container_number(reading, item, STORAGE_END, &at[STORAGE_END]))
        at[STORAGE_END] = at[END];
    uint64_t used = at[END] - at[BEGIN], room = at[STORAGE_END] - at[BEGIN];
    return used % size == 0 && room % size == 0 &&
           show_block(reading, item, at[BEGIN], used / size, room / size, out);
}

static bool read_counted(struct reading *reading, const struct item *item, struct value *out)
{
    enum { DATA, LENGTH, CAPACITY };
    uint64_t part[3];
    if (!container_numbers(reading, item, part, 2))
        return false;
    if (!container_number(reading, item, CAPACITY, &part[CAPACITY]))
        part[CAPACITY] = part[LENGTH];
    return show_block(reading, item, part[DATA], part[LENGTH], part[CAPACITY], out);
}

/* Rc<[T]> and Rc<str> point to their counts, and the first element is the last member there. We
 * keep its offset in that of part 2. */
static bool prepare_shared_slice(struct types *types, struct type *type,
                                 struct container *container)
{
    (void)type;
    struct type *pointer = container->parts[0].type;
    struct field *inner = pointer->kind == TYPE_POINTER ? type_target(types, pointer) : NULL;
    if (!inner)
        return false;
    type_load_fields(types, inner->type);
    if (!inner->type->fields.count)
        return false;
    const struct field *tail = &inner->type->fields.items[inner->type->fields.count - 1];
    container->parts[2].offset = tail->offset;
    container->element = field_create(types, NULL, &tail->type_die);
    return container->element && field_type(types, container->element)->size;
}

static bool read_shared_slice(struct reading *reading, const struct item *item, struct value *out)
{
    enum { INNER, LENGTH };
    const struct container *container = item->type->container;
    uint64_t part[2];
    if (!container_numbers(reading, item, part, 2))
        return false;
    uint64_t data = part[INNER] + container->parts[2].offset, length = part[LENGTH];
    if (container->shape != SHAPE_STRING)
        return show_block(reading, item, data, length, length, out);
    if (!container_block_exists(reading, data, length, 1))
        return false;
    read_counted_string(reading, 1, view_of_address(&reading->scope, data), length, out);
    return true;
}

/* A span of a fixed extent keeps its length in its type, and we in the offset of part 1. */
static bool prepare_fixed_span(struct types *types, struct type *type, struct container *container)
{
    FOR_EACH_CHILD (child, &type->die) {
        if (dwarf_tag(&child) == DW_TAG_template_value_parameter)
            return die_number(&child, DW_AT_const_value, &container->parts[1].offset) &&
                   container_prepare_element(types, type, container);
    }
    return false;
}

static bool read_fixed_span(struct reading *reading, const struct item *item, struct value *out)
{
    uint64_t data, length = item->type->container->parts[1].offset;
    return container_number(reading, item, 0, &data) &&
           show_block(reading, item, data, length, length, out);
}

static bool prepare_bits(struct types *types, struct type *type, struct container *container)
{
    (void)type;
    container->element = field_of_type(types, type_create(types, TYPE_BOOLEAN, 1), "bool");
    return container->element;
}

bool container_bit(const struct memory *memory, uint64_t words, uint64_t index, bool *out)
{
    uint64_t word_bits = memory->word_size * 8ul, word = 0;
    bool is_known = memory_read_word(memory, words + index / word_bits * memory->word_size, &word);
    *out = word >> index % word_bits & 1;
    return is_known;
}

void container_expand_bits(struct reading *reading, const struct job *job)
{
    for (size_t i = 0, count = sequence_add_children(reading, job); i < count; i++) {
        bool bit;
        if (container_bit(reading->scope.debug->memory, view_address(job->first), i, &bit))
            job->value->children[i].value = bit ? "true" : "false";
        else
            job->value->children[i].status = VALUE_UNAVAILABLE;
    }
}

static bool show_bits(struct reading *reading, const struct item *item, uint64_t data,
                      uint64_t length, uint64_t words, struct value *out)
{
    uint64_t word_size = reading->scope.debug->arch->word_size;
    if (!container_block_exists(reading, data, words, word_size) || length > words * word_size * 8)
        return false;
    container_start(reading, item, container_expand_bits, data, length, out);
    return true;
}

static bool read_gnu_bits(struct reading *reading, const struct item *item, struct value *out)
{
    enum { BEGIN, END, END_BIT, STORAGE_END };
    uint64_t at[4], word_size = reading->scope.debug->arch->word_size;
    return container_numbers(reading, item, at, 4) && at[END_BIT] < word_size * 8 &&
           at[BEGIN] <= at[END] && at[END] <= at[STORAGE_END] &&
           show_bits(reading, item, at[BEGIN], (at[END] - at[BEGIN]) * 8 + at[END_BIT],
                     (at[STORAGE_END] - at[BEGIN]) / word_size, out);
}

static bool read_llvm_bits(struct reading *reading, const struct item *item, struct value *out)
{
    enum { DATA, LENGTH, WORDS };
    uint64_t part[3];
    return container_numbers(reading, item, part, 3) &&
           show_bits(reading, item, part[DATA], part[LENGTH], part[WORDS], out);
}

/* A deque is an array of pointers to blocks of equal size. */
struct deque {
    uint64_t blocks; /* the address of the first pointer in use */
    uint64_t block_length, skipped, length;
};

static bool describe_gnu_deque(struct reading *reading, const struct item *item, struct deque *out)
{
    enum { BEGIN, BLOCK, BLOCK_END, NODE, END, LAST_BLOCK, LAST_NODE };
    const struct memory *memory = reading->scope.debug->memory;
    uint64_t at[7], size = element_size(item), block, last_block;
    if (!container_numbers(reading, item, at, 7) || !memory_read_word(memory, at[NODE], &block) ||
        !memory_read_word(memory, at[LAST_NODE], &last_block))
        return false;
    uint64_t block_size = at[BLOCK_END] - block, head = at[BEGIN] - block,
             tail = at[END] - last_block, nodes = (at[LAST_NODE] - at[NODE]) / memory->word_size;
    *out = (struct deque){at[NODE], block_size / size, head / size,
                          (nodes * block_size + tail - head) / size};
    return block == at[BLOCK] && last_block == at[LAST_BLOCK] && block_size >= size &&
           head < block_size && tail < block_size && (nodes || head <= tail) &&
           container_block_exists(reading, at[NODE], nodes, memory->word_size);
}

static bool describe_llvm_deque(struct reading *reading, const struct item *item, struct deque *out)
{
    enum { BLOCKS, BLOCKS_END, START, LENGTH };
    uint64_t part[4], size = element_size(item), word_size = reading->scope.debug->arch->word_size;
    if (!container_numbers(reading, item, part, 4))
        return false;
    /* libc++'s __deque_block_size, which its ABI fixes. */
    *out = (struct deque){part[BLOCKS], size < 256 ? 4096 / size : 16, part[START], part[LENGTH]};
    bool has_end = item->type->container->parts[BLOCKS_END].type->kind == TYPE_POINTER;
    uint64_t blocks = has_end ? (part[BLOCKS_END] - part[BLOCKS]) / word_size : part[BLOCKS_END];
    uint64_t room = blocks * out->block_length;
    return container_block_exists(reading, part[BLOCKS], blocks, word_size) &&
           out->skipped < 2 * out->block_length && out->skipped <= room &&
           out->length <= room - out->skipped;
}

static bool describe_deque(struct reading *reading, const struct item *item, struct deque *out)
{
    return item->type->container->parts[4].type ? describe_gnu_deque(reading, item, out)
                                                : describe_llvm_deque(reading, item, out);
}

static size_t find_in_deque(struct reading *reading, const struct job *job,
                            struct element *elements, size_t count)
{
    const struct memory *memory = reading->scope.debug->memory;
    struct deque deque;
    if (!describe_deque(reading, &job->item, &deque))
        return 0;
    uint64_t size = element_size(&job->item), block;
    for (size_t i = 0; i < count; i++) {
        uint64_t index = deque.skipped + i;
        if (!memory_read_word(memory, deque.blocks + index / deque.block_length * memory->word_size,
                              &block) ||
            !reading_is_mapped(reading, block))
            return i;
        elements[i] = (struct element){.address = block + index % deque.block_length * size};
    }
    return count;
}

static bool read_deque(struct reading *reading, const struct item *item, struct value *out)
{
    struct deque deque;
    if (!describe_deque(reading, item, &deque))
        return false;
    container_start_walk(reading, item, find_in_deque, deque.blocks, deque.length, out);
    return true;
}

/* clang-format off */
#define RUST_SLICE(name)                                                                           \
    {"", name, SHAPE_SEQUENCE, read_counted, container_prepare_element, {"data_ptr", "length"}}
#define RUST_SHARED(scope, name, shape)                                                            \
    {scope, name, shape, read_shared_slice, prepare_shared_slice,                                  \
     {"ptr.pointer.data_ptr", "ptr.pointer.length"}}

const struct recipe block_recipes[] = {
    {"std::", "vector", SHAPE_SEQUENCE, read_gnu_bits, prepare_bits,
     {"_M_impl._M_start._M_p", "_M_impl._M_finish._M_p", "_M_impl._M_finish._M_offset",
      "_M_impl._M_end_of_storage"}},
    {"std::", "vector", SHAPE_SEQUENCE, read_vector, container_prepare_element,
     {"_M_impl._M_start|__begin", "_M_impl._M_finish|__end",
      "_M_impl._M_end_of_storage|__end_cap.__value|__end_cap|__cap"}},
    {"std::", "vector", SHAPE_SEQUENCE, read_vector, container_prepare_element,
     {"__layout.__begin", "__layout.__end", "__layout.__capacity"}},
    {"std::", "vector", SHAPE_SEQUENCE, read_counted, container_prepare_element,
     {"__layout.__begin", "__layout.__size", "__layout.__capacity"}},
    {"std::", "vector", SHAPE_SEQUENCE, read_llvm_bits, prepare_bits,
     {"__begin", "__size", "__cap_alloc.__value|__cap"}},
    {"std::", "span", SHAPE_SEQUENCE, read_counted, container_prepare_element,
     {"_M_ptr|__data", "_M_extent._M_extent_value|__size"}},
    {"std::", "span", SHAPE_SEQUENCE, read_fixed_span, prepare_fixed_span, {"_M_ptr|__data"}},
    {"std::", "initializer_list", SHAPE_SEQUENCE, read_counted, container_prepare_element,
     {"_M_array|__begin", "_M_len|__size"}},
    {"std::", "deque", SHAPE_SEQUENCE, read_deque, container_prepare_element,
     {"_M_impl._M_start._M_cur", "_M_impl._M_start._M_first", "_M_impl._M_start._M_last",
      "_M_impl._M_start._M_node", "_M_impl._M_finish._M_cur", "_M_impl._M_finish._M_first",
      "_M_impl._M_finish._M_node"}},
    {"std::", "deque", SHAPE_SEQUENCE, read_deque, container_prepare_element,
     {"__map.__begin", "__map.__end|__map.__size", "__start", "__size.__value|__size"}},
    {"alloc::vec::", "Vec", SHAPE_SEQUENCE, read_counted, container_prepare_element,
     {"buf.inner.ptr.pointer.pointer|buf.ptr.pointer.pointer|buf.ptr.pointer", "len",
      "?buf.inner.cap.__0|buf.inner.cap|buf.cap.__0|buf.cap"}},
    RUST_SLICE("&["),
    RUST_SLICE("&mut ["),
    RUST_SLICE("alloc::boxed::Box<["),
    RUST_SHARED("alloc::rc::", "Rc<[", SHAPE_SEQUENCE),
    RUST_SHARED("alloc::rc::", "Rc<str,", SHAPE_STRING),
    RUST_SHARED("alloc::rc::", "Rc<str>", SHAPE_STRING), /* before it took an allocator */
    RUST_SHARED("alloc::sync::", "Arc<[", SHAPE_SEQUENCE),
    RUST_SHARED("alloc::sync::", "Arc<str,", SHAPE_STRING),
    RUST_SHARED("alloc::sync::", "Arc<str>", SHAPE_STRING),
    {0},
};
/* clang-format on */
