/* The HotSpot virtual machine. */
#include "runtime/runtimes.h"

const struct runtime JVM_RUNTIME = {
    .name = "jvm",
    .code.modules = PATTERNS("libjvm.so", "libjli.so", "libjava.so"),
};
