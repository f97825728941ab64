/* The words that reports use for the model's enums. They are part of the JSON contract. */
#pragma once

#include "model/frames.h"

const char *source_kind_name(enum source_kind kind);
const char *source_role_name(enum source_role role);
/* NULL for one that is not known, or has no name here. */
const char *language_name(enum language language);
/* NULL for LACKS_NOTHING. */
const char *signature_lack_name(enum signature_lack lack);
const char *value_status_name(enum value_status status);
const char *variable_role_name(enum variable_role role);
const char *module_status_name(enum module_status status);
const char *module_symbols_name(enum module_symbols symbols);
/* NULL for ACCESS_UNKNOWN. */
const char *access_name(enum access_kind access);
