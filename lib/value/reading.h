/* One variable being turned into a tree. Private to this layer.
 *
 * Scalars and strings are read at once. What has children waits in a queue, so that the budget of
 * nodes goes to the members of structs first, then to elements, and last to pointers' targets.
 */
#pragma once

#include "value/decimal.h"
#include "value/value.h"

struct item {
    struct type *type;
    struct view view;
    uint32_t depth;
    bool followed; /* reached through a pointer, so that further pointers are not followed */
};

struct reading;

/* Where one element of a container lies. */
struct element {
    uint64_t address;
    struct type *type; /* NULL for that of the container's elements */
};

struct job;

/* Finds the first `count` elements, or those before a bad link, and returns how many. */
typedef size_t element_finder(struct reading *reading, const struct job *job,
                              struct element *elements, size_t count);

/* A value whose children are still to be read. */
struct job {
    void (*expand)(struct reading *reading, const struct job *job);
    struct value *value;
    struct item item;
    struct field *child;  /* what each element is, or the pointer's target */
    struct view first;    /* where the elements start */
    element_finder *find; /* NULL if they lie side by side */
};

enum queue { QUEUE_MEMBERS, QUEUE_ELEMENTS, QUEUE_TARGETS, QUEUE_COUNT };

struct job_queue {
    ARRAY(struct job) jobs;
    size_t next;
};

enum { INDEX_NAME_COUNT = 256, PLAIN_PAGE_COUNT = 512, LIVE_ADDRESS_COUNT = 2048 };

struct value_reader {
    struct types types;
    struct job_queue queues[QUEUE_COUNT];
    struct map globals; /* by address */
    struct heap_oracle heap;
    /* The last addresses of pages lately found to be mapped, and outside all modules and the heap.
     */
    uint64_t plain_pages[PLAIN_PAGE_COUNT];
    uint64_t live_addresses[LIVE_ADDRESS_COUNT]; /* recently found in the heap, and not freed */
    const char *index_names[INDEX_NAME_COUNT];
};

struct reading {
    struct value_reader *reader;
    struct scope scope;
    const struct value_limits *limits;
    uint64_t budget;  /* nodes that may still be made */
    unsigned nesting; /* of read_item */
    unsigned waiting; /* a bit for each queue that has jobs */
    char *digits;     /* where the next number goes */
    size_t digit_room;
    struct job *withheld_job; /* if set, it receives a container's job instead of the queue */
};

/* value.c */
void read_item(struct reading *reading, const struct item *item, struct value *out);
/* Reads a field of `parent` in its place, as a wrapper shows what it wraps. */
void read_field(struct reading *reading, const struct item *parent, struct field *field,
                struct value *out);
/* Queues a job, or marks its value truncated at the depth limit. */
void reading_defer(struct reading *reading, enum queue queue, const struct job *job);
/* Gives `value` up to `count` children, as the budget allows, and returns how many. */
size_t reading_add_children(struct reading *reading, struct value *value, uint64_t count);

/* scalar.c */
void read_scalar(struct reading *reading, const struct item *item, struct value *out);
void read_bit_field(struct reading *reading, struct view parent, const struct field *field,
                    struct value *out);
void show_address(struct reading *reading, uint64_t address, struct value *out);

/* string.c */
/* These return false, with `out` untouched, if the characters are better shown as numbers. */
bool read_terminated_string(struct reading *reading, const struct type *character, struct view view,
                            struct value *out);
bool read_character_array(struct reading *reading, const struct type *character, struct view view,
                          uint64_t count, struct value *out);
void read_counted_string(struct reading *reading, size_t unit_size, struct view view,
                         uint64_t length, struct value *out);
const char *reading_glyph(struct reading *reading, uint64_t code, size_t unit_size, uint32_t *size);

/* pointer.c */
void read_pointer(struct reading *reading, const struct item *item, struct value *out);
/* A smart pointer, whose target is shown even if it is a scalar. */
void read_owning_pointer(struct reading *reading, const struct item *item, struct value *out);
void read_reference(struct reading *reading, const struct item *item, struct value *out);
/* Rust's &dyn Trait, Box<dyn Trait> and their kin. False if the vtable names no type. */
bool read_trait_object(struct reading *reading, const struct item *item, uint64_t address,
                       uint64_t vtable, struct value *out);
void read_member_pointer(struct reading *reading, const struct item *item, struct value *out);
bool reading_is_mapped(struct reading *reading, uint64_t address);

/* aggregate.c */
void read_struct(struct reading *reading, const struct item *item, struct value *out);
void read_array(struct reading *reading, const struct item *item, struct value *out);
/* False if the tag cannot be read. `*out` is NULL if it selects no alternative. */
bool choose_variant(struct reading *reading, const struct item *item, struct variant **out);
/* The alternative that the tag of `item->type` selects; false if it selects none. */
bool read_variant(struct reading *reading, const struct item *item, struct value *out);
/* Gives a job's value its length, and queues the job unless that is 0. */
void read_sequence(struct reading *reading, const struct job *job, uint64_t length);
/* The job for elements that lie side by side. */
void expand_elements(struct reading *reading, const struct job *job);
/* Gives a sequence as many labelled children as it may have, and returns how many. */
size_t sequence_add_children(struct reading *reading, const struct job *job);
/* The job for elements that `job->find` finds. */
void expand_found(struct reading *reading, const struct job *job);
