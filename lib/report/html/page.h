/* One self-contained HTML page.
 *
 * A crash is drawn from its JSON report and not from the model, since `show` and `triage` have
 * nothing else. So a report of any release, or from any hand, must be safe to draw. */
#pragma once

#include "report/json_view.h"

struct page {
    struct output *out;
    struct arena *scratch; /* reset often */
    bool fold;             /* false lifts the limits that keep a page quick to open */
};

/* The only way for text to reach the page. `markup` is a literal, in which these stand for
 * arguments, all escaped:
 *   %s  a string, or NULL      %z  a size_t
 *   %j  a json_view of a string or number; %n likewise, with a long name shortened
 *   %l  a string of several lines
 */
void page_put(struct page *page, const char *markup, ...);

void page_begin(struct page *page, const char *title);
void page_end(struct page *page);

/* Where a crash stands on its page. */
struct crash_setting {
    size_t number;        /* makes its anchors unique */
    size_t heading_level; /* of its sections; at 2, the summary is the page's heading */
    size_t budget;        /* how many frames and values it may show, roughly */
};

void page_put_crash(struct page *page, struct json_view report, struct crash_setting setting);
/* A whole page for one report. */
void page_write_report(struct page *page, struct json_view report);
