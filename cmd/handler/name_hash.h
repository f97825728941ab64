/* A number of fixed size that stands for a path or an id. */
#pragma once

#include <stdint.h>

uint64_t name_hash(const char *name);
