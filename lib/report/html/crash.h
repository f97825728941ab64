/* The parts of a crash's page. Private to this folder. */
#pragma once

#include "base/map.h"
#include "report/html/page.h"

/* Threads, or goroutines, with the same stack and the same wait. */
struct alike {
    struct json_view first;
    ARRAY(struct json_view) ids;
    size_t number; /* for its anchor */
};

typedef ARRAY(struct alike *) alike_list;

struct crash_page {
    struct page *page;
    struct crash_setting setting;
    struct arena *arena; /* lasts for the crash */
    struct json_view report, crash;
    struct json_view lead_thread; /* where a reader should start */
    int64_t lead_frame;
    alike_list threads; /* the lead thread is the first */
    struct map threads_by_tid;
    size_t left; /* of the budget */
};

/* False if the budget is used up. */
static inline bool crash_page_spend(struct crash_page *self)
{
    bool has_room = self->left || !self->page->fold;
    self->left -= self->left > 0;
    return has_room;
}

static inline void crash_page_heading(struct crash_page *self, const char *text)
{
    size_t level = self->setting.heading_level;
    page_put(self->page, "<h%z>%s</h%z>\n", level, text, level);
}

void threads_group(struct crash_page *self);
void threads_put_lead(struct crash_page *self);
void threads_put_others(struct crash_page *self);

void stack_put(struct crash_page *self, struct json_view thread);
/* The newest frame of the program's own, or else the newest. */
struct json_view stack_own_frame(struct json_view thread);
struct json_view stack_frame_at(struct json_view thread, int64_t index);
/* The function, and where it is. */
void frame_put_place(struct page *page, struct json_view frame);

void variable_put(struct crash_page *self, struct json_view variable, bool is_open);
void waits_put(struct crash_page *self);
/* "the mutex cache_lock". */
const char *wait_words(struct json_view wait, struct arena *arena);

void warnings_put(struct crash_page *self);
void modules_put(struct crash_page *self);
