#include "analysis/culprit/look.h"

#include "base/cursor.h"
#include "process/evidence.h"

#include <elf.h>

static const struct {
    uint32_t pattern;
    const char *user;
} POISONS[] = {
    {0xdeadbeef, "a common marker of dead memory"},
    {0xdeadc0de, "a common marker of dead memory"},
    {0xbaadf00d, "a common marker of uninitialised memory"},
    {0xfeeefeee, "a common marker of freed memory"},
    {0xaaaaaaaa, "clang's -ftrivial-auto-var-init=pattern: an uninitialised variable"},
    {0xfefefefe, "gcc's -ftrivial-auto-var-init=pattern: an uninitialised variable"},
    {0xbebebebe, "ASan's filling of uninitialised memory"},
    {0xa5a5a5a5, "jemalloc's filling of uninitialised memory"},
    {0x5a5a5a5a, "jemalloc's filling of freed memory"},
    {0xcdcdcdcd, "a debugging allocator's filling of uninitialised memory, as CPython's"},
    {0xdddddddd, "a debugging allocator's filling of freed memory, as CPython's"},
    {0xfdfdfdfd, "a debugging allocator's filling around a block, as CPython's"},
    {0x7f7f7f7f, "PostgreSQL's filling of freed memory"},
};

bool pointer_is_bad(const struct postmortem *postmortem, uint64_t pointer, enum access_kind access)
{
    uint64_t address = pointer & postmortem->arch->address_mask;
    const struct segment *segment = core_segment_at(postmortem->core, address);
    if (access == ACCESS_EXECUTE)
        return !module_set_is_code(postmortem->modules, address);
    if (access == ACCESS_WRITE)
        return !evidence_is_writable(postmortem, address);
    return segment
               ? !(segment->flags & (PF_R | PF_W)) || evidence_is_hidden_guard(postmortem, address)
               : !module_set_is_mapped(postmortem->modules, address);
}

static const char *poison_of(uint64_t pointer)
{
    uint32_t low = pointer, high = pointer >> 32;
    for (size_t i = 0; i < COUNT_OF(POISONS); i++)
        if (low == POISONS[i].pattern && (high == low || !high || high == UINT32_MAX))
            return POISONS[i].user;
    return NULL;
}

/* A short string ends inside the pointer. But a true address of 64 bits has six bytes that count,
 * or at most four in a program that is not position-independent, and they may all be letters. */
static const char *text_of(struct postmortem *postmortem, uint64_t pointer)
{
    size_t size = postmortem->arch->word_size, length = 0;
    uint8_t bytes[8];
    bytes_store(bytes, size, postmortem->arch->big_endian, pointer);
    while (length < size && bytes[length] >= ' ' && bytes[length] <= '~')
        length++;
    for (size_t i = length; i < size; i++)
        if (bytes[i])
            return NULL;
    return length == size || length == 7 || length == 5
               ? arena_copy(&postmortem->arena, bytes, length)
               : NULL;
}

void pointer_describe(struct postmortem *postmortem, uint64_t pointer, enum access_kind access,
                      struct culprit *out)
{
    int64_t number = sign_extend(pointer, 8 * postmortem->arch->word_size);
    if (module_set_is_mapped(postmortem->modules, pointer & postmortem->arch->address_mask))
        out->look = access == ACCESS_EXECUTE                           ? LOOK_NOT_CODE
                    : pointer_is_bad(postmortem, pointer, ACCESS_READ) ? LOOK_PROTECTED
                                                                       : LOOK_READ_ONLY;
    else if (number > -SMALLEST_ADDRESS && number < SMALLEST_ADDRESS)
        out->look = number ? LOOK_SMALL_INTEGER : LOOK_NULL;
    else if ((out->poison = poison_of(pointer)))
        out->look = LOOK_POISON;
    else if ((out->text = text_of(postmortem, pointer)))
        out->look = LOOK_TEXT;
    else
        out->look = LOOK_UNMAPPED;
}
