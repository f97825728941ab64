#include "core/signal.h"

#include "base/array.h"
#include "base/cursor.h"

/* The targets' numbers, which the host's <signal.h> need not share. */
enum { ILL = 4, TRAP = 5, BUS = 7, FPE = 8, SEGV = 11, SYS = 31 };
enum { CODE_USER = 0, CODE_QUEUE = -1, CODE_TKILL = -6, CODE_KERNEL = 0x80, MOST_CODES = 16 };
enum { CODE_LATE_TAG = 8, CODE_CONTROL_PROTECTION = 10 };

static const char *const NAMES[] = {
    NULL,        "SIGHUP",  "SIGINT",    "SIGQUIT", "SIGILL",   "SIGTRAP", "SIGABRT", "SIGBUS",
    "SIGFPE",    "SIGKILL", "SIGUSR1",   "SIGSEGV", "SIGUSR2",  "SIGPIPE", "SIGALRM", "SIGTERM",
    "SIGSTKFLT", "SIGCHLD", "SIGCONT",   "SIGSTOP", "SIGTSTP",  "SIGTTIN", "SIGTTOU", "SIGURG",
    "SIGXCPU",   "SIGXFSZ", "SIGVTALRM", "SIGPROF", "SIGWINCH", "SIGIO",   "SIGPWR",  "SIGSYS",
};

static const char *const SENDER_CODES[] = {"SI_USER",    "SI_QUEUE", "SI_TIMER", "SI_MESGQ",
                                           "SI_ASYNCIO", "SI_SIGIO", "SI_TKILL", "SI_DETHREAD"};

/* From code 1 on, as in the kernel's asm-generic/siginfo.h. */
static const char *const FAULT_CODES[SYS + 1][MOST_CODES] = {
    [ILL] = {"ILL_ILLOPC", "ILL_ILLOPN", "ILL_ILLADR", "ILL_ILLTRP", "ILL_PRVOPC", "ILL_PRVREG",
             "ILL_COPROC", "ILL_BADSTK", "ILL_BADIADDR"},
    [TRAP] = {"TRAP_BRKPT", "TRAP_TRACE", "TRAP_BRANCH", "TRAP_HWBKPT", "TRAP_UNK", "TRAP_PERF"},
    [BUS] = {"BUS_ADRALN", "BUS_ADRERR", "BUS_OBJERR", "BUS_MCEERR_AR", "BUS_MCEERR_AO"},
    [FPE] = {"FPE_INTDIV", "FPE_INTOVF", "FPE_FLTDIV", "FPE_FLTOVF", "FPE_FLTUND", "FPE_FLTRES",
             "FPE_FLTINV", "FPE_FLTSUB", [13] = "FPE_FLTUNK", "FPE_CONDTRAP"},
    [SEGV] = {"SEGV_MAPERR", "SEGV_ACCERR", "SEGV_BNDERR", "SEGV_PKUERR", "SEGV_ACCADI",
              "SEGV_ADIDERR", "SEGV_ADIPERR", "SEGV_MTEAERR", "SEGV_MTESERR", "SEGV_CPERR"},
    [SYS] = {"SYS_SECCOMP", "SYS_USER_DISPATCH"},
};

static bool is_fault(int number)
{
    return number == ILL || number == TRAP || number == BUS || number == FPE || number == SEGV;
}

void signal_info_parse(const uint8_t bytes[SIGINFO_SIZE], const struct memory *target,
                       struct signal_info *out)
{
    struct cursor cursor = cursor_over(bytes, SIGINFO_SIZE, target->big_endian);
    *out = (struct signal_info){.number = (int)cursor_unsigned(&cursor, 4), .has_code = true};
    out->code = (int)cursor_unsigned_at(&cursor, 8, 4);
    cursor_seek(&cursor, roundup(12, target->word_size));
    struct cursor fault = cursor;
    out->address = cursor_unsigned(&fault, target->word_size);
    if (out->code == CODE_USER || out->code == CODE_QUEUE || out->code == CODE_TKILL) {
        out->has_sender = true;
        out->sender_pid = (int32_t)cursor_unsigned(&cursor, 4);
        out->sender_uid = cursor_unsigned(&cursor, 4);
    } else if (out->code > 0 && out->code < CODE_KERNEL && is_fault(out->number)) {
        /* The kernel gives no address with a late tag mismatch, or a shadow stack violation. */
        out->has_address = out->number != SEGV ||
                           (out->code != CODE_LATE_TAG && out->code != CODE_CONTROL_PROTECTION);
    }
}

const char *signal_name(int number)
{
    return (unsigned)number < COUNT_OF(NAMES) ? NAMES[number] : NULL;
}

const char *signal_code_name(int number, int code)
{
    if (code == CODE_KERNEL)
        return "SI_KERNEL";
    if (code <= 0)
        return code > -(int)COUNT_OF(SENDER_CODES) ? SENDER_CODES[-code] : NULL;
    return (unsigned)number <= SYS && code <= MOST_CODES ? FAULT_CODES[number][code - 1] : NULL;
}
