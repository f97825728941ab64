/* Built against one version of CPython's headers: prints each number in corewalk's tables that
 * differs from them. */
#if __has_include(<Python.h>) /* the linter has none */
#define Py_BUILD_CORE 1
#include <Python.h>

#include <frameobject.h>
#include <internal/pycore_interp.h>
#include <internal/pycore_object.h>
#include <internal/pycore_runtime.h>
#include <structmember.h>

#define V PY_MINOR_VERSION
#ifdef Py_GIL_DISABLED
#define COLUMN FREE_THREADED_COLUMN
#else
#define COLUMN (V - OLDEST_MINOR)
#endif
#if V >= 11
#include <internal/pycore_dict.h>
#include <internal/pycore_frame.h>
#endif
#if V >= 14
#include <internal/pycore_interpframe.h>
#endif

/* The tables are data alone, and need nothing else of corewalk. */
#include "../../lib/runtime/python/layout.c" // NOLINT(bugprone-suspicious-include)

static struct {
    const char *name;
    long value, described_at;
    int has_no_header;
} real[LAYOUT_FIELD_COUNT];

#define IS(field, number) (real[field].name = #field, real[field].value = (long)(number))
#define AT(field, type, member) IS(field, offsetof(type, member))
#define DESCRIBED(field, member) (real[field].described_at = offsetof(_Py_DebugOffsets, member))

static void measure_threads(void)
{
    AT(RUNTIME_PREINITIALIZED, _PyRuntimeState, preinitialized);
    AT(RUNTIME_INTERPRETERS, _PyRuntimeState, interpreters.head);
    AT(INTERPRETER_NEXT, PyInterpreterState, next);
    AT(INTERPRETER_BUILTINS, PyInterpreterState, builtins);
    AT(GIL_HOLDER, struct _gil_runtime_state, last_holder);
    AT(GIL_LOCKED, struct _gil_runtime_state, locked);
    AT(GIL_CONDITION, struct _gil_runtime_state, cond);
    AT(THREAD_NEXT, PyThreadState, next);
    AT(THREAD_INTERPRETER, PyThreadState, interp);
    AT(THREAD_ID, PyThreadState, thread_id);
#if V == 10
    AT(INTERPRETER_THREADS, PyInterpreterState, tstate_head);
    AT(THREAD_FRAME, PyThreadState, frame);
    AT(CFRAME_PREVIOUS, CFrame, previous);
#else
    AT(INTERPRETER_THREADS, PyInterpreterState, threads.head);
    AT(THREAD_NATIVE_ID, PyThreadState, native_thread_id);
#endif
#if V <= 11
    AT(RUNTIME_GIL, _PyRuntimeState, ceval.gil);
    AT(INTERPRETER_MODULES, PyInterpreterState, modules);
#else
    AT(INTERPRETER_GIL, PyInterpreterState, ceval.gil);
    AT(INTERPRETER_MODULES, PyInterpreterState, imports.modules);
#endif
#if V == 11 || V == 12
    AT(CFRAME_FRAME, _PyCFrame, current_frame);
    AT(CFRAME_PREVIOUS, _PyCFrame, previous);
#endif
#if V <= 12
    AT(RUNTIME_MAIN_INTERPRETER, _PyRuntimeState, interpreters.main);
    AT(INTERPRETER_RUNTIME, PyInterpreterState, runtime);
    AT(THREAD_CFRAME, PyThreadState, cframe);
#else
    IS(RUNTIME_PREINITIALIZED, ABSENT); /* the cookie marks the runtime instead */
    AT(THREAD_FRAME, PyThreadState, current_frame);
#endif
}

static void measure_frames(void)
{
#if V == 10
    AT(FRAME_PREVIOUS, PyFrameObject, f_back);
    AT(FRAME_CODE, PyFrameObject, f_code);
    AT(FRAME_INSTRUCTION, PyFrameObject, f_lasti);
    AT(FRAME_NAMESPACE, PyFrameObject, f_locals);
    AT(FRAME_SLOTS, PyFrameObject, f_localsplus);
#else
    AT(FRAME_PREVIOUS, _PyInterpreterFrame, previous);
    AT(FRAME_NAMESPACE, _PyInterpreterFrame, f_locals);
    AT(FRAME_SLOTS, _PyInterpreterFrame, localsplus);
    AT(FRAME_OWNER, _PyInterpreterFrame, owner);
    IS(OWNER_GENERATOR, FRAME_OWNED_BY_GENERATOR);
#endif
#if V == 11 || V == 12
    AT(FRAME_CODE, _PyInterpreterFrame, f_code);
    AT(FRAME_INSTRUCTION, _PyInterpreterFrame, prev_instr);
#elif V >= 13
    AT(FRAME_CODE, _PyInterpreterFrame, f_executable);
    AT(FRAME_INSTRUCTION, _PyInterpreterFrame, instr_ptr);
#endif
#if V == 11
    AT(FRAME_IS_ENTRY, _PyInterpreterFrame, is_entry);
#elif V == 12 || V == 13
    IS(OWNER_ENTRY, FRAME_OWNED_BY_CSTACK);
#elif V >= 14
    IS(OWNER_ENTRY, FRAME_OWNED_BY_INTERPRETER);
#endif
}

static void measure_code(void)
{
    AT(CODE_FLAGS, PyCodeObject, co_flags);
    AT(CODE_ARGUMENT_COUNT, PyCodeObject, co_argcount);
    AT(CODE_KEYWORD_COUNT, PyCodeObject, co_kwonlyargcount);
    AT(CODE_FIRST_LINE, PyCodeObject, co_firstlineno);
    AT(CODE_FILE, PyCodeObject, co_filename);
    AT(CODE_NAME, PyCodeObject, co_name);
    AT(CODE_LINES, PyCodeObject, co_linetable);
#if V == 10
    AT(CODE_SLOT_NAMES, PyCodeObject, co_varnames);
    AT(CODE_CELL_NAMES, PyCodeObject, co_cellvars);
    AT(CODE_FREE_NAMES, PyCodeObject, co_freevars);
#else
    AT(CODE_QUALIFIED_NAME, PyCodeObject, co_qualname);
    AT(CODE_SLOT_NAMES, PyCodeObject, co_localsplusnames);
    AT(CODE_SLOT_KINDS, PyCodeObject, co_localspluskinds);
    AT(CODE_FIRST_TRACEABLE, PyCodeObject, _co_firsttraceable);
    AT(CODE_INSTRUCTIONS, PyCodeObject, co_code_adaptive);
#endif
}

static void measure_classes(void)
{
    AT(OBJECT_TYPE, PyObject, ob_type);
    AT(OBJECT_COUNT, PyVarObject, ob_size);
    AT(TYPE_NAME, PyTypeObject, tp_name);
    AT(TYPE_SIZE, PyTypeObject, tp_basicsize);
    AT(TYPE_ITEM_SIZE, PyTypeObject, tp_itemsize);
    AT(TYPE_FLAGS, PyTypeObject, tp_flags);
    AT(TYPE_MEMBERS, PyTypeObject, tp_members);
    AT(TYPE_BASE, PyTypeObject, tp_base);
    AT(TYPE_DICT_OFFSET, PyTypeObject, tp_dictoffset);
    IS(MEMBER_SIZE, sizeof(PyMemberDef));
    AT(MEMBER_TYPE, PyMemberDef, type);
    AT(MEMBER_OFFSET, PyMemberDef, offset);
#if V >= 11
    AT(TYPE_SHARED_KEYS, PyHeapTypeObject, ht_cached_keys);
    IS(FLAG_MANAGED_DICT, Py_TPFLAGS_MANAGED_DICT);
    static PyObject around[8];
    char *object = (char *)&around[4];
#endif
#if V == 11
    IS(MANAGED_DICT, object - (char *)_PyObject_ManagedDictPointer(&around[4]));
    IS(MANAGED_VALUES, object - (char *)_PyObject_ValuesPointer(&around[4]));
#elif V == 12
    IS(MANAGED_DICT, object - (char *)_PyObject_DictOrValuesPointer(&around[4]));
#elif V >= 13
    IS(MANAGED_DICT, object - (char *)_PyObject_ManagedDictPointer(&around[4]));
    IS(FLAG_INLINE_VALUES, Py_TPFLAGS_INLINE_VALUES);
#endif
}

static void measure_values(void)
{
    AT(STRING_LENGTH, PyASCIIObject, length);
    AT(STRING_STATE, PyASCIIObject, state);
    IS(STRING_ASCII_DATA, sizeof(PyASCIIObject));
    AT(STRING_COMPACT_DATA, PyUnicodeObject, data);
    _Static_assert(offsetof(PyUnicodeObject, data) == sizeof(PyCompactUnicodeObject), "one offset");
    AT(BYTES_DATA, PyBytesObject, ob_sval);
    AT(BYTEARRAY_DATA, PyByteArrayObject, ob_start);
    AT(FLOAT_VALUE, PyFloatObject, ob_fval);
    AT(CELL_CONTENTS, PyCellObject, ob_ref);
    AT(EXCEPTION_ARGUMENTS, PyBaseExceptionObject, args);
    AT(TUPLE_ITEMS, PyTupleObject, ob_item);
    AT(LIST_ITEMS, PyListObject, ob_item);
    AT(SET_USED, PySetObject, used);
    AT(SET_MASK, PySetObject, mask);
    AT(SET_TABLE, PySetObject, table);
    AT(DICT_USED, PyDictObject, ma_used);
    AT(DICT_KEYS, PyDictObject, ma_keys);
    AT(DICT_VALUES, PyDictObject, ma_values);
#if V <= 11
    AT(INTEGER_DIGITS, PyLongObject, ob_digit);
#else
    AT(INTEGER_DIGITS, PyLongObject, long_value.ob_digit);
    _Static_assert(offsetof(PyLongObject, long_value.lv_tag) == offsetof(PyVarObject, ob_size),
                   "the tag replaced the count");
#endif
#if V == 10
    /* No installed header has 3.10's keys. The tests of values read real dicts. */
    real[KEYS_SIZE].has_no_header = real[KEYS_ENTRY_COUNT].has_no_header = 1;
    real[KEYS_INDEXES].has_no_header = real[VALUES_ITEMS].has_no_header = 1;
#else
    AT(KEYS_LOG2_INDEX_BYTES, PyDictKeysObject, dk_log2_index_bytes);
    AT(KEYS_KIND, PyDictKeysObject, dk_kind);
    AT(KEYS_ENTRY_COUNT, PyDictKeysObject, dk_nentries);
    AT(KEYS_INDEXES, PyDictKeysObject, dk_indices);
    AT(VALUES_ITEMS, PyDictValues, values);
#endif
#if V >= 13
    AT(VALUES_CAPACITY, PyDictValues, capacity);
    AT(VALUES_ARE_VALID, PyDictValues, valid);
#endif
}

static void measure_string_state(void)
{
    static PyASCIIObject string;
    uint32_t bits;
    string.state.kind = string.state.compact = string.state.ascii = 1;
    memcpy(&bits, &string.state, sizeof bits);
    int shift = __builtin_ctz(bits);
    IS(STRING_KIND_SHIFT, bits >> shift == (1 | 1 << 3 | 1 << 4) ? shift : ABSENT);
}

static void measure_free_threading(void)
{
#ifdef Py_GIL_DISABLED
    AT(FRAME_CODE_COPY, _PyInterpreterFrame, tlbc_index);
    AT(CODE_COPIES, PyCodeObject, co_tlbc);
    AT(COPIES_ITEMS, _PyCodeArray, entries);
    AT(OBJECT_OWN_REFERENCES, PyObject, ob_ref_local);
    AT(OBJECT_SHARED_REFERENCES, PyObject, ob_ref_shared);
#endif
}

static void measure_description(void)
{
#if V >= 13
    _Static_assert(offsetof(_PyRuntimeState, debug_offsets.cookie) == 0, "it comes first");
    _Static_assert(offsetof(_Py_DebugOffsets, version) == DESCRIPTION_VERSION, "version");
    _Static_assert(offsetof(_Py_DebugOffsets, free_threaded) == DESCRIPTION_FREE_THREADED, "build");
    DESCRIBED(RUNTIME_INTERPRETERS, runtime_state.interpreters_head);
    DESCRIBED(INTERPRETER_NEXT, interpreter_state.next);
    DESCRIBED(INTERPRETER_THREADS, interpreter_state.threads_head);
    DESCRIBED(INTERPRETER_MODULES, interpreter_state.imports_modules);
    DESCRIBED(INTERPRETER_BUILTINS, interpreter_state.builtins);
    DESCRIBED(INTERPRETER_GIL, interpreter_state.ceval_gil);
    DESCRIBED(THREAD_NEXT, thread_state.next);
    DESCRIBED(THREAD_INTERPRETER, thread_state.interp);
    DESCRIBED(THREAD_FRAME, thread_state.current_frame);
    DESCRIBED(THREAD_ID, thread_state.thread_id);
    DESCRIBED(THREAD_NATIVE_ID, thread_state.native_thread_id);
    DESCRIBED(FRAME_PREVIOUS, interpreter_frame.previous);
    DESCRIBED(FRAME_CODE, interpreter_frame.executable);
    DESCRIBED(FRAME_INSTRUCTION, interpreter_frame.instr_ptr);
    DESCRIBED(FRAME_SLOTS, interpreter_frame.localsplus);
    DESCRIBED(FRAME_OWNER, interpreter_frame.owner);
    DESCRIBED(CODE_FILE, code_object.filename);
    DESCRIBED(CODE_NAME, code_object.name);
    DESCRIBED(CODE_QUALIFIED_NAME, code_object.qualname);
    DESCRIBED(CODE_LINES, code_object.linetable);
    DESCRIBED(CODE_FIRST_LINE, code_object.firstlineno);
    DESCRIBED(CODE_ARGUMENT_COUNT, code_object.argcount);
    DESCRIBED(CODE_SLOT_NAMES, code_object.localsplusnames);
    DESCRIBED(CODE_SLOT_KINDS, code_object.localspluskinds);
    DESCRIBED(CODE_INSTRUCTIONS, code_object.co_code_adaptive);
    DESCRIBED(OBJECT_TYPE, pyobject.ob_type);
    DESCRIBED(TYPE_NAME, type_object.tp_name);
    DESCRIBED(TYPE_FLAGS, type_object.tp_flags);
    DESCRIBED(TUPLE_ITEMS, tuple_object.ob_item);
    DESCRIBED(STRING_ASCII_DATA, unicode_object.asciiobject_size);
#endif
}

int main(void)
{
    measure_threads();
    measure_frames();
    measure_code();
    measure_classes();
    measure_values();
    measure_string_state();
    measure_free_threading();
    measure_description();
    int checked = 0;
    for (int field = 0; field < LAYOUT_FIELD_COUNT; field++) {
        const char *name = real[field].name ? real[field].name : "?";
        long wanted = real[field].name ? real[field].value : ABSENT;
        if (real[field].has_no_header)
            continue;
        checked++;
        if (LAYOUTS[field][COLUMN] != wanted)
            printf("field %d (%s) is %ld\n", field, name, wanted);
#if V >= 13
        if (DESCRIBED_AT[field][V - FIRST_DESCRIBED_MINOR] != real[field].described_at)
            printf("field %d (%s) is described at %ld\n", field, name, real[field].described_at);
#endif
    }
    printf("checked %d\n", checked);
    return 0;
}
#endif
