#include "cmd/triage/sighting.h"

#include <stddef.h>

#define AT(member) offsetof(struct sighting, member)
static const size_t STRINGS[] = {
    AT(problem),        AT(kin.signature),    AT(kin.previous), AT(kin.site),
    AT(kin.kind),       AT(kin.variety),      AT(kin.frames),   AT(kin.possible_callee),
    AT(summary),        AT(kin.build_id),     AT(cause),        AT(executable),
    AT(host),           AT(identity),         AT(libraries),    AT(arguments),
    AT(doubted_module), AT(doubted_build_id), AT(remark)};

/* Both ends are the same program, so the numbers go as they lie. */
void sighting_pack(const struct sighting *sighting, struct output *out)
{
    output_bytes(out, sighting, sizeof *sighting);
    for (size_t i = 0; i < COUNT_OF(STRINGS); i++) {
        const char *string = *(const char *const *)((const char *)sighting + STRINGS[i]);
        output_text(out, string ? string : "");
        output_char(out, '\0');
    }
}

bool sighting_unpack(struct cursor *cursor, struct sighting *out)
{
    const void *numbers = cursor_take(cursor, sizeof *out);
    if (!numbers)
        return false;
    memcpy(out, numbers, sizeof *out);
    for (size_t i = 0; i < COUNT_OF(STRINGS); i++) {
        const char *string = cursor_string(cursor);
        *(const char **)((char *)out + STRINGS[i]) = string && *string ? string : NULL;
    }
    return !cursor->failed;
}
