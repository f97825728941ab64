/* Choosing among a stack's functions and hashing them, as every version of the signature does.
 * None of this needs the core. docs/triage.md describes the method. */
#pragma once

#include "base/array.h"
#include "process/diagnosis.h"

enum { TRAIL_FUNCTION_LIMIT = 64, TRAIL_WINDOW = 512, TRAIL_CHOSEN = 4 };

/* The distinct functions of the program's own on a stack, newest first. Start it with the arena. */
struct trail {
    struct arena *arena;
    struct trail_function {
        const char *name;
        bool nameless, is_script;
        size_t count;
        size_t first, last; /* its newest and oldest appearance */
    } functions[TRAIL_FUNCTION_LIMIT];
    size_t count, appearances;
    bool ended;      /* at main */
    bool is_scanned; /* all of it is a guess */
};

typedef ARRAY(const char *) name_list;

/* `name` is a stable one, and may be NULL. */
void trail_add(struct trail *trail, const char *name, bool nameless);
/* Adds a script's function. Every script has a "<module>" or a "main", so its file counts too. */
void trail_add_script(struct trail *trail, const char *file, const char *function);
/* Adds to `names` the newest `wanted` functions, or what stands for a crash of this cause. */
void trail_choose(const struct trail *trail, enum cause cause, size_t wanted, name_list *names);

/* Sets the hash from the rest of the signature. Past the first `ordered` frames their order is left
 * out, since it depends on where a cycle of calls was entered. */
void signature_hash(struct signature *signature, size_t ordered, struct arena *arena);
void signature_hash_bytes(const void *bytes, size_t size, char out[SIGNATURE_SIZE]);
