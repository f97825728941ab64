#include "process/culprit.h"

const char *culprit_kind_name(enum culprit_kind kind)
{
    static const char *const names[] = {NULL, "pointer", "index", "divisor"};
    return names[kind];
}

const char *pointer_look_name(enum pointer_look look)
{
    static const char *const names[] = {
        [LOOK_NULL] = "null",           [LOOK_SMALL_INTEGER] = "small_integer",
        [LOOK_TEXT] = "text",           [LOOK_POISON] = "poison",
        [LOOK_UNMAPPED] = "unmapped",   [LOOK_READ_ONLY] = "read_only",
        [LOOK_PROTECTED] = "protected", [LOOK_NOT_CODE] = "not_code",
    };
    return names[look];
}
