/* Where CPython keeps things, in its builds for 64-bit little-endian Linux.
 * tests/programs/python_layout.c checks the numbers against each build's own headers. */
#pragma once

#include <stdint.h>

enum { OLDEST_MINOR = 10, FIRST_DESCRIBED_MINOR = 13, NEWEST_MINOR = 14 };

/* The table has a column for each version, and then one for the newest without a GIL. */
enum { FREE_THREADED_COLUMN = NEWEST_MINOR - OLDEST_MINOR + 1, LAYOUT_COLUMNS };

enum { ABSENT = -1 };

/* Offsets in bytes, but for the sizes, flags and constants that say so. */
enum layout_field {
    RUNTIME_PREINITIALIZED,
    RUNTIME_INTERPRETERS,
    RUNTIME_MAIN_INTERPRETER,
    RUNTIME_GIL,
    INTERPRETER_NEXT,
    INTERPRETER_THREADS,
    INTERPRETER_RUNTIME,
    INTERPRETER_MODULES,
    INTERPRETER_BUILTINS,
    INTERPRETER_GIL, /* a pointer */
    GIL_HOLDER,
    GIL_LOCKED,
    GIL_CONDITION, /* which its waiters sleep on */
    THREAD_NEXT,
    THREAD_INTERPRETER,
    THREAD_FRAME,
    THREAD_CFRAME,
    THREAD_ID,
    THREAD_NATIVE_ID,
    CFRAME_FRAME,
    CFRAME_PREVIOUS,
    FRAME_PREVIOUS,
    FRAME_CODE,
    FRAME_INSTRUCTION, /* an index in 3.10, and then a pointer */
    FRAME_NAMESPACE,
    FRAME_SLOTS,
    FRAME_IS_ENTRY,
    FRAME_OWNER,
    FRAME_CODE_COPY, /* which of CODE_COPIES it runs */
    OWNER_GENERATOR,
    OWNER_ENTRY,
    CODE_FLAGS,
    CODE_ARGUMENT_COUNT,
    CODE_KEYWORD_COUNT,
    CODE_FIRST_LINE,
    CODE_FILE,
    CODE_NAME,
    CODE_QUALIFIED_NAME,
    CODE_LINES,
    CODE_SLOT_NAMES,
    CODE_SLOT_KINDS,
    CODE_CELL_NAMES,
    CODE_FREE_NAMES,
    CODE_FIRST_TRACEABLE,
    CODE_INSTRUCTIONS,
    CODE_COPIES, /* without a GIL, threads specialise their own copies of the instructions */
    COPIES_ITEMS,
    OBJECT_OWN_REFERENCES, /* without a GIL, those of the thread that made it */
    OBJECT_SHARED_REFERENCES,
    OBJECT_TYPE,
    OBJECT_COUNT,
    TYPE_NAME,
    TYPE_SIZE,
    TYPE_ITEM_SIZE,
    TYPE_FLAGS,
    TYPE_MEMBERS,
    TYPE_BASE,
    TYPE_DICT_OFFSET,
    TYPE_SHARED_KEYS,
    FLAG_MANAGED_DICT,
    FLAG_INLINE_VALUES,
    MEMBER_SIZE,
    MEMBER_TYPE,
    MEMBER_OFFSET,
    MANAGED_DICT,   /* back from the object */
    MANAGED_VALUES, /* likewise */
    STRING_LENGTH,
    STRING_STATE,
    STRING_KIND_SHIFT, /* of the bits in that: the size of a character, compact, ASCII */
    STRING_ASCII_DATA,
    STRING_COMPACT_DATA, /* where a subclass has a pointer to its data */
    BYTES_DATA,
    BYTEARRAY_DATA,
    INTEGER_DIGITS,
    FLOAT_VALUE,
    CELL_CONTENTS,
    EXCEPTION_ARGUMENTS,
    TUPLE_ITEMS,
    LIST_ITEMS,
    SET_USED,
    SET_MASK,
    SET_TABLE,
    DICT_USED,
    DICT_KEYS,
    DICT_VALUES,
    KEYS_SIZE,
    KEYS_LOG2_INDEX_BYTES,
    KEYS_KIND,
    KEYS_ENTRY_COUNT,
    KEYS_INDEXES,
    VALUES_CAPACITY,
    VALUES_ARE_VALID,
    VALUES_ITEMS,
    LAYOUT_FIELD_COUNT
};

extern const int16_t LAYOUTS[LAYOUT_FIELD_COUNT][LAYOUT_COLUMNS];

/* From 3.13 on, the runtime starts with _Py_DebugOffsets. This is where that has a field's offset,
 * which overrules the table; or 0. */
extern const int16_t DESCRIBED_AT[LAYOUT_FIELD_COUNT][NEWEST_MINOR - FIRST_DESCRIBED_MINOR + 1];

#define DESCRIPTION_COOKIE "xdebugpy"
enum { DESCRIPTION_VERSION = 8, DESCRIPTION_FREE_THREADED = 16 };
