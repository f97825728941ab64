#include "analysis/sanitizer.h"

#include "analysis/evidence.h"
#include "analysis/machinery.h"
#include "analysis/sanitizer/report_text.h"
#include "analysis/sanitizer/runtime_data.h"
#include "base/text.h"

#include <inttypes.h>
#include <string.h>

enum { REPORT_LIMIT = 1 << 16, OPENING_SIZE = 512, SMALLEST_HEAP_REDZONE = 16 };

static const struct tool {
    const char *name, *function_prefix;
} TOOLS[] = {
    {"UndefinedBehaviorSanitizer", "__ubsan"},
    {"HWAddressSanitizer", "__hwasan"},
    {"ThreadSanitizer", "__tsan"},
    {"MemorySanitizer", "__msan"},
    {"LeakSanitizer", "__lsan"},
    {"AddressSanitizer", "__asan"},
};

static const char *function_of(const struct frame *frame)
{
    return frame->at.place->levels[frame->at.place->level_count - 1].function;
}

/* The runtime's frame that ended the process. A report's text can be stale, since a program may go
 * on after one, so this is the evidence that counts. */
static const struct frame *find_dying_frame(struct postmortem *postmortem)
{
    const struct stack *stack = postmortem->stacks;
    for (size_t i = 0; i < MIN(stack->count, MACHINERY_DEPTH); i++) {
        const struct frame *frame = &stack->frames[i];
        const char *function = function_of(frame);
        if (function && (strcmp(function, "__sanitizer::Abort") == 0 ||
                         strcmp(function, "__sanitizer::Die") == 0))
            return frame;
        /* In a stripped runtime, only the call of abort shows. */
        if (!function && i && frame->at.place->module &&
            machinery_in_frame(frame - 1) & MACHINERY_ABORT &&
            frame->at.place->module == sanitizer_runtime(postmortem, "asan"))
            return frame;
    }
    return NULL;
}

struct text_search {
    struct postmortem *postmortem;
    const char *text;
};

static bool holds_report(struct text_search *search, uint64_t address)
{
    struct postmortem *postmortem = search->postmortem;
    char opening[OPENING_SIZE] = "";
    if (address % postmortem->core->page_size)
        return false;
    memory_read_some(&postmortem->core->memory, address, opening, sizeof opening - 1);
    if (!strstr(opening, "=="))
        return false;
    const char *text =
        memory_read_string(postmortem->memory, &postmortem->arena, address, REPORT_LIMIT, NULL);
    search->text = text && strstr(text, "ERROR: ") && strstr(text, "Sanitizer: ") ? text : NULL;
    return search->text != NULL;
}

/* Up to LLVM 17 the runtime points to its text, which has pages of its own. Later it points to a
 * vector whose first word does. */
static bool leads_to_report(void *context, const uint64_t *words)
{
    struct text_search *search = context;
    return holds_report(search, words[0]) ||
           holds_report(search, evidence_word(search->postmortem, words[0], 0));
}

static const char *find_asan_text(struct postmortem *postmortem, struct module *runtime)
{
    struct text_search search = {postmortem, NULL};
    const struct symbol *buffer =
        module_symbol_named(runtime, "_ZN6__asanL20error_message_bufferE");
    if (buffer)
        leads_to_report(&search, &(uint64_t){evidence_word(postmortem, buffer->start, 0)});
    else if (runtime == sanitizer_runtime(postmortem, "asan"))
        sanitizer_search_data(postmortem, runtime, false, leads_to_report, &search);
    return search.text;
}

/* "signed_overflow" of __ubsan_handle_signed_overflow_abort. */
static const char *undefined_behaviour_kind(const char *function, struct arena *arena)
{
    static const char prefix[] = "__ubsan_handle_", suffix[] = "_abort";
    const char *kind = strstr(function, prefix);
    if (!kind)
        return NULL;
    kind += strlen(prefix);
    return arena_copy(arena, kind,
                      strlen(kind) - (text_ends_with(kind, suffix) ? strlen(suffix) : 0));
}

/* The other runtimes keep no text, so their frames are all there is. */
static bool name_from_frames(struct postmortem *postmortem, const struct frame *dying,
                             struct sanitizer_finding *out)
{
    const struct stack *stack = postmortem->stacks;
    const struct frame *end = stack->frames + MIN(stack->count, MACHINERY_DEPTH);
    for (const struct frame *frame = dying; frame < end && !out->kind; frame++) {
        const char *function = function_of(frame);
        for (size_t i = 0; function && !out->tool && i < COUNT_OF(TOOLS); i++)
            if (text_starts_with(function, TOOLS[i].function_prefix))
                out->tool = TOOLS[i].name;
        out->kind = function ? undefined_behaviour_kind(function, &postmortem->arena) : NULL;
    }
    if (out->kind)
        out->headline = arena_printf(&postmortem->arena, "%s: %s", out->tool, out->kind);
    return out->tool != NULL;
}

static void describe_block(struct postmortem *postmortem, const struct reported_block *block,
                           uint64_t address, struct location *out)
{
    *out = (struct location){.region = "heap",
                             .has_offset = true,
                             .offset = (int64_t)(address - block->object.start),
                             .has_size = true,
                             .size = block->object.size};
    location_say(postmortem, out, "%s a %sheap block of %" PRIu64 " bytes",
                 object_relation(&block->object, address, &postmortem->arena),
                 block->freed ? "freed " : "", block->object.size);
}

static bool read_report(struct postmortem *postmortem, const struct frame *dying,
                        struct sanitizer_finding *out, struct reported_block *block)
{
    const char *text = dying && dying->at.place->module
                           ? find_asan_text(postmortem, dying->at.place->module)
                           : NULL;
    return text && sanitizer_parse_report(text, &postmortem->arena, out, block);
}

bool sanitizer_locate_block(struct postmortem *postmortem, uint64_t address, struct location *out)
{
    struct sanitizer_finding finding;
    struct reported_block block;
    if (!read_report(postmortem, find_dying_frame(postmortem), &finding, &block) ||
        !block.object.size)
        return false;
    /* Beyond its redzone may lie another block. */
    bool is_reported = finding.has_address && finding.address == address;
    if (!is_reported && object_distance(&block.object, address) > SMALLEST_HEAP_REDZONE)
        return false;
    describe_block(postmortem, &block, address, out);
    return true;
}

bool sanitizer_examine(struct postmortem *postmortem, struct sanitizer_finding *out)
{
    *out = (struct sanitizer_finding){0};
    const struct frame *dying = find_dying_frame(postmortem);
    struct reported_block block;
    if (!dying)
        return false;
    if (!read_report(postmortem, dying, out, &block))
        return name_from_frames(postmortem, dying, out);
    if (out->has_address)
        location_explain(postmortem, out->address, &out->location);
    return true;
}
