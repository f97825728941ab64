/* Where the runtime's structs have their members.
 *
 * These move from one release to the next, and with GOEXPERIMENT. But a program describes its own
 * types for reflection and the garbage collector, even when it is stripped, so they are looked up
 * by name. */
#pragma once

#include "runtime/go/module_data.h"

struct go_image;

/* Members have the runtime's names. One that a release may lack is 0 there. */
struct go_layout {
    struct {
        uint32_t _panic, syscallsp, syscallpc, atomicstatus, goid, waitreason, lockedm;
        uint32_t sig, sigcode0, sigcode1, sigpc, gopc, startpc, parentGoid;
        uint32_t saved_lr;
    } g; /* a goroutine */
    struct {
        uint32_t g0, gsignal, curg, procid, alllink, vdsoSP, vdsoPC;
    } m; /* a thread */
    struct {
        uint32_t arg, link, recovered, goexit, repanicked;
    } panic;
};

/* NULL, with a warning, if the descriptions cannot be read. */
const struct go_layout *go_layout_of(struct go_image *image);

/* The later members of the moduledata. */
uint64_t go_layout_function_data(const struct go_image *image);
struct go_slice go_layout_text_sections(const struct go_image *image);

/* reflect.Kind */
enum go_kind {
    GO_BOOL = 1,
    GO_INT,
    GO_INT64 = 6,
    GO_UINT,
    GO_UINTPTR = 12,
    GO_FLOAT32,
    GO_FLOAT64,
    GO_POINTER = 22,
    GO_STRING = 24,
    GO_STRUCT,
};

struct go_type {
    enum go_kind kind;
    uint64_t size;
    const char *name; /* "main.Order" */
};

/* False for a type that is not the image's, such as one that reflection made. */
bool go_type_at(const struct go_image *image, uint64_t address, struct go_type *out);
