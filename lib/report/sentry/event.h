/* What the parts of the Sentry writer share. Private to this layer. */
#pragma once

#include "report/json_stream.h"
#include "report/writer.h"

/* How much an event may hold. */
struct sentry_allowance {
    size_t crashed_frames, frames_with_variables;
    size_t other_threads, other_frames;
    size_t images;
};

struct sentry_event {
    const struct writer *writer;
    const struct sentry_allowance *allowance;
    struct json_stream *json;
    struct arena *arena; /* lasts for the event */
    bool *module_used;   /* by module index: whether a frame that was written is in it */
    struct {
        size_t threads, frames, variables, images;
    } left_out;
};

enum { SENTRY_NAME_SIZE = 256 };

/* A string of at most `limit` bytes, ending in "..." if it was cut. Nothing if it is NULL. */
void sentry_write_text(struct sentry_event *event, const char *key, const char *text, size_t limit);

void sentry_write_stacktrace(struct sentry_event *event, const struct stack *stack);
void sentry_write_threads(struct sentry_event *event);
/* After the stacks, whose modules come first. */
void sentry_write_images(struct sentry_event *event);
