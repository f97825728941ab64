/* What corewalk knows of one runtime: a C or C++ library, a language, a sanitizer.
 *
 * Each is one folder under lib/runtime/ and one row in runtime/runtimes.c. Every member but the
 * name is optional. Hooks are asked in the table's order, and the first that returns true wins. */
#pragma once

#include "process/postmortem.h"

struct allocator;
struct futex_wait;
struct inquest;
struct location;
struct thread_wait;
struct unwind_guide;

/* A list of patterns for name_is_listed. */
#define PATTERNS(...) ((const char *const[]){__VA_ARGS__, NULL})

struct machinery_names {
    unsigned kind;            /* an enum machinery */
    const char *const *names; /* without leading underscores, "GI_" or "libc_" */
};

/* How the runtime's code is told from the program's, also where it is linked in or inlined. */
struct runtime_code {
    const char *const *modules;        /* file names */
    const char *const *reserved_names; /* functions that no program may define */
    const char *const *common_names;   /* those that are the runtime's if they have no debug info */
    const char *const *source_starts;  /* how the paths of its sources start */
    const char *const *source_parts;   /* what they contain */
    bool (*owns)(const struct place *place, const struct place_level *level);
    const struct machinery_names *machinery; /* up to one with no names */
};

struct runtime {
    const char *name;
    /* Whether the process has this runtime. If not, no other hook is called. A runtime that can be
     * linked in and stripped has no such test: its hooks look for evidence when they are asked. */
    bool (*detect)(struct postmortem *postmortem);
    struct runtime_code code;

    /* Called once for each code address, with what symbols and DWARF say of it. It may change that,
     * or give the place other levels from the postmortem's arena. */
    bool (*describe_code)(struct postmortem *postmortem, struct place *place);
    /* Called once all threads have been unwound. If it adds modules, they are unwound again. */
    bool (*add_modules)(struct postmortem *postmortem);
    /* Called for each thread once all have been unwound, to correct or add to its frames. */
    void (*revise_stack)(struct postmortem *postmortem, struct stack *stack);
    /* Unwinds its own code, with the postmortem as the context. Only one runtime can have one. */
    const struct unwind_guide *guide;
    /* The thread that crashed, if the runtime had another one dump the core; otherwise NULL. */
    struct stack *(*find_crashed_thread)(struct postmortem *postmortem);
    /* Called last of these, to fill in the postmortem's goroutines. */
    void (*list_goroutines)(struct postmortem *postmortem, struct unwinder *unwinder);

    /* Corrects the inquest's strike, where the runtime has turned one signal into another. */
    void (*revise_strike)(struct inquest *inquest);
    /* The variables of an interpreted frame that it has spliced in with process/script.h, and the
     * value and identity of one of them. Their `id` is the runtime's to use. */
    bool (*list_script_variables)(struct postmortem *postmortem, const struct frame *frame,
                                  struct variable_list *out);
    bool (*read_script_value)(struct postmortem *postmortem, const struct frame *frame,
                              const struct variable *variable, const struct value_limits *limits,
                              struct arena *scratch, struct value *out);
    bool (*identify_script_value)(struct postmortem *postmortem, const struct frame *frame,
                                  const struct variable *variable, struct value_identity *out);

    /* Last words: these conclude the inquest if the runtime ended the process. The first is asked
     * whatever the signal, and the second when the process raised SIGABRT. */
    bool (*explain_ending)(struct inquest *inquest);
    bool (*explain_abort)(struct inquest *inquest);
    /* How many of a stack's newest frames only report an error. They ran after it, and overwrote
     * what returned calls had left on the stack. */
    size_t (*count_reporting_frames)(struct postmortem *postmortem, const struct stack *stack);

    /* What lives at an address. The first is for objects that the runtime knows better than DWARF
     * does, and is told the pointer's tag. The second is for memory that no frame, module or file
     * accounts for, such as a heap. */
    bool (*describe_object)(struct postmortem *postmortem, uint64_t address, uint8_t tag,
                            struct location *out);
    bool (*describe_memory)(struct postmortem *postmortem, uint64_t address, struct location *out);

    /* Its heap, if that can be read; and else the name of whatever allocator the process has. */
    const struct allocator *allocator;
    const char *(*name_unread_allocator)(struct postmortem *postmortem);

    /* What a blocked thread waits for. `futex` is NULL if it is not asleep on one. */
    bool (*find_wait)(struct postmortem *postmortem, const struct stack *stack,
                      const struct futex_wait *futex, struct thread_wait *out);
    /* A thread's errno. */
    bool (*find_error_number)(struct postmortem *postmortem, const struct stack *stack, int *out);
};

/* Declares `runtime`, for each of the process's runtimes that has the hook. */
#define FOR_EACH_RUNTIME_WITH(hook, postmortem)                                                    \
    for (const struct runtime *const *each_ = (postmortem)->runtimes, *runtime;                    \
         (runtime = *each_); each_++)                                                              \
        if (runtime->hook)

/* Zeroed memory in which a runtime keeps what it has worked out, the same at each call. `is_new`
 * tells the first call. NULL when out of memory. */
void *runtime_state(struct postmortem *postmortem, const struct runtime *runtime, size_t size,
                    bool *is_new);
