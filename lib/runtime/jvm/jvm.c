/* The HotSpot virtual machine. */
#include "process/machinery.h"
#include "runtime/runtimes.h"

/* clang-format off */
const struct runtime JVM_RUNTIME = {
    .name = "jvm",
    .code = {
        .modules = PATTERNS("libjvm.so", "libjli.so", "libjava.so"),
        .machinery = (const struct machinery_names[]){
            {MACHINERY_ABORT, PATTERNS(
                "os::abort", "os::die", "VMError::report_and_die", "report_vm_error",
                "report_vm_status_error", "report_fatal", "report_vm_out_of_memory",
                "report_java_out_of_memory", "report_should_not_*", "report_unimplemented")},
            {0},
        },
    },
};
/* clang-format on */
