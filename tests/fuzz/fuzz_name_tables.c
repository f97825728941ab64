/* The readers of .gdb_index and .debug_names. The input is a byte order, a name, the size and bytes
 * of .debug_str, and a section, which is read as each of the two. */
#include "dwarf/name_tables.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct cursor input = cursor_over(bytes, size, false);
    bool big_endian = cursor_unsigned(&input, 1) % 2;
    const char *name = cursor_string(&input);
    size_t strings_size = cursor_unsigned(&input, 2);
    const uint8_t *strings = cursor_take(&input, strings_size);
    if (input.failed)
        return 0;
    struct cursor section = cursor_over(bytes + input.offset, cursor_remaining(&input), big_endian);
    struct listed_units units = {0};
    name_tables_search_gdb_index(section, name, &units);
    name_tables_search_debug_names(section, cursor_over(strings, strings_size, big_endian), name,
                                   &units);
    REQUIRE(units.count <= LISTED_UNIT_LIMIT);
    while (units.count) {
        uint64_t last = units.offsets[--units.count];
        REQUIRE(!listed_units_have(&units, last));
    }
    return 0;
}
