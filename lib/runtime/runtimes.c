#include "runtime/runtimes.h"

/* A runtime comes before those that it is built on. A terminate handler or a panic hook that fails
 * an assertion is only a consequence, so C++ and Rust are asked before the C library. */
/* clang-format off */
const struct runtime *const RUNTIMES[] = {
    &SANITIZER_RUNTIME,
    &JIT_RUNTIME,
    &JVM_RUNTIME,
    &V8_RUNTIME,
    &GO_RUNTIME,
    &CXX_RUNTIME,
    &RUST_RUNTIME,
    &PYTHON_RUNTIME,
    &LOGGING_RUNTIME,
    &ALLOCATORS_RUNTIME,
    &GLIBC_RUNTIME,
    &MUSL_RUNTIME,
    NULL,
};
/* clang-format on */
