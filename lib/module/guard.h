/* What a supervising process needs in order to repeat an analysis that a damaged file has ended.
 *
 * The module set keeps a trail of what it is reading, in memory that the supervisor shares. After a
 * crash the supervisor names the culprit as an omission, and starts afresh. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Each includes the one before. */
enum module_part { PART_NONE, PART_DWARF, PART_FILES };

enum { OMISSION_LIMIT = 8 };

struct module_trail {
    volatile uint64_t module_start; /* of the one last turned to */
    volatile enum module_part part; /* of it */
    volatile uint64_t steps;        /* stands still in an endless loop */
    volatile uint64_t largest_file; /* in bytes: the longest honest step grows with it */
};

struct omission {
    bool every_module;
    uint64_t module_start;
    enum module_part part;
    const char *cause; /* what the analysis did: "crashed (Bus error)" */
};

struct module_guard {
    struct module_trail *trail;
    struct omission omissions[OMISSION_LIMIT];
    size_t omission_count;
    void (*before_fetching)(void); /* or NULL */
};

struct module;
struct module_set;

/* Call this before reading a part of a module. False if that is to be left out. */
bool module_turn_to(const struct module *module, enum module_part part);
/* Tells that the analysis is getting on, and may next work through this many bytes at once. */
void module_set_step(const struct module_set *set, uint64_t bytes);
/* Tells that a file is about to be downloaded or decompressed. */
void module_set_will_fetch(const struct module_set *set);
/* Adds a warning for each omission. */
void module_set_warn_of_omissions(const struct module_set *set);
