#include "base/text.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

static const char HEX_DIGITS[] = "0123456789abcdef";

/* Reports are full of numbers, so their digits are written two at a time. */
// clang-format off
#define TEN(d) d "0" d "1" d "2" d "3" d "4" d "5" d "6" d "7" d "8" d "9"
#define SIXTEEN(d) TEN(d) d "a" d "b" d "c" d "d" d "e" d "f"
static const char DECIMAL_PAIRS[] =
    TEN("0") TEN("1") TEN("2") TEN("3") TEN("4") TEN("5") TEN("6") TEN("7") TEN("8") TEN("9");
static const char HEX_PAIRS[] =
    SIXTEEN("0") SIXTEEN("1") SIXTEEN("2") SIXTEEN("3") SIXTEEN("4") SIXTEEN("5") SIXTEEN("6")
    SIXTEEN("7") SIXTEEN("8") SIXTEEN("9") SIXTEEN("a") SIXTEEN("b") SIXTEEN("c") SIXTEEN("d")
    SIXTEEN("e") SIXTEEN("f");
// clang-format on

/* The length of the UTF-8 sequence at `bytes`, or 0 if it is invalid. iconv and mbrtowc are no use
 * here: they depend on the locale or stop at the first bad byte. */
static size_t decode_utf8(const char *bytes, size_t size, uint32_t *code_point)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    uint8_t lead = bytes[0];
    *code_point = lead;
    if (lead < 0x80)
        return 1;
    size_t length = lead >= 0xf8 || lead < 0xc0 ? 0 : lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
    if (!length || length > size)
        return 0;
    uint32_t value = lead & (0x7f >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        value = value << 6 | (bytes[i] & 0x3f);
    }
    if (value < smallest[length] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
        return 0;
    *code_point = value;
    return length;
}

static char *put_hex_byte(char *out, uint8_t byte)
{
    *out++ = HEX_DIGITS[byte >> 4];
    *out++ = HEX_DIGITS[byte & 15];
    return out;
}

static char *put_escaped_byte(char *out, uint8_t byte)
{
    return put_hex_byte(stpcpy(out, "\\x"), byte);
}

const char *text_to_utf8(struct arena *arena, const char *bytes, size_t *size)
{
    uint32_t code_point;
    size_t at = 0, length;
    while (at < *size && (length = decode_utf8(bytes + at, *size - at, &code_point)))
        at += length;
    if (at == *size)
        return bytes;
    char *text = arena_alloc(arena, *size + 1, 4);
    if (!text)
        return NULL;
    char *out = mempcpy(text, bytes, at);
    for (; at < *size; at += length ? length : 1) {
        length = decode_utf8(bytes + at, *size - at, &code_point);
        out = length ? mempcpy(out, bytes + at, length) : put_escaped_byte(out, bytes[at]);
    }
    *size = out - text;
    return text;
}

static bool acts_on_display(uint32_t code_point)
{
    return code_point < 0x20 || (code_point >= 0x7f && code_point <= 0x9f) ||
           (code_point >= 0x2028 && code_point <= 0x202e) ||
           (code_point >= 0x2066 && code_point <= 0x2069);
}

static char escape_letter(uint32_t code_point, bool quoted)
{
    switch (code_point) {
    case '\n':
        return 'n';
    case '\r':
        return 'r';
    case '\t':
        return 't';
    case '"':
    case '\\':
        return quoted ? (char)code_point : 0;
    default:
        return 0;
    }
}

const char *text_escape(struct arena *arena, const char *bytes, size_t size, bool quoted)
{
    char *text = arena_alloc(arena, size + 1, 4), *out = text;
    for (size_t at = 0; text && at < size;) {
        if (bytes[at] >= ' ' && bytes[at] <= '~' && !escape_letter(bytes[at], quoted)) {
            *out++ = bytes[at++]; /* as nearly all are */
            continue;
        }
        uint32_t code_point;
        size_t length = decode_utf8(bytes + at, size - at, &code_point);
        char letter = escape_letter(code_point, quoted);
        if (letter) {
            *out++ = '\\';
            *out++ = letter;
            at++;
        } else if (!length || acts_on_display(code_point)) {
            out = put_escaped_byte(out, bytes[at++]);
        } else {
            out = mempcpy(out, bytes + at, length);
            at += length;
        }
    }
    return text;
}

const char *text_printable(struct arena *arena, const char *string)
{
    const char *text = string ? text_escape(arena, string, strlen(string), false) : NULL;
    return text ? text : "";
}

char *text_put_hex_digits(char *out, uint64_t number, size_t digits)
{
    size_t left = digits;
    for (; left >= 2; left -= 2, number >>= 8)
        memcpy(out + left - 2, HEX_PAIRS + 2 * (number & 0xff), 2);
    if (left)
        *out = HEX_DIGITS[number & 15];
    return out + digits;
}

char *text_put_hex(char *out, uint64_t number)
{
    return text_put_hex_digits(mempcpy(out, "0x", 2), number,
                               (67 - __builtin_clzll(number | 1)) / 4);
}

static size_t count_digits(uint64_t number)
{
    // clang-format off
    static const uint64_t powers[] = {
        1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16,
        1e17, 1e18, 1e19};
    // clang-format on
    /* 1233 / 4096 is just under log10(2), so this is right or one short. */
    size_t digits = (64 - __builtin_clzll(number | 1)) * 1233 >> 12;
    return digits + ((number | 1) >= powers[digits]);
}

char *text_put_unsigned(char *out, uint64_t number)
{
    size_t digits = count_digits(number);
    char *at = out + digits;
    for (; number >= 100; number /= 100)
        memcpy(at -= 2, DECIMAL_PAIRS + 2 * (number % 100), 2);
    if (number >= 10)
        memcpy(out, DECIMAL_PAIRS + 2 * number, 2);
    else
        *out = (char)('0' + number);
    return out + digits;
}

char *text_put_signed(char *out, int64_t number)
{
    if (number < 0)
        *out++ = '-';
    return text_put_unsigned(out, number < 0 ? -(uint64_t)number : (uint64_t)number);
}

const char *text_size(struct arena *arena, uint64_t bytes)
{
    unsigned unit = (63 - __builtin_clzll(bytes | 1)) / 10;
    const char *text =
        unit ? arena_printf(arena, "%.1f %ciB", (double)bytes / (double)(1ull << unit * 10),
                            "KMGTPE"[unit - 1])
             : arena_printf(arena, "%" PRIu64 " byte%s", bytes, bytes == 1 ? "" : "s");
    return text ? text : "";
}

const char *text_time(struct arena *arena, int64_t seconds)
{
    char text[32];
    struct tm parts;
    time_t time = seconds;
    if (!gmtime_r(&time, &parts) || !strftime(text, sizeof text, "%FT%TZ", &parts))
        return NULL;
    return arena_strdup(arena, text);
}

const char *text_hex_bytes(struct arena *arena, const uint8_t *bytes, size_t size)
{
    char *text = arena_alloc(arena, size + 1, 2);
    for (size_t i = 0; text && i < size; i++)
        put_hex_byte(text + 2 * i, bytes[i]);
    return text;
}

bool text_starts_with(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *string, const char *suffix)
{
    size_t length = strlen(string), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(string + length - suffix_length, suffix) == 0;
}

const char *text_path_to_show(struct arena *arena, const char *path)
{
    path = text_tidy_path(arena, path);
    while (text_starts_with(path, "../"))
        path += strlen("../");
    return path;
}

const char *text_file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *text_tidy_path(struct arena *arena, const char *path)
{
    char *tidy = path ? arena_alloc(arena, strlen(path) + 2, 1) : NULL;
    if (!tidy)
        return "";
    size_t root = *path == '/', fixed = root, size = root; /* `fixed` cannot be climbed out of */
    *tidy = '/';
    for (size_t length; *path; path += length + (path[length] == '/')) {
        length = strcspn(path, "/");
        bool climbs = length == 2 && text_starts_with(path, "..");
        if (!length || (length == 1 && *path == '.') || (climbs && root && size == root))
            continue;
        if (climbs && size > fixed) {
            while (size > fixed && tidy[--size] != '/')
                continue;
            continue;
        }
        if (size > root)
            tidy[size++] = '/';
        memcpy(tidy + size, path, length);
        size += length;
        fixed = climbs ? size : fixed;
    }
    tidy[size] = '\0';
    return size ? tidy : ".";
}
