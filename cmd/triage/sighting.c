#include "cmd/triage/sighting.h"

#include "base/array.h"

#define STRINGS_OF(sighting)                                                                       \
    {                                                                                              \
        &(sighting)->member, &(sighting)->problem, &(sighting)->signature, &(sighting)->summary,   \
            &(sighting)->cause, &(sighting)->executable, &(sighting)->build_id,                    \
            &(sighting)->identity                                                                  \
    }

void sighting_pack(const struct sighting *sighting, struct output *out)
{
    const char *const *strings[] = STRINGS_OF(sighting);
    uint8_t time[sizeof sighting->time];
    bytes_store(time, sizeof time, false, sighting->time);
    output_bytes(out, time, sizeof time);
    for (size_t i = 0; i < COUNT_OF(strings); i++) {
        output_text(out, *strings[i] ? *strings[i] : "");
        output_char(out, '\0');
    }
}

bool sighting_unpack(struct cursor *cursor, struct sighting *out)
{
    const char **strings[] = STRINGS_OF(out);
    out->time = cursor_signed(cursor, sizeof out->time);
    for (size_t i = 0; i < COUNT_OF(strings); i++) {
        const char *string = cursor_string(cursor);
        *strings[i] = string && *string ? string : NULL;
    }
    return !cursor->failed;
}
