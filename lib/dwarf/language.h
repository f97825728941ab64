/* The languages that frames and types are written in. */
#pragma once

#include <elfutils/libdw.h>

enum language {
    LANGUAGE_UNKNOWN,
    LANGUAGE_C,
    LANGUAGE_CXX,
    LANGUAGE_RUST,
    LANGUAGE_GO,
    LANGUAGE_PYTHON,
    LANGUAGE_JAVA,
    LANGUAGE_JAVASCRIPT,
    LANGUAGE_ASSEMBLY,
    LANGUAGE_FORTRAN,
    LANGUAGE_ADA,
    LANGUAGE_D,
    LANGUAGE_OTHER, /* named by its unit, but not here */
};

/* That of the unit which holds `die`. A partial unit, as dwz makes, names none. */
enum language die_unit_language(Dwarf_Die *die);
/* The same from a symbol's mangling. C has none, and so is not told from anything else. */
enum language language_of_symbol(const char *symbol);
