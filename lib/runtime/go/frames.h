/* Unwinding Go's code, across its changes of stack. */
#pragma once

#include "unwind/guide.h"

extern const struct unwind_guide GO_GUIDE;
