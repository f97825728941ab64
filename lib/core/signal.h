/* Linux signals as a core records them. The numbers are the same on every supported target. */
#pragma once

#include "target/memory.h"

struct signal_info {
    int number;
    bool has_code;
    int code;
    bool has_address; /* a fault */
    uint64_t address; /* without `has_address`, the bytes that would hold it */
    bool has_sender;  /* sent by kill, tgkill or sigqueue */
    int32_t sender_pid;
    uint32_t sender_uid;
};

enum { SIGINFO_SIZE = 128 };

/* Decodes a siginfo_t in the byte order and word size of `target`. */
void signal_info_parse(const uint8_t bytes[SIGINFO_SIZE], const struct memory *target,
                       struct signal_info *out);

/* "SIGSEGV" and "SEGV_MAPERR"; NULL for one that has no name. */
const char *signal_name(int number);
const char *signal_code_name(int number, int code);
