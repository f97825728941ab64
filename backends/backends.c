#include "backends/backends.h"

#include "backends/descriptors.h"

#define DESCRIPTOR(name) &name##_arch,
const struct arch *const BACKENDS[] = {TARGETS(DESCRIPTOR) NULL};

enum { MACHINE_LOONGARCH = 258 }; /* older <elf.h> files lack it */

static const struct other_machine {
    uint16_t machine;
    const char *name_32, *name_64;
} OTHERS[] = {
    {EM_X86_64, "x32", "big-endian x86_64"},
    {EM_ARM, "big-endian arm", "arm"},
    {EM_AARCH64, "aarch64 ILP32", "big-endian aarch64"},
    {EM_S390, "little-endian s390", "little-endian s390x"},
    {EM_RISCV, "riscv32", "big-endian riscv64"},
    {EM_PPC, "ppc", "ppc"},
    {EM_PPC64, "ppc64", "big-endian ppc64"},
    {EM_MIPS, "mips", "mips64"},
    {MACHINE_LOONGARCH, "loongarch32", "loongarch64"},
    {EM_SPARC, "sparc", "sparc"},
    {EM_SPARC32PLUS, "sparc", "sparc"},
    {EM_SPARCV9, "sparc64", "sparc64"},
    {EM_IA_64, "ia64", "ia64"},
    {EM_ALPHA, "alpha", "alpha"},
    {EM_PARISC, "hppa", "hppa64"},
    {EM_68K, "m68k", "m68k"},
    {EM_SH, "sh", "sh64"},
    {EM_XTENSA, "xtensa", "xtensa"},
    {EM_MICROBLAZE, "microblaze", "microblaze"},
    {EM_OPENRISC, "openrisc", "openrisc"},
    {EM_ARCV2, "arc", "arc"},
    {EM_CSKY, "csky", "csky"},
};

#define LISTED(name) " " #name ","
#define ADVICE "is not supported, only" TARGETS(LISTED) " so use gdb-multiarch"

const struct arch *backends_find(unsigned machine, unsigned word_size, bool big_endian,
                                 struct error *error)
{
    for (const struct arch *const *arch = BACKENDS; *arch; arch++)
        if ((*arch)->machine == machine && (*arch)->word_size == word_size &&
            (*arch)->big_endian == big_endian)
            return *arch;
    for (size_t i = 0; i < COUNT_OF(OTHERS); i++)
        if (OTHERS[i].machine == machine) {
            error_set(error, ERROR_UNSUPPORTED, "the architecture %s " ADVICE,
                      word_size == 8 ? OTHERS[i].name_64 : OTHERS[i].name_32);
            return NULL;
        }
    error_set(error, ERROR_UNSUPPORTED, "the architecture with ELF machine number %u " ADVICE,
              machine);
    return NULL;
}
