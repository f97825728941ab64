#include "dwarf/language.h"

#include "base/text.h"

#include <dwarf.h>
#include <string.h>

/* Newer than the dwarf.h of elfutils 0.188. */
enum { LANG_CXX_17 = 0x2a, LANG_CXX_20 = 0x2b, LANG_C17 = 0x2c, LANG_FORTRAN_18 = 0x2d };
enum { LANG_CXX_23 = 0x3a, LANG_C23 = 0x3e };

enum language die_unit_language(Dwarf_Die *die)
{
    Dwarf_Die unit;
    int code = dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1;
    switch (code) {
    case DW_LANG_C:
    case DW_LANG_C89:
    case DW_LANG_C99:
    case DW_LANG_C11:
    case LANG_C17:
    case LANG_C23:
        return LANGUAGE_C;
    case DW_LANG_C_plus_plus:
    case DW_LANG_C_plus_plus_03:
    case DW_LANG_C_plus_plus_11:
    case DW_LANG_C_plus_plus_14:
    case LANG_CXX_17:
    case LANG_CXX_20:
    case LANG_CXX_23:
        return LANGUAGE_CXX;
    case DW_LANG_Rust:
        return LANGUAGE_RUST;
    case DW_LANG_Go:
        return LANGUAGE_GO;
    case DW_LANG_Mips_Assembler: /* what GNU as and LLVM write on every target */
        return LANGUAGE_ASSEMBLY;
    case DW_LANG_Fortran77:
    case DW_LANG_Fortran90:
    case DW_LANG_Fortran95:
    case DW_LANG_Fortran03:
    case DW_LANG_Fortran08:
    case LANG_FORTRAN_18:
        return LANGUAGE_FORTRAN;
    case DW_LANG_Ada83:
    case DW_LANG_Ada95:
        return LANGUAGE_ADA;
    case DW_LANG_D:
        return LANGUAGE_D;
    default:
        return code > 0 ? LANGUAGE_OTHER : LANGUAGE_UNKNOWN;
    }
}

enum language language_of_symbol(const char *symbol)
{
    if (!symbol || !text_starts_with(symbol, "_Z"))
        return symbol && text_starts_with(symbol, "_R") ? LANGUAGE_RUST : LANGUAGE_UNKNOWN;
    /* Rust's older mangling is C++'s, with a last part of "h" and 16 hexadecimal digits. */
    for (const char *hash = symbol; (hash = strstr(hash, "17h")); hash++)
        if (strspn(hash + 3, "0123456789abcdef") == 16 && hash[19] == 'E')
            return LANGUAGE_RUST;
    return LANGUAGE_CXX;
}
