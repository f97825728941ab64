/* V8 and Node: how they report a fatal error, and how JavaScript calls into C++. The rest of them
 * counts as the program, so that a fault in the engine is blamed on the function that faulted. */
#include "process/machinery.h"
#include "runtime/runtimes.h"

/* clang-format off */
#define REPORTERS                                                                                  \
    "node::Abort", "node::Assert", "node::OOMErrorHandler", "node::OnFatalError", "V8_Fatal",      \
    "V8_Dcheck", "v8::base::OS::Abort", "v8::base::FatalOOM", "v8::Utils::Report*",                \
    "v8::internal::V8::FatalProcessOutOfMemory", "v8::internal::Heap::FatalProcessOutOfMemory"

const struct runtime V8_RUNTIME = {
    .name = "v8",
    .code = {
        .reserved_names = PATTERNS(
            REPORTERS, "Builtins_*", "v8::internal::Builtin_HandleApiCall",
            "v8::internal::(anonymous namespace)::HandleApiCall*",
            "v8::internal::FunctionCallbackArguments::Call"),
        .machinery = (const struct machinery_names[]){
            {MACHINERY_ABORT, PATTERNS(REPORTERS)},
            {MACHINERY_UNREAD_CODE, PATTERNS("Builtins_InterpreterEntryTrampoline*",
                                             "Builtins_JSEntry*")},
            {0},
        },
    },
};
/* clang-format on */
