/* The threads that the interpreters know, with the script's calls that each is in. */
#pragma once

#include "runtime/python/code.h"

struct python_call {
    uint64_t frame;
    /* The address of a variable of the C function that runs this call, and any newer ones that have
     * no anchor; or 0. */
    uint64_t anchor;
    struct python_code *code;
    uint32_t line; /* 0 if unknown */
};

struct python_thread {
    const struct core_thread *native; /* NULL if the core has no such thread */
    uint64_t id;                      /* its pthread_t */
    const char *name;                 /* or NULL */
    uint64_t held_gil;                /* its address, since interpreters may have one each; or 0 */
    ARRAY(struct python_call) calls;  /* newest first */
    bool is_cut;                      /* older calls cannot be read */
};

struct python_threads {
    ARRAY(struct python_thread) list; /* a native thread has one for each interpreter it entered */
    bool is_cut;
};

struct python_threads python_threads_read(struct cpython *python, const struct core *core);
