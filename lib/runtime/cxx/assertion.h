/* The checks that the C++ libraries and Clang compile into a program. */
#pragma once

#include "process/inquest.h"

bool cxx_explain_trap(struct inquest *inquest);
bool cxx_explain_assertion(struct inquest *inquest);
