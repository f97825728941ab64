#include "runtime/slim_roots.h"

slim_roots_finder *const SLIM_ROOTS_FINDERS[] = {
    python_find_slim_roots,
    go_find_slim_roots,
    NULL,
};
