#include "runtime/sanitizer/ending.h"

#include "base/text.h"
#include "process/evidence.h"
#include "process/machinery.h"
#include "process/roles.h"
#include "runtime/runtimes.h"
#include "runtime/sanitizer/report_text.h"
#include "runtime/sanitizer/runtime_data.h"

#include <stdio.h>
#include <string.h>

enum { REPORT_LIMIT = 1 << 16, OPENING_SIZE = 512, SMALLEST_HEAP_REDZONE = 16 };
/* Abort, Die and the report's destructor; then the function that holds HWASan's report. */
enum { REPORTING_FRAMES = 6, LONGEST_CALL = 8 };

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

struct text_search {
    struct postmortem *postmortem;
    const char *mark;
    const char *text;
};

/* The runtime's buffers have pages of their own. */
static bool holds_text(struct text_search *search, uint64_t address)
{
    struct postmortem *postmortem = search->postmortem;
    char opening[OPENING_SIZE] = "";
    if (!address || address % postmortem->core->page_size)
        return false;
    memory_read_some(&postmortem->core->memory, address, opening, sizeof opening - 1);
    if (!strstr(opening, "=="))
        return false;
    const char *text =
        memory_read_string(postmortem->memory, &postmortem->arena, address, REPORT_LIMIT, NULL);
    search->text = text && strstr(text, search->mark) ? text : NULL;
    return search->text != NULL;
}

/* Up to LLVM 17 a global points to the text. Later it points to a vector whose first word does. */
static bool leads_to_text(void *context, const uint64_t *words)
{
    struct text_search *search = context;
    return holds_text(search, words[0]) ||
           holds_text(search, evidence_word(search->postmortem, words[0], 0));
}

/* What ASan's runtime has printed since the end of its last report, if that contains `mark`. */
static const char *find_recent_text(struct postmortem *postmortem, struct module *runtime,
                                    const char *mark)
{
    struct text_search search = {postmortem, mark, NULL};
    const struct symbol *buffer =
        module_symbol_named(runtime, "_ZN6__asanL20error_message_bufferE");
    if (buffer)
        leads_to_text(&search, &(uint64_t){evidence_word(postmortem, buffer->start, 0)});
    else if (runtime->symbols < SYMBOLS_SYMTAB)
        sanitizer_search_data(postmortem, runtime, false, leads_to_text, &search);
    return search.text;
}

/* ASan and HWASan hold a fatal report in a local variable while they end the process. */
static const char *find_fatal_text(struct postmortem *postmortem, size_t dying)
{
    const struct stack *stack = postmortem->stacks;
    struct text_search search = {postmortem, "==ERROR: ", NULL};
    for (size_t i = dying; i < MIN(stack->count, dying + REPORTING_FRAMES); i++) {
        struct word_list lists[] = {evidence_saved_words(postmortem, &stack->frames[i]),
                                    evidence_stack_words(postmortem, stack, i, i + 1)};
        for (size_t list = 0; list < COUNT_OF(lists); list++)
            for (size_t k = 0; k < lists[list].count; k++)
                if (holds_text(&search, lists[list].items[k]))
                    return search.text;
    }
    return NULL;
}

/* A nameless caller of abort. Inside a program it could be the program's own, with the text of an
 * earlier report in a dead variable, so ASan must also have said that it was aborting. */
static bool is_stripped_runtime(struct postmortem *postmortem, size_t index)
{
    struct module *module = postmortem->stacks->frames[index].at.place->module;
    if (!module || (!module->is_executable && !runtime_owns_module(postmortem, module)))
        return false;
    if (!module->is_executable)
        return module == sanitizer_runtime(postmortem, "asan") ||
               module == sanitizer_runtime(postmortem, "hwasan");
    const char *text = find_fatal_text(postmortem, index);
    char own[32];
    snprintf(own, sizeof own, "==%d==ERROR: ", postmortem->core->process.pid);
    return text && strstr(text, own) &&
           (strstr(text, "HWAddressSanitizer") ||
            find_recent_text(postmortem, module, "==ABORTING"));
}

/* The runtime's frame that ended the process. A report's text can be stale, since a program may go
 * on after one, so this is the evidence that counts. */
static bool find_dying_frame(struct postmortem *postmortem, size_t *index)
{
    const struct stack *stack = postmortem->stacks;
    for (*index = 0; *index < MIN(stack->count, MACHINERY_DEPTH); ++*index) {
        const struct frame *frame = &stack->frames[*index];
        const char *function = function_of(frame);
        if (frame->trust == TRUST_SCAN)
            return false;
        if (function ? strcmp(function, "__sanitizer::Abort") == 0 ||
                           strcmp(function, "__sanitizer::Die") == 0
                     : *index && machinery_in_frame(postmortem, frame - 1) & MACHINERY_ABORT &&
                           is_stripped_runtime(postmortem, *index))
            return true;
    }
    return false;
}

/* What is known of the process's end. Worked out once, since every address asks for it. */
struct sanitizer_ending {
    bool is_dying, has_report;
    size_t dying_frame, frame_count;
    struct sanitizer_finding finding;
    struct reported_block block;
};

/* Names cannot tell a stripped runtime from the program around it, but the report's pc can. */
static size_t count_reporting_frames(const struct postmortem *postmortem,
                                     const struct sanitizer_ending *ending)
{
    const struct stack *stack = postmortem->stacks;
    size_t first = ending->dying_frame;
    for (size_t i = first; ending->finding.pc && i < MIN(stack->count, MACHINERY_DEPTH); i++)
        if (distance_between(stack->frames[i].at.pc, ending->finding.pc) <= LONGEST_CALL) {
            first = i;
            break;
        }
    struct stack_position own;
    return stack_find_own(postmortem, stack, first, &own) ? own.frame : first;
}

static const struct sanitizer_ending *ending_of(struct postmortem *postmortem)
{
    static const struct sanitizer_ending none;
    bool is_new;
    struct sanitizer_ending *ending =
        runtime_state(postmortem, &SANITIZER_RUNTIME, sizeof *ending, &is_new);
    if (!ending || !is_new)
        return ending ? ending : &none;
    ending->is_dying = find_dying_frame(postmortem, &ending->dying_frame);
    if (!ending->is_dying)
        return ending;
    struct module *runtime = postmortem->stacks->frames[ending->dying_frame].at.place->module;
    const char *text = find_fatal_text(postmortem, ending->dying_frame);
    if (!text && runtime)
        text = find_recent_text(postmortem, runtime, "==ERROR: ");
    ending->has_report =
        text && sanitizer_parse_report(text, &postmortem->arena, &ending->finding, &ending->block);
    ending->frame_count = count_reporting_frames(postmortem, ending);
    return ending;
}

size_t sanitizer_frame_count(struct postmortem *postmortem, const struct stack *stack)
{
    return stack == postmortem->stacks ? ending_of(postmortem)->frame_count : 0;
}

bool sanitizer_read_report(struct postmortem *postmortem, struct sanitizer_finding *out,
                           struct reported_block *block)
{
    const struct sanitizer_ending *ending = ending_of(postmortem);
    *out = ending->finding;
    *block = ending->block;
    return ending->has_report;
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

/* Leaks are listed largest first, each with the trace of its allocation. */
static const char *find_leaker(struct postmortem *postmortem, const char *report)
{
    const char *line = strstr(report, " allocated from:\n");
    for (uint64_t pc; line && sanitizer_next_frame(&line, &pc);) {
        const struct place *place = place_at(postmortem->debug, pc);
        for (size_t level = 0; place && place->module && level < place->level_count; level++)
            if (!runtime_owns_level(postmortem, place, level))
                return place->levels[level].function;
    }
    return NULL;
}

bool sanitizer_locate_block(struct postmortem *postmortem, uint64_t address, struct location *out)
{
    const struct sanitizer_ending *ending = ending_of(postmortem);
    const struct extent *block = &ending->block.object;
    bool is_reported = ending->finding.has_address &&
                       (ending->finding.first_bad_byte & postmortem->arch->address_mask) == address;
    /* Beyond the redzone may lie another block. */
    if (!block->size || (!is_reported && extent_distance(block, address) > SMALLEST_HEAP_REDZONE))
        return false;
    extent_describe_block(postmortem, block, ending->block.freed, address, out);
    return true;
}

bool sanitizer_examine(struct postmortem *postmortem, struct sanitizer_finding *out)
{
    const struct sanitizer_ending *ending = ending_of(postmortem);
    *out = ending->has_report ? ending->finding : (struct sanitizer_finding){0};
    out->dying_frame = ending->dying_frame;
    if (!ending->has_report)
        return ending->is_dying &&
               name_from_frames(postmortem, &postmortem->stacks->frames[ending->dying_frame], out);
    out->leaker = find_leaker(postmortem, out->report);
    if (out->has_address)
        location_explain(postmortem, out->first_bad_byte, &out->location);
    return true;
}
