/* Stored cores, to and from zstd. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* Compresses the whole of the file `plain`. Gives up past `limit` bytes of output. */
bool compression_pack(int plain, int out, uint64_t limit, struct error *error);

/* Writes the plain bytes of a stored core. With `sparse`, `out` is an empty regular file. */
bool compression_unpack(int stored, bool compressed, int out, bool sparse, struct error *error);
