/* Strings of narrow and wide characters. Wide ones become UTF-8. */
#include "base/cursor.h"
#include "object/type_make.h"
#include "value/reading.h"

enum { FIRST_READ_SIZE = 48, REPLACEMENT_CHARACTER = 0xfffd };

/* The first characters of a string, in the target's encoding. */
struct characters {
    uint8_t *bytes; /* with room for a NUL after them */
    size_t count, unit_size;
    bool big_endian;
};

static uint64_t character_at(const struct characters *characters, size_t index)
{
    return bytes_load(characters->bytes + index * characters->unit_size, characters->unit_size,
                      characters->big_endian);
}

static bool is_code_point(uint64_t code)
{
    return code < 0xd800 || (code >= 0xe000 && code <= 0x10ffff);
}

static char *put_utf8(char *out, uint32_t code)
{
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *out++ = more ? (0xff80 >> more) | code >> 6 * more : code;
    while (more--)
        *out++ = 0x80 | (code >> 6 * more & 0x3f);
    return out;
}

const char *reading_glyph(struct reading *reading, uint64_t code, size_t unit_size, uint32_t *size)
{
    char glyph[4];
    if (code < ' ' || (code > '~' && (unit_size == 1 || code < 0xa0 || !is_code_point(code))))
        return NULL;
    *size = put_utf8(glyph, code) - glyph;
    return arena_copy(reading->scope.scratch, glyph, *size);
}

static void set_text(struct reading *reading, const struct characters *characters,
                     struct value *out)
{
    char *text = (char *)characters->bytes, *end = text + characters->count;
    if (characters->unit_size > 1) {
        if (!(end = text = arena_alloc(reading->scope.scratch, characters->count + 1, 4)))
            return;
        for (size_t i = 0; i < characters->count; i++) {
            uint64_t code = character_at(characters, i);
            if (characters->unit_size == 2 && code >> 10 == 0xd800 >> 10 &&
                i + 1 < characters->count && character_at(characters, i + 1) >> 10 == 0xdc00 >> 10)
                code = 0x10000 + ((code & 0x3ff) << 10 | (character_at(characters, ++i) & 0x3ff));
            end = put_utf8(end, is_code_point(code) ? code : REPLACEMENT_CHARACTER);
        }
    } else if (out->truncated) {
        /* Do not leave half a UTF-8 sequence at the cut. */
        char *lead = end;
        while (lead > text && end - lead < 2 && (lead[-1] & 0xc0) == 0x80)
            lead--;
        if (lead > text && __builtin_clz(~((unsigned)(uint8_t)lead[-1] << 24)) > end - lead + 1)
            end = lead - 1;
    }
    *end = '\0';
    out->shape = SHAPE_STRING;
    out->text = text;
    out->text_size = end - text;
}

static bool fetch(struct reading *reading, struct view view, size_t count, size_t unit_size,
                  struct characters *out)
{
    *out = (struct characters){
        .bytes = arena_grow(reading->scope.scratch, NULL, 0, count * unit_size + 1),
        .unit_size = unit_size,
        .big_endian = reading->scope.debug->arch->big_endian};
    if (out->bytes && count)
        out->count = view_copy(&reading->scope, view, out->bytes, count * unit_size) / unit_size;
    return out->bytes && (out->count || !count);
}

static size_t length_to_nul(const struct characters *characters)
{
    if (characters->unit_size == 1)
        return strnlen((char *)characters->bytes, characters->count);
    size_t length = 0;
    while (length < characters->count && character_at(characters, length))
        length++;
    return length;
}

/* Bytes that are as likely to be data pass only as ASCII. */
static bool looks_like_text(const struct characters *characters, size_t length, bool ascii_only)
{
    for (size_t i = 0; i < length; i++) {
        uint64_t code =
            characters->unit_size == 1 ? characters->bytes[i] : character_at(characters, i);
        if ((code < ' ' && (code < '\t' || code > '\r') && code != '\033') ||
            (code > '~' && ascii_only))
            return false;
    }
    return length > 0;
}

bool read_terminated_string(struct reading *reading, const struct type *character, struct view view,
                            struct value *out)
{
    struct characters characters;
    size_t limit = reading->limits->string_length, length;
    for (size_t wanted = FIRST_READ_SIZE;; wanted *= 8) {
        wanted = MIN(wanted, limit + 1);
        if (!fetch(reading, view, wanted, character->size, &characters))
            return false;
        length = length_to_nul(&characters);
        if (length < wanted || wanted > limit)
            break;
    }
    if (character->is_byte && !looks_like_text(&characters, length, true))
        return false;
    out->truncated = length == characters.count;
    characters.count = MIN(length, limit);
    set_text(reading, &characters, out);
    return true;
}

/* Text ends at its NUL, since what follows is left over from earlier. In anything else every
 * character may count. */
bool read_character_array(struct reading *reading, const struct type *character, struct view view,
                          uint64_t count, struct value *out)
{
    enum { BINARY_LIMIT = 32 };
    struct characters characters;
    size_t limit = reading->limits->string_length, wanted = MIN(count, limit + 1);
    if (!fetch(reading, view, wanted, character->size, &characters))
        return false;
    size_t length = length_to_nul(&characters), used = characters.count;
    while (used > length && !character_at(&characters, used - 1))
        used--;
    bool is_text = looks_like_text(&characters, length, character->is_byte);
    bool has_gap = length == characters.count && length < wanted;
    if ((character->is_byte && (!is_text || used > length)) ||
        (has_gap && !view.storage->in_memory))
        return false;
    if (!is_text && used > length) {
        length = used;
        limit = MIN(limit, MAX(limit / 8, BINARY_LIMIT));
    }
    out->truncated = has_gap || length > limit;
    characters.count = MIN(length, limit);
    set_text(reading, &characters, out);
    return true;
}

void read_counted_string(struct reading *reading, size_t unit_size, struct view view,
                         uint64_t length, struct value *out)
{
    struct characters characters;
    out->shape = SHAPE_STRING;
    out->has_length = true;
    out->length = length;
    if (reading->withheld_job) {
        struct types *types = reading->scope.types;
        struct field *unit = field_of_type(types, type_create(types, TYPE_CHARACTER, unit_size),
                                           unit_size == 1   ? "char"
                                           : unit_size == 2 ? "char16_t"
                                                            : "char32_t");
        if (unit) {
            unit->type->is_signed = unit_size == 1 && types->debug->arch->char_is_signed;
            *reading->withheld_job = (struct job){.child = unit, .first = view};
        }
        return;
    }
    if (!fetch(reading, view, MIN(length, reading->limits->string_length), unit_size,
               &characters)) {
        out->status = view_unknown_status(view);
        return;
    }
    out->truncated = characters.count < length;
    set_text(reading, &characters, out);
}
