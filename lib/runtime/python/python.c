/* CPython: a script's frames and variables, the names of threads, and the holder of the GIL. */
#include "base/text.h"
#include "process/futex.h"
#include "process/roles.h"
#include "process/script.h"
#include "runtime/python/fatal.h"
#include "runtime/python/values.h"
#include "runtime/runtimes.h"

struct state {
    struct cpython python;
    struct python_values values;
    struct map places;  /* by code and line */
    struct map holders; /* by each word that a waiter for a GIL may sleep on */
};

/* What an interpreted frame points to. */
struct record {
    const struct python_call *call;
    struct python_locals locals;
    struct variable *variables; /* one for each of those, once they are asked for */
};

static struct state *state_of(struct postmortem *postmortem, bool *is_new)
{
    return runtime_state(postmortem, &PYTHON_RUNTIME, sizeof(struct state), is_new);
}

static bool detect(struct postmortem *postmortem)
{
    return cpython_is_mapped(postmortem->core);
}

static bool owns(const struct place *place, const struct place_level *level)
{
    const struct module *module = place->module;
    if (!module || !module->is_executable)
        return module && strstr(module->path, "/lib-dynload/");
    return cpython_is_program_name(module->path) ||
           (level->function && name_is_listed(PATTERNS("_Py*", "Py*"), level->function));
}

/* Installed packages count as the program's own, as any native library does that is no runtime. */
static bool is_standard_library(const char *file)
{
    return text_starts_with(file, "<frozen ") ||
           ((strstr(file, "/lib/python3.") || strstr(file, "/lib64/python3.")) &&
            !strstr(file, "/site-packages/") && !strstr(file, "/dist-packages/"));
}

static const struct place *place_of(struct postmortem *postmortem, struct state *state,
                                    const struct python_call *call)
{
    const struct python_code *code = call->code;
    uint64_t key[] = {code->address, call->line};
    const struct place *place = map_get_bytes(&state->places, key, sizeof key);
    if (place)
        return place;
    bool says_more = code->qualified_name && strcmp(code->qualified_name, code->name) != 0;
    struct place_level level = {.function = code->name,
                                .qualified_name = says_more ? code->qualified_name : NULL,
                                .file = code->file,
                                .line = call->line,
                                .language = LANGUAGE_PYTHON};
    place = script_place_create(postmortem, level, is_standard_library(code->file));
    return place &&
                   map_put_bytes(&state->places, &postmortem->arena, key, sizeof key, (void *)place)
               ? place
               : NULL;
}

static void splice(struct postmortem *postmortem, struct state *state,
                   const struct python_thread *thread, struct stack *stack)
{
    size_t count = thread->calls.count;
    struct script_call *calls = arena_alloc(&postmortem->arena, count + 1, sizeof *calls);
    struct record *records = arena_alloc(&postmortem->arena, count + 1, sizeof *records);
    if (!calls || !records)
        return;
    for (size_t i = 0; i < count; i++) {
        const struct python_call *call = records[i].call = &thread->calls.items[i];
        calls[i] =
            (struct script_call){place_of(postmortem, state, call), call->anchor, records + i};
        if (!calls[i].place)
            return;
    }
    script_splice(postmortem, stack, calls, count);
}

static void note_holder(struct postmortem *postmortem, struct state *state,
                        const struct python_thread *holder)
{
    enum { CONDITION_SIZE = 48 };
    uint64_t condition = holder->held_gil + state->python.at[GIL_CONDITION];
    for (unsigned at = 0; at < CONDITION_SIZE; at += sizeof(uint32_t))
        if (!map_get(&state->holders, condition + at))
            map_put(&state->holders, &postmortem->arena, condition + at, (void *)holder);
}

static void warn_of_no_stacks(struct postmortem *postmortem, const struct cpython *python,
                              enum cpython_finding finding)
{
    struct warnings *warnings = &postmortem->warnings;
    if (finding == CPYTHON_UNREADABLE)
        warnings_add(warnings, "python_damaged",
                     "%s: the interpreter's state is not in the core, or it was not running, so "
                     "the stacks have only native frames",
                     python->path);
    else if (finding == CPYTHON_UNKNOWN_VERSION)
        warnings_add(warnings, "python_unsupported",
                     "%s is Python %s, and corewalk reads 3.%d to 3.%d, so the stacks have only "
                     "native frames",
                     python->path, python->version, OLDEST_MINOR, NEWEST_MINOR);
    else if (finding == CPYTHON_UNKNOWN_BUILD)
        warnings_add(warnings, "python_unsupported",
                     "%s is a build of Python %s that corewalk cannot read (32-bit, big-endian, an "
                     "alpha or beta, free-threaded before 3.14, or tracing references), so the "
                     "stacks have only native frames",
                     python->path, python->version);
}

static void add_scripts(struct postmortem *postmortem, struct state *state)
{
    const struct core *core = postmortem->core;
    struct python_threads threads = python_threads_read(&state->python, core);
    size_t cut_count = 0;
    int32_t first_cut = 0;
    for (size_t i = 0; i < threads.list.count; i++) {
        const struct python_thread *thread = &threads.list.items[i];
        if (!thread->native)
            continue;
        struct stack *stack = &postmortem->stacks[thread->native - core->threads.items];
        /* Each splice copies the stack, and a sound process nests few interpreters. */
        if (thread->calls.count && cpython_spend(&state->python, 8 * (uint64_t)stack->count))
            splice(postmortem, state, thread, stack);
        stack->name = thread->name ? thread->name : stack->name;
        stack->holds_gil |= thread->held_gil != 0;
        if (thread->held_gil)
            note_holder(postmortem, state, thread);
        if (thread->is_cut && !cut_count++)
            first_cut = thread->native->tid;
    }
    if (threads.is_cut)
        warnings_add(&postmortem->warnings, "python_damaged",
                     "Python's list of threads is damaged or not in the core, so some threads may "
                     "lack their script frames");
    if (cut_count)
        warnings_add(&postmortem->warnings, "python_damaged",
                     "the older Python frames of thread %d%s are damaged or not in the core",
                     first_cut, cut_count > 1 ? " and others" : "");
}

/* The interpreter lists its threads itself, so the first call does them all. */
static void revise_stack(struct postmortem *postmortem, struct stack *stack)
{
    (void)stack;
    bool is_new;
    struct state *state = state_of(postmortem, &is_new);
    if (!state || !is_new)
        return;
    /* Searching the core's own memory opens no file. */
    enum cpython_finding finding =
        cpython_find(postmortem->core, &postmortem->core->memory, postmortem->memory,
                     &postmortem->arena, &state->python);
    state->values =
        (struct python_values){.python = &state->python,
                               .label_count = &value_reader_types(postmortem->values)->label_count};
    if (finding == CPYTHON_FOUND)
        add_scripts(postmortem, state);
    else
        warn_of_no_stacks(postmortem, &state->python, finding);
}

/* The wait has a timeout, but only to ask the holder to let go, and then it starts again. */
static bool find_wait(struct postmortem *postmortem, const struct stack *stack,
                      const struct futex_wait *futex, struct thread_wait *out)
{
    bool is_new;
    const struct state *state = state_of(postmortem, &is_new);
    const struct python_thread *holder =
        state && futex ? map_get(&state->holders, futex->address) : NULL;
    if (!holder || holder->native == stack->thread)
        return false;
    *out = (struct thread_wait){.tid = out->tid,
                                .kind = WAIT_CONDITION,
                                .address = holder->held_gil,
                                .futex = futex->address,
                                .name = "GIL",
                                .held_by = holder->native->tid};
    return true;
}

/* This takes lasting memory for each frame, which keeps a report's helper processes away from
 * Python's variables. They could not share the effort that reading them spends. */
static bool list_variables(struct postmortem *postmortem, const struct frame *frame,
                           struct variable_list *out)
{
    bool is_new;
    struct state *state = state_of(postmortem, &is_new);
    struct record *record = frame->script;
    if (!state || frame->at.place->levels->language != LANGUAGE_PYTHON)
        return false;
    if (!record->variables) {
        record->locals = python_locals_read(&state->python, record->call);
        size_t count = record->locals.list.count;
        record->variables = arena_alloc(&postmortem->arena, count + 1, sizeof(struct variable));
        for (size_t i = 0; record->variables && i < count; i++) {
            const struct python_local *local = &record->locals.list.items[i];
            record->variables[i] =
                (struct variable){.name = local->name,
                                  .role = local->is_argument ? ROLE_ARGUMENT : ROLE_LOCAL,
                                  .id = i};
        }
    }
    *out =
        (struct variable_list){record->variables, record->locals.list.count, record->locals.is_cut};
    return record->variables != NULL;
}

static bool read_value(struct postmortem *postmortem, const struct frame *frame,
                       const struct variable *variable, const struct value_limits *limits,
                       struct arena *scratch, struct value *out)
{
    bool is_new;
    struct state *state = state_of(postmortem, &is_new);
    const struct record *record = frame->script;
    return state && frame->at.place->levels->language == LANGUAGE_PYTHON &&
           python_value_read(&state->values, &record->locals.list.items[variable->id], limits,
                             scratch, out);
}

static bool identify_value(struct postmortem *postmortem, const struct frame *frame,
                           const struct variable *variable, struct value_identity *out)
{
    bool is_new;
    struct state *state = state_of(postmortem, &is_new);
    const struct record *record = frame->script;
    return state && frame->at.place->levels->language == LANGUAGE_PYTHON &&
           python_value_identify(&state->values, &record->locals.list.items[variable->id], out);
}

const struct runtime PYTHON_RUNTIME = {
    .name = "python",
    .detect = detect,
    .code = {.modules = PATTERNS("libpython*", "libffi*"),
             .source_parts = PATTERNS("/include/python3."),
             .owns = owns},
    .revise_stack = revise_stack,
    .list_script_variables = list_variables,
    .read_script_value = read_value,
    .identify_script_value = identify_value,
    .find_wait = find_wait,
    .explain_abort = python_explain_abort,
};
