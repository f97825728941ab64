#include "backends/disassemblers.h"

#include <capstone/capstone.h>
#include <elf.h>

static bool choose(struct disassembler_choice *out, cs_arch family, cs_mode mode)
{
    *out = (struct disassembler_choice){family, mode, 0};
    return true;
}

bool disassembler_choose(const struct arch *arch, uint8_t mode, struct disassembler_choice *out)
{
    switch (arch->machine) {
    case EM_386:
    case EM_X86_64:
        choose(out, CS_ARCH_X86, arch->word_size == 8 ? CS_MODE_64 : CS_MODE_32);
        out->syntax = CS_OPT_SYNTAX_ATT; /* as gdb and objdump write it */
        return true;
    case EM_AARCH64:
        return choose(out, CS_ARCH_ARM64, CS_MODE_ARM);
    case EM_ARM:
        return choose(out, CS_ARCH_ARM, mode ? CS_MODE_THUMB : CS_MODE_ARM);
    case EM_S390:
        return choose(out, CS_ARCH_SYSZ, CS_MODE_BIG_ENDIAN);
    case EM_PPC64:
        return choose(out, CS_ARCH_PPC, CS_MODE_64);
#if CS_API_MAJOR >= 5
    case EM_RISCV:
        return choose(out, CS_ARCH_RISCV, CS_MODE_RISCV64 | CS_MODE_RISCVC);
#endif
    default:
        return false;
    }
}
