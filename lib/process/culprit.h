/* The instruction that faulted, and the bad value that it was given. */
#pragma once

#include "base/arena.h"

enum culprit_kind { CULPRIT_NONE, CULPRIT_POINTER, CULPRIT_INDEX, CULPRIT_DIVISOR };

enum pointer_look {
    LOOK_NONE,
    LOOK_NULL,
    LOOK_SMALL_INTEGER,
    LOOK_TEXT,
    LOOK_POISON,
    LOOK_UNMAPPED,
    LOOK_READ_ONLY,
    LOOK_PROTECTED,
    LOOK_NOT_CODE,
};

/* As in culprit.kind and culprit.looks_like; NULL for none. */
const char *culprit_kind_name(enum culprit_kind kind);
const char *pointer_look_name(enum pointer_look look);

/* An expression, and where it has its meaning. */
struct source_expression {
    const char *text;     /* NULL if none is proved */
    const char *function; /* or NULL */
    bool has_frame;       /* a function that left by a tail call may have none */
    uint32_t frame;
};

struct culprit {
    enum culprit_kind kind;
    struct source_expression expression, origin;
    const char *value;         /* a pointer in hex, and otherwise a decimal number */
    const char *register_name; /* the faulting instruction's, if that held the value */
    const char *member;        /* any of these three may be NULL */
    enum pointer_look look;
    const char *text;   /* the pointer's bytes, which are the program's data */
    const char *poison; /* who fills memory with that pattern */
};

enum { LISTING_BEFORE = 3, LISTING_AFTER = 1 };

struct faulting_instruction {
    uint64_t address; /* 0 if there is none */
    const char *text; /* NULL if it cannot be disassembled, and then so is the listing empty */
    struct listed_instruction {
        uint64_t address;
        const char *text;
    } listing[LISTING_BEFORE + 1 + LISTING_AFTER]; /* it, between its neighbours */
    size_t listed_count;
};
