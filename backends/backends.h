/* The supported architectures. */
#pragma once

#include "target/arch.h"

/* NAME stands for the descriptor NAME_arch. */
#define TARGETS(each)                                                                              \
    each(x86_64) each(aarch64) each(s390x) each(s390) each(i386) each(arm) each(ppc64le)           \
        each(riscv64)

/* The descriptors in that order, and then NULL. */
extern const struct arch *const BACKENDS[];

/* The descriptor for an ELF header's machine, class and byte order. For any other, NULL and an
 * error that names the architecture. */
const struct arch *backends_find(unsigned machine, unsigned word_size, bool big_endian,
                                 struct error *error);
