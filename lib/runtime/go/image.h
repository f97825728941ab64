/* The Go code in one module: an executable, a plugin, or a library built for C. */
#pragma once

#include "base/cursor.h"
#include "process/postmortem.h"
#include "runtime/go/layout.h"
#include "runtime/go/module_data.h"

/* The x of Go 1.x. */
enum { GO_OLDEST_VERSION = 20, GO_NEWEST_VERSION = 26 };

struct go_image {
    struct postmortem *postmortem;
    struct module *module;
    unsigned version;
    struct go_module_data data;
    /* The parts of the function table, from the file. */
    struct cursor names, units, files, programs, functions;
    size_t function_count;
    unsigned instruction_step;

    bool runs_threads; /* a thread was seen to start in it, which none does in a plugin */
    bool has_sought_layout, has_layout;
    struct go_layout layout;
    struct go_scheduler *scheduler; /* of scheduler.c */
};

/* NULL if the module has no Go code, or none that can be read, which gets a warning. */
struct go_image *go_image_of(struct postmortem *postmortem, struct module *module);
/* Those that go_image_of has returned so far; NULL after the last. */
struct go_image *go_image_at(struct postmortem *postmortem, size_t index);

/* The file's bytes from `address` to the end of their segment; empty if it has none. */
struct cursor go_image_bytes(const struct go_image *image, uint64_t address);
/* A pointer among the constants, or 0. */
uint64_t go_image_pointer(const struct go_image *image, uint64_t address);

/* The string whose pointer and length are at `header`, cut to `limit` bytes; or NULL. */
const char *go_read_string(const struct go_image *image, uint64_t header, size_t limit);

void go_warn_of_damage(const struct go_image *image, const char *what);
