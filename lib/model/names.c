#include "model/names.h"

const char *source_kind_name(enum source_kind kind)
{
    static const char *const names[] = {
        [SOURCE_NORMAL] = "normal",           [SOURCE_INLINE] = "inline",
        [SOURCE_TAIL_CALL] = "tail_call",     [SOURCE_SIGNAL] = "signal",
        [SOURCE_INTERPRETED] = "interpreted", [SOURCE_JIT] = "jit",
    };
    return names[kind];
}

const char *source_role_name(enum source_role role)
{
    static const char *const names[] = {
        [SOURCE_OF_PROGRAM] = "program",
        [SOURCE_OF_RUNTIME] = "runtime",
        [SOURCE_OF_MACHINERY] = "machinery",
    };
    return names[role];
}

const char *language_name(enum language language)
{
    static const char *const names[LANGUAGE_OTHER + 1] = {
        [LANGUAGE_C] = "c",
        [LANGUAGE_CXX] = "c++",
        [LANGUAGE_RUST] = "rust",
        [LANGUAGE_GO] = "go",
        [LANGUAGE_PYTHON] = "python",
        [LANGUAGE_JAVA] = "java",
        [LANGUAGE_JAVASCRIPT] = "javascript",
        [LANGUAGE_ASSEMBLY] = "assembly",
        [LANGUAGE_FORTRAN] = "fortran",
        [LANGUAGE_ADA] = "ada",
        [LANGUAGE_D] = "d",
    };
    return names[language];
}

const char *signature_lack_name(enum signature_lack lack)
{
    static const char *const names[] = {
        [LACKS_FRAMES] = "frames", [LACKS_NAMES] = "names", [LACKS_STACK] = "stack"};
    return names[lack];
}

const char *value_status_name(enum value_status status)
{
    static const char *const names[] = {
        [VALUE_OK] = "ok",
        [VALUE_OPTIMIZED_OUT] = "optimized_out",
        [VALUE_UNAVAILABLE] = "unavailable",
        [VALUE_UNSUPPORTED] = "unsupported",
    };
    return names[status];
}

const char *variable_role_name(enum variable_role role)
{
    return role == ROLE_ARGUMENT ? "argument" : "local";
}

const char *module_status_name(enum module_status status)
{
    static const char *const names[] = {
        [MODULE_NOT_NEEDED] = "not_needed", [MODULE_MATCHED] = "matched",
        [MODULE_UNVERIFIED] = "unverified", [MODULE_MISMATCH] = "mismatch",
        [MODULE_MISSING] = "missing",       [MODULE_FROM_CORE] = "from_core",
    };
    return names[status];
}

const char *module_symbols_name(enum module_symbols symbols)
{
    static const char *const names[] = {[SYMBOLS_NONE] = "none",
                                        [SYMBOLS_DYNSYM] = "dynsym",
                                        [SYMBOLS_SYMTAB] = "symtab",
                                        [SYMBOLS_DWARF] = "dwarf"};
    return names[symbols];
}

const char *access_name(enum access_kind access)
{
    static const char *const names[] = {
        [ACCESS_READ] = "read", [ACCESS_WRITE] = "write", [ACCESS_EXECUTE] = "execute"};
    return names[access];
}
