/* A literal is normally in the module's read-only data. An optimiser may instead build a short
 * string from pieces: operands of neighbouring instructions, or 16-byte constants. No piece splits
 * the literal inside an aligned group of four bytes, so lengths are counted in those, and every
 * build gives the same answer. */
#include "analysis/signature/constant_text.h"

#include <ctype.h>
#include <gelf.h>

enum {
    GROUP = 4,
    SHORTEST = 8, /* less could be anywhere by chance */
    LONGEST = 128,
    NEARBY = 192,
    MATCH_LIMIT = 4096,
    SEARCH_LIMIT = 96 << 20,
};

struct image {
    const char *bytes;
    size_t size;
};

static size_t common_length(const char *text, size_t length, const char *at, const char *end)
{
    size_t same = 0;
    while (same < length && at + same < end && at[same] == text[same])
        same++;
    return same;
}

static const char *find_nearby(struct image image, const char *at, const char *group)
{
    const char *from = at - MIN(NEARBY, at - image.bytes);
    return memmem(from, MIN(2 * NEARBY, image.bytes + image.size - from), group, GROUP);
}

/* How much of the text is matched by the bytes at `at`, and by the pieces near them. */
static size_t length_from(struct image image, const char *at, const char *text, size_t length)
{
    size_t whole = common_length(text, length, at, image.bytes + image.size);
    size_t known = whole - whole % GROUP;
    if (whole == length)
        return length;
    /* Only a match that ends where a piece would can go on elsewhere. */
    if (whole % SHORTEST >= GROUP)
        return known;
    for (const char *piece;
         known + GROUP <= length && (piece = find_nearby(image, at, text + known)); known += GROUP)
        at = piece;
    return known + GROUP > length && find_nearby(image, at, text + length - GROUP) ? length : known;
}

static size_t length_in(struct image image, const char *text, size_t length)
{
    size_t best = 0, start = MIN(length, SHORTEST);
    const char *end = image.bytes + image.size, *at = image.bytes;
    for (size_t matches = 0; best < length && matches < MATCH_LIMIT; matches++, at++) {
        if (!(at = memmem(at, end - at, text, start)))
            break;
        best = MAX(best, length_from(image, at, text, length));
    }
    return best;
}

static bool is_word_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte & 0x80;
}

const char *constant_text_of(struct postmortem *postmortem, struct module *module,
                             const char *message)
{
    size_t length = MIN(strcspn(message, "\n"), LONGEST), best = 0, file_size;
    Elf *elf = module && length ? module_elf(module) : NULL;
    const char *file = elf ? elf_rawfile(elf, &file_size) : NULL;
    GElf_Phdr header;
    for (int i = 0; file && gelf_getphdr(elf, i, &header); i++) {
        if (header.p_type != PT_LOAD || header.p_flags & PF_W || header.p_offset >= file_size)
            continue;
        size_t size = MIN(header.p_filesz, file_size - header.p_offset);
        /* Constants follow the code, so a segment that is too long loses its start. */
        size_t skipped = size - MIN(size, SEARCH_LIMIT);
        struct image image = {file + header.p_offset + skipped, size - skipped};
        best = MAX(best, length_in(image, message, length));
    }
    while (best && is_word_byte(message[best - 1]) && is_word_byte(message[best]))
        best--;
    const char *text = arena_copy(&postmortem->arena, message, best);
    return text ? text : "";
}
