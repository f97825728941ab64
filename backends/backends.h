/* The supported architectures. */
#pragma once

#include "target/arch.h"

/* The descriptor for an ELF header's machine, class and byte order. For any other, NULL and an
 * error that names the architecture. */
const struct arch *backends_find(unsigned machine, unsigned word_size, bool big_endian,
                                 struct error *error);
