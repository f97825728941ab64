/* The words that reports use for the model's enums. They are part of the JSON contract. */
#pragma once

#include "analysis/diagnosis.h"

/* "inline" for every level of a frame but its last. */
const char *frame_kind_name(const struct frame *frame, size_t level);
const char *frame_trust_name(enum frame_trust trust);
const char *stop_reason_name(enum stop_reason reason);
const char *value_status_name(enum value_status status);
const char *variable_role_name(enum variable_role role);
const char *module_status_name(enum module_status status);
const char *module_symbols_name(enum module_symbols symbols);
/* NULL for ACCESS_UNKNOWN. */
const char *access_name(enum access_kind access);

/* A trampoline has one level in a report, whatever its place has. */
static inline const struct place_level *frame_level(const struct frame *frame, size_t level)
{
    const struct place *place = frame->at.place;
    return &place->levels[place->level_count - frame_level_count(frame) + level];
}
