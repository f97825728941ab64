/* The ways in which GLib, glog, Abseil and Qt end a program. */
#include "process/machinery.h"
#include "runtime/runtimes.h"

/* clang-format off */
const struct runtime LOGGING_RUNTIME = {
    .name = "logging",
    .code = {
        .modules = PATTERNS("libglib-2.0.so*"), /* its abort is in a function with no symbol */
        .reserved_names = PATTERNS(
            "g_assertion_message*", "g_log", "g_logv", "g_log_structured*", "g_log_default_handler",
            "google::LogMessage*", "absl::log_internal::*", "QMessageLogger::fatal", "qt_assert*"),
        .machinery = (const struct machinery_names[]){
            {MACHINERY_ASSERT, PATTERNS("g_assertion_message*", "qt_assert*")},
            {0},
        },
    },
};
/* clang-format on */
