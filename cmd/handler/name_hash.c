#include "cmd/handler/name_hash.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t name_hash(const char *name)
{
    return XXH3_64bits(name, strlen(name));
}
