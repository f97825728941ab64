/* Each architecture's reader of machine code, for its descriptor to point at. */
#pragma once

#include "target/code.h"

extern const struct code_reader x86_64_code_reader;
extern const struct code_reader aarch64_code_reader;
extern const struct code_reader s390x_code_reader;
extern const struct code_reader s390_code_reader;
