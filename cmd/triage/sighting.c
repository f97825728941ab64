#include "cmd/triage/sighting.h"

#include "base/array.h"

#define STRINGS_OF(sighting)                                                                       \
    {                                                                                              \
        &(sighting)->member, &(sighting)->problem, &(sighting)->kin.signature,                     \
            &(sighting)->kin.previous, &(sighting)->kin.site, &(sighting)->kin.kind,               \
            &(sighting)->kin.variety, &(sighting)->kin.frames, &(sighting)->kin.possible_callee,   \
            &(sighting)->summary, &(sighting)->cause, &(sighting)->executable,                     \
            &(sighting)->kin.build_id, &(sighting)->identity                                       \
    }

void sighting_pack(const struct sighting *sighting, struct output *out)
{
    const char *const *strings[] = STRINGS_OF(sighting);
    uint8_t time[sizeof sighting->time];
    bytes_store(time, sizeof time, false, sighting->time);
    output_bytes(out, time, sizeof time);
    output_char(out, (char)sighting->kin.lacks);
    output_char(out, (char)sighting->kin.has_lines);
    for (size_t i = 0; i < COUNT_OF(strings); i++) {
        output_text(out, *strings[i] ? *strings[i] : "");
        output_char(out, '\0');
    }
}

bool sighting_unpack(struct cursor *cursor, struct sighting *out)
{
    const char **strings[] = STRINGS_OF(out);
    out->time = cursor_signed(cursor, sizeof out->time);
    out->kin.lacks = cursor_unsigned(cursor, 1);
    out->kin.has_lines = cursor_unsigned(cursor, 1);
    for (size_t i = 0; i < COUNT_OF(strings); i++) {
        const char *string = cursor_string(cursor);
        *strings[i] = string && *string ? string : NULL;
    }
    return !cursor->failed;
}
