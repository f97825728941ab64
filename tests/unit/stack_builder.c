#include "stack_builder.h"

#include "backends/descriptors.h"
#include "unit.h"

static size_t read_stack(void *context, uint64_t address, void *out, size_t size)
{
    const struct stack_builder *stack = context;
    uint64_t offset = address - STACK_BASE;
    if (offset >= STACK_SIZE)
        return 0;
    size = MIN(size, STACK_SIZE - offset);
    memcpy(out, stack->bytes + offset, size);
    return size;
}

void stack_builder_start(struct stack_builder *stack, const char *name)
{
    const struct arch *const *each = BACKENDS;
    while (each[1] && strcmp((*each)->name, name) != 0)
        each++;
    const struct arch *arch = *each;
    assert_string_equal(arch->name, name);
    memset(stack, 0, sizeof *stack);
    stack->arch = arch;
    stack->memory = (struct memory){read_stack, stack, arch->word_size, arch->big_endian};
    stack->notes.items = stack->note_list;
}

static void store(const struct arch *arch, uint8_t *bytes, size_t size, const struct cell *cells,
                  size_t count)
{
    for (const struct cell *cell = cells; cell < cells + count; cell++) {
        size_t width = cell->size ? cell->size : arch->word_size;
        assert_true(cell->offset + width <= size);
        bytes_store(bytes + cell->offset, width, arch->big_endian, cell->value);
    }
}

void stack_builder_put(struct stack_builder *stack, const struct cell *cells, size_t count)
{
    store(stack->arch, stack->bytes, STACK_SIZE, cells, count);
}

void stack_builder_add_note(struct stack_builder *stack, uint32_t type, uint32_t size,
                            const struct cell *cells, size_t count)
{
    assert_true(stack->notes.count < NOTE_LIMIT && size <= NOTE_SIZE);
    uint8_t *bytes = stack->note_bytes[stack->notes.count];
    store(stack->arch, bytes, size, cells, count);
    stack->note_list[stack->notes.count++] = (struct note){type, size, bytes};
}
