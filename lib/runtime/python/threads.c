#include "runtime/python/threads.h"

#include "runtime/python/object.h"

enum {
    CALL_LIMIT = 1 << 21,  /* over all threads */
    STATE_LIMIT = 1 << 18, /* of interpreters and threads; a core has no more threads either */
    INSTRUCTION_SIZE = 2,
    LONGEST_CODE = 1 << 28,
    /* From a pthread_t up to its thread pointer: 0 on x86, and 30 KiB on PowerPC. */
    DESCRIPTOR_REACH = 36 << 10,
};

struct native_thread {
    uint64_t inverted_pointer; /* so that a search finds the first at or after an address */
    const struct core_thread *thread;
};

struct reader {
    struct cpython *python;
    ARRAY(struct native_thread) by_pointer;
    struct map by_tid;
    struct map seen; /* interpreters and threads, against lists that loop */
    size_t calls_left, state_count;
    struct python_threads found;
};

/* 3.14 keeps flags in the low bits of a frame's references. */
static uint64_t untagged(uint64_t reference)
{
    return reference & ~UINT64_C(3);
}

static uint64_t first_instruction(const struct cpython *python, uint64_t frame,
                                  const struct python_code *code)
{
    uint64_t copy = cpython_number(python, frame, FRAME_CODE_COPY, 4);
    if (!copy)
        return code->address + python->at[CODE_INSTRUCTIONS];
    uint64_t copies = cpython_word(python, code->address, CODE_COPIES);
    return cpython_word(python, copies + copy * CPYTHON_WORD, COPIES_ITEMS);
}

enum frame_state { FRAME_RUNS, FRAME_IS_HIDDEN, FRAME_IS_DAMAGED };

static enum frame_state read_call(struct cpython *python, uint64_t frame, struct python_call *out)
{
    struct python_code *code = code_at(python, untagged(cpython_word(python, frame, FRAME_CODE)));
    uint64_t position;
    bool is_index = !cpython_has(python, CODE_INSTRUCTIONS);
    if (!code || !cpython_read(python, frame, FRAME_INSTRUCTION, is_index ? 4 : 8, &position))
        return FRAME_IS_DAMAGED;
    int64_t offset = is_index ? (int64_t)(int32_t)position * INSTRUCTION_SIZE
                              : (int64_t)(position - first_instruction(python, frame, code));
    bool is_in_code = offset >= -INSTRUCTION_SIZE && offset < LONGEST_CODE;
    /* Python's own traceback leaves out a call that is still setting up its variables. */
    int64_t prologue = (int64_t)cpython_number(python, code->address, CODE_FIRST_TRACEABLE, 4);
    if (!is_index && is_in_code && offset < prologue * INSTRUCTION_SIZE &&
        (int)cpython_number(python, frame, FRAME_OWNER, 1) != python->at[OWNER_GENERATOR])
        return FRAME_IS_HIDDEN;
    *out = (struct python_call){frame, 0, code, is_in_code ? code_line(python, code, offset) : 0};
    return FRAME_RUNS;
}

static void anchor_newer_calls(struct python_thread *thread, uint64_t anchor)
{
    if (thread->calls.count && !thread->calls.items[thread->calls.count - 1].anchor)
        thread->calls.items[thread->calls.count - 1].anchor = anchor;
}

/* The chain has come round to a frame again. Drops the calls from its first repetition on. */
static void cut_loop(struct python_thread *thread)
{
    const struct python_call *calls = thread->calls.items;
    size_t count = thread->calls.count, period = 1;
    while (period < count && calls[count - 1 - period].frame != calls[count - 1].frame)
        period++;
    while (count > period && calls[count - 1 - period].frame == calls[count - 1].frame)
        count--;
    thread->calls.count = count;
}

/* Each call of the evaluation loop runs one frame in 3.10, and later all those up to an entry
 * frame. It leaves a mark on the C stack: a `cframe` up to 3.11, and then the entry frame itself.
 */
static bool read_calls(struct reader *reader, uint64_t state, struct python_thread *thread)
{
    struct cpython *python = reader->python;
    uint64_t cframe = cpython_word(python, state, THREAD_CFRAME), frame, milestone = 0;
    if (!cpython_read(python, state, THREAD_FRAME, CPYTHON_WORD, &frame) &&
        !cpython_read(python, cframe, CFRAME_FRAME, CPYTHON_WORD, &frame))
        return false;
    bool has_entry_frames = cpython_has(python, OWNER_ENTRY);
    for (size_t steps = 1; frame; steps++) {
        struct python_call call;
        if (has_entry_frames &&
            (int)cpython_number(python, frame, FRAME_OWNER, 1) >= python->at[OWNER_ENTRY]) {
            anchor_newer_calls(thread, frame);
        } else {
            enum frame_state found = read_call(python, frame, &call);
            if (found == FRAME_IS_DAMAGED ||
                (found == FRAME_RUNS && !ARRAY_PUSH(python->arena, &thread->calls, call)))
                return false;
        }
        if (!has_entry_frames && (!cpython_has(python, FRAME_IS_ENTRY) ||
                                  cpython_number(python, frame, FRAME_IS_ENTRY, 1))) {
            anchor_newer_calls(thread, cframe);
            cframe = cpython_word(python, cframe, CFRAME_PREVIOUS);
        }
        if (frame == milestone) {
            cut_loop(thread);
            return false;
        }
        milestone = steps & (steps - 1) ? milestone : frame;
        if (!reader->calls_left ||
            !cpython_read(python, frame, FRAME_PREVIOUS, CPYTHON_WORD, &frame))
            return false;
        reader->calls_left--;
    }
    return true;
}

/* The thread pointer comes first: 3.10 records no tid, and a recorded one is out of date after a
 * fork, or differs from the core's if that was taken from outside a container. */
static const struct core_thread *find_native(const struct reader *reader, uint64_t state,
                                             uint64_t id)
{
    const struct native_thread *next = array_find_at_or_before(
        reader->by_pointer.items, reader->by_pointer.count, sizeof *next, ~id);
    if (next && ~next->inverted_pointer - id < DESCRIPTOR_REACH)
        return next->thread;
    return map_get(&reader->by_tid, cpython_word(reader->python, state, THREAD_NATIVE_ID));
}

static bool is_new(struct reader *reader, uint64_t address)
{
    return reader->state_count++ < STATE_LIMIT && !map_get(&reader->seen, address) &&
           map_put(&reader->seen, reader->python->arena, address, reader);
}

static uint64_t find_gil(const struct cpython *python, uint64_t interpreter)
{
    return cpython_has(python, RUNTIME_GIL) ? python->runtime + python->at[RUNTIME_GIL]
                                            : cpython_word(python, interpreter, INTERPRETER_GIL);
}

/* threading._active maps each pthread_t to its Thread. */
static void name_threads(struct reader *reader, uint64_t interpreter, size_t first)
{
    struct cpython *python = reader->python;
    struct map names = {0};
    uint64_t modules = cpython_word(python, interpreter, INTERPRETER_MODULES);
    uint64_t threading = dict_walk_find(python, dict_walk_start(python, modules), "threading");
    uint64_t active = dict_walk_find(python, dict_walk_of_instance(python, threading), "_active");
    struct dict_walk walk = dict_walk_start(python, active);
    for (uint64_t key, value, id; dict_walk_next(python, &walk, &key, &value);) {
        uint64_t name = dict_walk_find(python, dict_walk_of_instance(python, value), "_name");
        if (integer_of(python, key, &id) && !map_get(&names, id))
            map_put(&names, python->arena, id, (void *)name_in(python, name));
    }
    for (size_t i = first; i < reader->found.list.count; i++)
        reader->found.list.items[i].name = map_get(&names, reader->found.list.items[i].id);
}

static bool read_threads_of(struct reader *reader, uint64_t interpreter)
{
    struct cpython *python = reader->python;
    uint64_t gil = find_gil(python, interpreter), state;
    bool is_locked = cpython_number(python, gil, GIL_LOCKED, 4) == 1;
    uint64_t holder = is_locked ? cpython_word(python, gil, GIL_HOLDER) : 0;
    if (!cpython_read(python, interpreter, INTERPRETER_THREADS, CPYTHON_WORD, &state))
        return false;
    while (state) {
        if (cpython_word(python, state, THREAD_INTERPRETER) != interpreter ||
            !is_new(reader, state))
            return false;
        struct python_thread thread = {.id = cpython_word(python, state, THREAD_ID),
                                       .held_gil = state == holder ? gil : 0};
        thread.native = find_native(reader, state, thread.id);
        thread.is_cut = thread.native && !read_calls(reader, state, &thread);
        if (!ARRAY_PUSH(python->arena, &reader->found.list, thread) ||
            !cpython_read(python, state, THREAD_NEXT, CPYTHON_WORD, &state))
            return false;
    }
    return true;
}

static void index_native_threads(struct reader *reader, const struct core *core)
{
    struct arena *arena = reader->python->arena;
    for (size_t i = 0; i < core->threads.count; i++) {
        const struct core_thread *thread = &core->threads.items[i];
        uint64_t pointer;
        if (arch_thread_pointer(core->arch, &thread->notes, &pointer))
            (void)ARRAY_PUSH(arena, &reader->by_pointer, (struct native_thread){~pointer, thread});
        else if (thread->tid && !map_get(&reader->by_tid, (uint32_t)thread->tid))
            map_put(&reader->by_tid, arena, (uint32_t)thread->tid, (void *)thread);
    }
    array_sort_by_key(reader->by_pointer.items, reader->by_pointer.count,
                      sizeof(struct native_thread));
}

struct python_threads python_threads_read(struct cpython *python, const struct core *core)
{
    struct reader reader = {python, .calls_left = CALL_LIMIT};
    index_native_threads(&reader, core);
    uint64_t interpreter;
    bool is_read =
        cpython_read(python, python->runtime, RUNTIME_INTERPRETERS, CPYTHON_WORD, &interpreter);
    while (is_read && interpreter && is_new(&reader, interpreter)) {
        size_t first = reader.found.list.count;
        reader.found.is_cut |= !read_threads_of(&reader, interpreter);
        name_threads(&reader, interpreter, first);
        is_read = cpython_read(python, interpreter, INTERPRETER_NEXT, CPYTHON_WORD, &interpreter);
    }
    reader.found.is_cut |= !is_read || interpreter;
    return reader.found;
}
