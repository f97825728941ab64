/* What can be found of Go's runtime in memory alone, with no file, symbol or version. */
#pragma once

#include "target/code.h"

/* Every target that has a struct go_abi has words of 64 bits. */
enum { GO_WORD = 8 };

/* The start of a goroutine's record, which the linker and runtime/cgo rely on. */
enum {
    G_STACK_LOW = 0,
    G_STACK_HIGH = 8,
    G_MACHINE = 48,
    G_SAVED_SP = 56,
    G_SAVED_PC = 64,
    G_SAVED_SELF = 72,
};

struct go_slice {
    uint64_t address, count;
};

/* The runtime's `moduledata`, in which the linker says where everything lies. */
struct go_module_data {
    uint64_t address;
    uint64_t table_header;
    struct go_slice names, units, files, programs, functions;
    struct code_range text, data, bss, types;
};

/* Searches a module's initialised data. */
bool go_module_data_find(const struct memory *memory, struct code_range within,
                         struct go_module_data *out);

/* The runtime's `allgs`, a slice of pointers to every goroutine's record. Empty if none is found.
 */
struct go_slice go_goroutine_list_find(const struct memory *memory,
                                       const struct go_module_data *data);
bool go_is_goroutine(const struct memory *memory, uint64_t address);

/* Calls `test` for each word of a range with the `count` words that start there, until it returns
 * true. Words that the core lacks read as zeros. */
typedef bool go_word_test(void *context, uint64_t address, const uint64_t *words);
bool go_search_words(const struct memory *memory, struct code_range range, size_t count,
                     go_word_test *test, void *context);
