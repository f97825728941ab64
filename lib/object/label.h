/* What is the same each time a variable, member or element is shown. A label lives as long as the
 * analysis, so a writer can format it once and find that again by `id`. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct label {
    const char *name; /* NULL for an element or entry, whose name is in the value */
    const char *type; /* or NULL */
    uint32_t id;      /* counts up from 0 */
    bool is_byte;     /* the type is a number, character or enumeration of that size */
};
