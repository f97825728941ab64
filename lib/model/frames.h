/* A stack as the source sees it: one frame for each function, inlined or not. */
#pragma once

#include "model/folds.h"
#include "model/report.h"

enum source_kind {
    SOURCE_NORMAL,
    SOURCE_INLINE,
    SOURCE_TAIL_CALL,
    SOURCE_SIGNAL,
    SOURCE_INTERPRETED,
    SOURCE_JIT,
};

enum source_role {
    SOURCE_OF_PROGRAM,
    SOURCE_OF_RUNTIME,   /* a standard library, an interpreter or a virtual machine */
    SOURCE_OF_MACHINERY, /* what raised or handled the crash, whoever wrote it */
};

struct source_frame {
    uint32_t index; /* in the whole stack, from the newest */
    enum source_kind kind;
    const struct frame *machine; /* has its pc and its trust */
    const struct place *place;
    size_t level; /* of the place */
    const struct place_level *at;
    enum source_role role;
    bool is_own;       /* the program's code, even if it is machinery */
    bool is_lead;      /* where a reader should start */
    bool shows_source; /* it is that, or the script's line behind it */
    /* Which variables are worth a reader's time. A runtime's would bury the program's. */
    enum { SHOW_NO_VARIABLES, SHOW_ARGUMENTS, SHOW_VARIABLES } interest;
    /* The frames that are left out between the previous one and this. If `period` is not 0, they
     * only repeat the `period` frames before them. */
    struct {
        uint32_t count, period;
    } gap;
};

/* A stack that is longer than `most` rows, even with recursion folded, loses its middle. */
struct frame_limit {
    size_t most, newest, oldest;
    bool keeps_lead; /* and all frames that are newer */
};

#define NO_FRAME_LIMIT ((struct frame_limit){.most = SIZE_MAX})

struct frame_cursor {
    const struct report *report;
    const struct stack *stack;
    struct fold_list folds; /* empty unless the options ask for folding */
    size_t frame, level, fold;
    size_t row, cut_start, cut_end; /* a row is a frame or a fold */
    uint32_t uncut_end;             /* frames with a smaller index are never cut */
    uint32_t next_index;
    bool has_own_frame; /* if not, the runtime's are all there is to see */
};

/* The folds live in `arena`. */
struct frame_cursor frame_cursor_start(const struct report *report, const struct stack *stack,
                                       struct frame_limit limit, struct arena *arena);
/* False after the oldest frame. With no `out`, it only passes over one. */
bool frame_cursor_next(struct frame_cursor *cursor, struct source_frame *out);

/* How many frames, from the one just returned on, a reader can take in as one line: machinery, or a
 * long way through a runtime. 0 if this frame should be seen by itself. */
size_t frame_cursor_dull_run(const struct frame_cursor *cursor, const struct source_frame *first);
/* Whether the frame only leads from one of a script's frames to the next, and needs no line. */
bool frame_cursor_is_glue(const struct frame_cursor *cursor, const struct source_frame *frame);

/* The newest frame of the program's own, or else of a script, or else the newest. False for a
 * stack with none. */
bool source_frame_own(const struct report *report, const struct stack *stack,
                      struct source_frame *out);
/* The frame with this index, whether or not a fold hides it. False if there is none. */
bool source_frame_at(const struct report *report, const struct stack *stack, size_t index,
                     struct source_frame *out);
