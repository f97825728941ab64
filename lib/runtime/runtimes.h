/* The runtimes that corewalk knows. */
#pragma once

#include "process/runtime.h"

extern const struct runtime SANITIZER_RUNTIME, CXX_RUNTIME, RUST_RUNTIME, GLIBC_RUNTIME,
    MUSL_RUNTIME, LOGGING_RUNTIME, JIT_RUNTIME, JVM_RUNTIME, V8_RUNTIME, ALLOCATORS_RUNTIME;
extern const struct runtime PYTHON_RUNTIME;
extern const struct runtime GO_RUNTIME;

/* All of them, up to a NULL. */
extern const struct runtime *const RUNTIMES[];
