/* std::type_info: a vtable pointer, a name, and then what its own class adds for the bases. */
#include "object/type_info.h"

#include "base/cursor.h"

#include <string.h>

enum { NAME_LIMIT = 16 << 10, NAME_WORD = 1, FIRST_BASE_WORD = 2, VIRTUAL_BASE_FLAG = 1 };

static uint64_t word_at(const struct memory *memory, uint64_t address, int64_t index)
{
    uint64_t word;
    return memory_read_word(memory, address + (uint64_t)index * memory->word_size, &word) ? word
                                                                                          : 0;
}

const char *type_info_name(const struct memory *memory, struct arena *arena, uint64_t type_info)
{
    bool complete;
    const char *name = memory_read_string(memory, arena, word_at(memory, type_info, NAME_WORD),
                                          NAME_LIMIT, &complete);
    if (!name || !complete)
        return "";
    name += *name == '*'; /* gcc's mark on a type with internal linkage */
    for (const char *at = name; *at; at++)
        if ((unsigned char)*at <= ' ')
            return "";
    return name;
}

enum type_info_kind type_info_kind(const struct memory *memory, uint64_t type_info)
{
    static const char *const names[] = {
        [TYPE_INFO_NO_BASE] = "N10__cxxabiv117__class_type_infoE",
        [TYPE_INFO_ONE_BASE] = "N10__cxxabiv120__si_class_type_infoE",
        [TYPE_INFO_BASES] = "N10__cxxabiv121__vmi_class_type_infoE",
    };
    char name[48] = "";
    uint64_t own = word_at(memory, word_at(memory, type_info, 0), -1);
    memory_read_some(memory, word_at(memory, own, NAME_WORD), name, sizeof name - 1);
    for (size_t kind = TYPE_INFO_NO_BASE; kind < COUNT_OF(names); kind++)
        if (!strcmp(name, names[kind]))
            return kind;
    return TYPE_INFO_OTHER;
}

static size_t add_direct_bases(const struct memory *memory, struct subobject of,
                               struct subobject all[SUBOBJECT_LIMIT], size_t count)
{
    enum type_info_kind kind = type_info_kind(memory, of.type_info);
    if (kind == TYPE_INFO_ONE_BASE && count < SUBOBJECT_LIMIT)
        all[count++] =
            (struct subobject){word_at(memory, of.type_info, FIRST_BASE_WORD), of.address};
    /* Two ints, flags and a count, and then for each base its type and its offset with flags. */
    uint64_t list = of.type_info + FIRST_BASE_WORD * (uint64_t)memory->word_size + 8, listed = 0;
    if (kind == TYPE_INFO_BASES)
        memory_read_unsigned(memory, list - 4, 4, &listed);
    for (int64_t i = 0; i < (int64_t)listed && count < SUBOBJECT_LIMIT; i++) {
        uint64_t flags = word_at(memory, list, 2 * i + 1);
        uint64_t offset = sign_extend(flags, 8 * memory->word_size) >> 8;
        if (flags & VIRTUAL_BASE_FLAG) /* the vtable has the offset */
            offset = sign_extend(word_at(memory, word_at(memory, of.address, 0) + offset, 0),
                                 8 * memory->word_size);
        all[count++] = (struct subobject){word_at(memory, list, 2 * i), of.address + offset};
    }
    return count;
}

size_t type_info_subobjects(const struct memory *memory, struct subobject all[SUBOBJECT_LIMIT])
{
    size_t count = 1;
    for (size_t i = 0; i < count; i++)
        count = add_direct_bases(memory, all[i], all, count);
    return count;
}
