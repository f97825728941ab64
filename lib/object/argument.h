/* A correction for arguments that LLVM misdescribes. Private to this layer. */
#pragma once

#include "object/type.h"

/* Moves storage for which variable_is_in_argument_slot holds to where the argument really is. */
enum value_status argument_correct(struct types *types, struct type *type, struct storage *storage);
