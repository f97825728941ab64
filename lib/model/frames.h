/* A stack as the source sees it: one frame for each function, inlined or not. */
#pragma once

#include "model/folds.h"
#include "model/report.h"

enum source_kind { SOURCE_NORMAL, SOURCE_INLINE, SOURCE_TAIL_CALL, SOURCE_SIGNAL };

struct source_frame {
    uint32_t index; /* in the whole stack, from the newest */
    enum source_kind kind;
    const struct frame *machine; /* has its pc and its trust */
    const struct place *place;
    size_t level; /* of the place */
    const struct place_level *at;
    bool is_own; /* the program's, not a runtime's */
    bool is_blamed;
    /* Whether its variables are worth a reader's time. A runtime's would bury the program's. */
    bool is_notable;
    /* The frames that are left out between the previous one and this. If `period` is not 0, they
     * only repeat the `period` frames before them. */
    struct {
        size_t count, period;
    } gap;
};

/* A stack that is longer than `most` rows, even with recursion folded, loses its middle. */
struct frame_limit {
    size_t most, newest, oldest;
    bool keeps_blamed; /* and all frames that are newer */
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
};

/* The folds live in `arena`. */
struct frame_cursor frame_cursor_start(const struct report *report, const struct stack *stack,
                                       struct frame_limit limit, struct arena *arena);
/* False after the oldest frame. */
bool frame_cursor_next(struct frame_cursor *cursor, struct source_frame *out);

/* The frame with this index, which no fold hides. False if there is none. */
bool source_frame_at(const struct report *report, const struct stack *stack, size_t index,
                     struct source_frame *out);
