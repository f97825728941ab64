#include "runtime/go/module_data.h"

#include "base/array.h"
#include "base/cursor.h"

enum { SEARCH_LIMIT = 256 << 20, PAGE_WORDS = 512, LONGEST_MATCH = 40 };

/* Words of the runtime's moduledata. A slice takes three. */
enum {
    HEADER,
    NAMES,
    UNITS = NAMES + 3,
    FILES = UNITS + 3,
    PROGRAMS = FILES + 3,
    FUNCTIONS = PROGRAMS + 3,
    TEXT = 22,
    DATA = 26,
    BSS = 28,
    TYPES = 37,
    MODULE_WORDS = TYPES + 2,
};
enum { LARGEST_HEADER = 256 };

bool go_search_words(const struct memory *memory, struct code_range range, size_t count,
                     go_word_test *test, void *context)
{
    uint64_t words[PAGE_WORDS + LONGEST_MATCH];
    uint64_t size = range.start < range.end ? MIN(range.end - range.start, SEARCH_LIMIT) : 0;
    for (uint64_t offset = -range.start % GO_WORD, starts; offset + GO_WORD <= size;
         offset += starts * GO_WORD) {
        uint64_t address = range.start + offset;
        starts = MIN(PAGE_WORDS - address / GO_WORD % PAGE_WORDS, (size - offset) / GO_WORD);
        size_t got = memory_read_some(memory, address, words, (starts + count) * GO_WORD) / GO_WORD;
        for (size_t i = 0; got && i < starts + count; i++)
            words[i] = i < got ? bytes_load(&words[i], GO_WORD, memory->big_endian) : 0;
        for (size_t i = 0; i < MIN(starts, got); i++)
            if (test(context, address + i * GO_WORD, &words[i]))
                return true;
    }
    return false;
}

/* It starts with a pointer to the function table, and slices of that table's parts in order. */
static bool is_module_data(void *context, uint64_t address, const uint64_t *words)
{
    if (words[NAMES] - words[HEADER] - 1 >= LARGEST_HEADER)
        return false;
    for (size_t slice = NAMES; slice <= FUNCTIONS; slice += 3)
        if (!words[slice + 1] || words[slice + 1] != words[slice + 2] ||
            words[slice + 3] < words[slice] + (slice < FUNCTIONS ? words[slice + 1] : 0))
            return false;
    *(struct go_module_data *)context = (struct go_module_data){
        .address = address,
        .table_header = words[HEADER],
        .names = {words[NAMES], words[NAMES + 1]},
        .units = {words[UNITS], words[UNITS + 1]},
        .files = {words[FILES], words[FILES + 1]},
        .programs = {words[PROGRAMS], words[PROGRAMS + 1]},
        .functions = {words[FUNCTIONS], words[FUNCTIONS + 1]},
        .text = {words[TEXT], words[TEXT + 1]},
        .data = {words[DATA], words[DATA + 1]},
        .bss = {words[BSS], words[BSS + 1]},
        .types = {words[TYPES], words[TYPES + 1]},
    };
    return words[TEXT] < words[TEXT + 1] && words[BSS] < words[BSS + 1];
}

bool go_module_data_find(const struct memory *memory, struct code_range within,
                         struct go_module_data *out)
{
    return go_search_words(memory, within, MODULE_WORDS, is_module_data, out);
}

bool go_is_goroutine(const struct memory *memory, uint64_t address)
{
    uint64_t self;
    return address && memory_read_word(memory, address + G_SAVED_SELF, &self) && self == address;
}

struct list_search {
    const struct memory *memory;
    struct go_slice longest;
};

/* The garbage collector keeps an older and so shorter copy of the list. One of the entries that are
 * tried may fail, so that a damaged record does not hide all the others. */
static bool consider_slice(void *context, uint64_t address, const uint64_t *words)
{
    enum { LONGEST_LIST = 1 << 28, TRIED = 4 };
    struct list_search *search = context;
    uint64_t count = words[1], capacity = words[2], entry, failures = 0;
    (void)address;
    if (count <= search->longest.count || count > capacity || capacity > LONGEST_LIST)
        return false;
    for (uint64_t i = 0; i < TRIED && failures <= 1; i++)
        failures += !memory_read_word(search->memory,
                                      words[0] + (count - 1) * i / (TRIED - 1) * GO_WORD, &entry) ||
                    !go_is_goroutine(search->memory, entry);
    if (failures <= 1)
        search->longest = (struct go_slice){words[0], count};
    return false;
}

struct go_slice go_goroutine_list_find(const struct memory *memory,
                                       const struct go_module_data *data)
{
    struct list_search search = {.memory = memory};
    go_search_words(memory, data->bss, 3, consider_slice, &search);
    return search.longest;
}
