/* Py_FatalError, as the cause of an abort. */
#pragma once

#include "process/inquest.h"

bool python_explain_abort(struct inquest *self);
