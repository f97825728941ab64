#include "cmd/corewalk/operands.h"

#include "cmd/corewalk/terminal.h"
#include "cmd/isolation/isolation.h"
#include "cmd/triage/moment.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool operand_address(const char *text, uint64_t *address)
{
    bool prefixed = strncasecmp(text, "0x", 2) == 0;
    const char *digits = prefixed ? text + 2 : text;
    if (!*digits || digits[strspn(digits, "0123456789abcdefABCDEF")])
        return false;
    bool decimal = !prefixed && *digits != '0' && !digits[strspn(digits, "0123456789")];
    errno = 0;
    *address = strtoull(digits, NULL, decimal ? 10 : 16);
    return errno == 0;
}

/* libarchive crashes after some failed allocations, and the loader exits while it opens it. */
static void give_up(void)
{
    fputs("corewalk: out of memory\n", stderr);
    _exit(EXIT_FAILED);
}

bool operand_core(const struct invocation *invocation, const char *path, struct input *out,
                  struct error *error)
{
    isolation_on_no_memory(give_up);
    bool opened =
        input_open_path(path, &invocation->analysis.files.progress, invocation->arena, out, error);
    isolation_on_no_memory(NULL);
    return opened;
}

bool operand_moment(const struct invocation *invocation, const char *option, bool is_end,
                    int64_t *moment)
{
    const char *text = invocation_option(invocation, option);
    if (!text || moment_parse(text, is_end, invocation->arena, moment))
        return true;
    terminal_usage(invocation->command,
                   "'%s' is not a time such as '2025-03-01 14:00', today or 2h", text);
    return false;
}
