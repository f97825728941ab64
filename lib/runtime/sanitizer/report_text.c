#include "runtime/sanitizer/report_text.h"

#include "base/output.h"
#include "base/text.h"
#include "runtime/sanitizer/hwasan.h"

#include <ctype.h>
#include <stdlib.h>

static const char ERROR_MARK[] = "==ERROR: ", SUMMARY_MARK[] = "\nSUMMARY: ";

/* The runtime colours its report when standard error is a terminal. */
static const char *without_colours(const char *text, struct arena *arena)
{
    struct output plain = output_to_string(arena);
    while (*text) {
        size_t codes = text[0] == '\033' && text[1] == '[' ? strspn(text + 2, "0123456789;") : 0;
        if (codes && text[2 + codes] == 'm')
            text += 2 + codes + 1;
        else
            output_char(&plain, *text++);
    }
    return output_string(&plain);
}

static const char *after(const char *text, const char *mark)
{
    const char *found = strstr(text, mark);
    return found ? found + strlen(mark) : NULL;
}

static void parse_address(struct sanitizer_finding *out)
{
    static const char *const marks[] = {" address 0x", " on 0x", "-ed: 0x", "not owned: 0x"};
    for (size_t i = 0; i < COUNT_OF(marks) && !out->has_address; i++) {
        const char *digits = after(out->headline, marks[i]);
        out->has_address = digits != NULL;
        out->address = digits ? strtoull(digits, NULL, 16) : 0;
    }
}

static void parse_access(const char *text, struct sanitizer_finding *out)
{
    const char *read = after(text, "\nREAD of size "), *write = after(text, "\nWRITE of size ");
    if (read || write) {
        out->access = read ? ACCESS_READ : ACCESS_WRITE;
        out->access_size = strtoull(read ? read : write, NULL, 10);
    }
}

/* HWASan prints the address and the pointer's tag apart, and where in a long access the tags
 * differ. */
static void parse_tag(const char *text, struct sanitizer_finding *out)
{
    const char *tag = after(text, "tags: "),
               *offset = after(text, "\nInvalid access starting at offset ");
    if (tag && out->has_address && text_starts_with(text, "HWAddressSanitizer"))
        out->address |= strtoull(tag, NULL, 16) << HWASAN_TAG_SHIFT;
    out->first_bad_byte =
        out->address + (offset ? strtoull(offset + (*offset == '['), NULL, 10) : 0);
}

/* The summary has the kind as one word, where the headline may have a phrase. */
static const char *parse_kind(const char *text, const char *headline, struct arena *arena)
{
    const char *summary = after(text, SUMMARY_MARK);
    const char *kind = after(summary ? summary : headline, ": ");
    if (kind && text_starts_with(kind, "attempting "))
        kind += strlen("attempting ");
    if (strstr(headline, "detected memory leaks"))
        return "memory-leak";
    return kind ? arena_copy(arena, kind, strcspn(kind, " \n")) : NULL;
}

/* "0x602000000018 is located 0 bytes after 8-byte region [0x602000000010,0x602000000018)". */
static void parse_block(const char *text, struct reported_block *block)
{
    const char *range = after(text, "-byte region [0x");
    char *comma = NULL;
    uint64_t start = range ? strtoull(range, &comma, 16) : 0;
    uint64_t end = comma && *comma == ',' ? strtoull(comma + 1, NULL, 16) : 0;
    if (start < end)
        *block = (struct reported_block){{.start = start, .size = end - start},
                                         strstr(range, "\nfreed by thread") != NULL};
}

bool sanitizer_parse_report(const char *text, struct arena *arena, struct sanitizer_finding *out,
                            struct reported_block *block)
{
    *out = (struct sanitizer_finding){0};
    *block = (struct reported_block){0};
    text = without_colours(text, arena);
    const char *error = NULL;
    for (const char *next = text; next && (next = after(next, ERROR_MARK));)
        error = next;
    if (!error)
        return false;
    char *headline = arena_copy(arena, error, strcspn(error, "\n"));
    if (!headline || !strstr(headline, "Sanitizer: "))
        return false;
    const char *line = memrchr(text, '\n', error - text);
    out->report = line ? line + 1 : text;
    out->tool = arena_copy(arena, error, strcspn(error, ":"));
    /* The registers that follow are in the frames. */
    char *registers = strstr(headline, " at pc 0x");
    if (registers)
        out->pc = strtoull(after(registers, "pc "), NULL, 16);
    if (registers || (registers = strstr(headline, " (pc 0x")))
        *registers = '\0';
    /* "attempting double-free on 0x10 in thread T0:" leads into the trace. */
    if (text_ends_with(headline, ":"))
        headline[strlen(headline) - 1] = '\0';
    out->headline = headline;
    out->kind = parse_kind(error, headline, arena);
    parse_address(out);
    parse_tag(error, out);
    parse_access(error, out);
    parse_block(error, block);
    return out->tool != NULL;
}

bool sanitizer_next_frame(const char **text, uint64_t *pc)
{
    const char *line = strchrnul(*text, '\n');
    line += strspn(line, "\n") == 1;
    line += strspn(line, " ");
    if (*line != '#')
        return false;
    *pc = strtoull(line + strcspn(line, " \n"), NULL, 16);
    *text = line;
    return true;
}

/* Rows such as "=>0xfefc0000a0: 00  2a [00] 00". What their labels mean depends on the version. */
bool sanitizer_parse_tags(const char *report, uint64_t marked, struct tag_map *out)
{
    const char *at = after(report, "\nMemory tags around the buggy address");
    bool has_mark = false;
    out->count = 0;
    while (at && (at = strchr(at, '\n')) &&
           (text_starts_with(at, "\n  0x") || text_starts_with(at, "\n=>0x"))) {
        at += 1 + strcspn(at + 1, ":\n");
        for (at += strspn(at, ": [");
             isxdigit((unsigned char)at[0]) && out->count < COUNT_OF(out->tags);
             at += strspn(at, " []")) {
            if (at[-1] == '[') {
                out->start = marked - marked % HWASAN_GRANULE - out->count * HWASAN_GRANULE;
                has_mark = true;
            }
            char *end;
            out->tags[out->count++] = (uint8_t)strtoul(at, &end, 16);
            at = end;
        }
    }
    return has_mark;
}
