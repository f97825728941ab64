/* ELF structures of either class and byte order, read from raw bytes. `target` points to anything
 * with a word_size and a big_endian, and `type` is Ehdr, Phdr or Shdr. */
#pragma once

#include "base/cursor.h"

#include <elf.h>
#include <stddef.h>

#define ELF_SIZE(target, type)                                                                     \
    ((target)->word_size == 8 ? sizeof(Elf64_##type) : sizeof(Elf32_##type))
#define ELF_OFFSET(target, type, field)                                                            \
    ((target)->word_size == 8 ? offsetof(Elf64_##type, field) : offsetof(Elf32_##type, field))
#define ELF_FIELD(target, bytes, type, field)                                                      \
    ((target)->word_size == 8 ? ELF_FIELD_OF(target, bytes, Elf64_##type, field)                   \
                              : ELF_FIELD_OF(target, bytes, Elf32_##type, field))
#define ELF_FIELD_OF(target, bytes, type, field)                                                   \
    bytes_load((bytes) + offsetof(type, field), sizeof(((type *)0)->field), (target)->big_endian)
