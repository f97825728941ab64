#include "report/html/page.h"

#include "base/short_name.h"
#include "base/text.h"

/* The assembler reads the files, and rules.mk gives their hashes. */
#define EMBED(name, path)                                                                          \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection");        \
    extern const char(name)[] __attribute__((visibility("hidden")))

EMBED(PAGE_STYLE, "lib/report/html/page.css");
EMBED(PAGE_SCRIPT, "lib/report/html/page.js");

/* Control characters and bidirectional overrides are spelled out, as for a terminal. */
static void put_line(struct page *page, const char *bytes, size_t size)
{
    static const char *const entities[] = {
        ['"'] = "&quot;", ['&'] = "&amp;", ['\''] = "&#39;", ['<'] = "&lt;", ['>'] = "&gt;"};
    for (const char *at = bytes ? text_escape(page->scratch, bytes, size, false) : NULL;
         at && *at;) {
        size_t plain = strcspn(at, "\"&'<>");
        output_bytes(page->out, at, plain);
        at += plain;
        if (*at)
            output_text(page->out, entities[(uint8_t)*at++]);
    }
}

static void put_string(struct page *page, const char *text)
{
    put_line(page, text, text ? strlen(text) : 0);
}

static void put_lines(struct page *page, const char *text)
{
    for (size_t length; text && *text; text += length + (text[length] != '\0')) {
        length = strcspn(text, "\n");
        put_line(page, text, length);
        if (text[length])
            output_char(page->out, '\n');
    }
}

static void put_json(struct page *page, struct json_view value, bool is_name)
{
    size_t size;
    const char *bytes = json_bytes(value, page->scratch, &size);
    if (bytes && is_name && page->fold)
        put_string(page, short_name_of(bytes, page->scratch));
    else
        put_line(page, bytes, size);
}

void page_put(struct page *page, const char *markup, ...)
{
    va_list arguments;
    va_start(arguments, markup);
    for (const char *mark; (mark = strchr(markup, '%')); markup = mark + 2) {
        output_bytes(page->out, markup, mark - markup);
        if (mark[1] == 's' || mark[1] == 'l')
            (mark[1] == 's' ? put_string : put_lines)(page, va_arg(arguments, const char *));
        else if (mark[1] == 'z')
            output_unsigned(page->out, va_arg(arguments, size_t));
        else
            put_json(page, va_arg(arguments, struct json_view), mark[1] == 'n');
    }
    output_text(page->out, markup);
    va_end(arguments);
}

/* Should escaping ever fail, the policy still lets nothing run or load but our own two files. */
void page_begin(struct page *page, const char *title)
{
    page_put(page,
             "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
             "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
             "base-uri 'none'; form-action 'none'; style-src 'sha256-" PAGE_STYLE_HASH
             "'; script-src 'sha256-" PAGE_SCRIPT_HASH "'\">\n"
             "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
             "<title>%s</title>\n<style>",
             title);
    output_text(page->out, PAGE_STYLE);
    page_put(page, "</style>\n</head>\n<body>\n<header id=\"bar\"><b>corewalk</b>"
                   "<input id=\"search\" type=\"search\" placeholder=\"Search (press /)\" "
                   "aria-label=\"Search this page\" hidden><output id=\"found\" for=\"search\">"
                   "</output></header>\n<main>\n");
}

void page_end(struct page *page)
{
    page_put(page, "</main>\n<footer>Written by corewalk " COREWALK_VERSION
                   "</footer>\n<script type=\"module\">");
    output_text(page->out, PAGE_SCRIPT);
    page_put(page, "</script>\n</body>\n</html>\n");
}
