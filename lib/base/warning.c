#include "base/warning.h"

#include <string.h>

void warnings_add(struct warnings *warnings, const char *code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *message = arena_vprintf(warnings->arena, format, arguments);
    va_end(arguments);
    if (!message || map_get_bytes(&warnings->seen, message, strlen(message)))
        return;
    if (map_put_bytes(&warnings->seen, warnings->arena, message, strlen(message), message))
        (void)ARRAY_PUSH(warnings->arena, &warnings->list, (struct warning){code, message});
}
