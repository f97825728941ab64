/* Version 2 of the signature, which docs/triage.md describes. Any change to what is hashed needs a
 * new version. */
#include "analysis/signature/constant_text.h"
#include "analysis/signature/trail.h"
#include "analysis/steps.h"
#include "base/output.h"
#include "base/text.h"
#include "dwarf/call_site.h"
#include "process/evidence.h"
#include "process/stable_text.h"

#include <inttypes.h>

enum { HANG_THREAD_LIMIT = 16, NAMES_OF_IDLE_THREAD = 2, HANG_NAME_LIMIT = 32 };
enum { HANG_GOROUTINE_LIMIT = 1024 };
enum { SITE_FRAMES = 32, SITE_CODE_SIZE = 8 };

struct maker {
    const struct inquest *inquest;
    struct trail_rules rules;
    name_list names;
    enum signature_lack lacks;
    bool runs_script;
    struct map site_pcs;
    ARRAY(uint64_t) site; /* for each distinct pc, its offset in its module and the code there */
};

static const struct place *place_of(const struct frame *frame)
{
    return frame->at.place;
}

static const char *name_of(struct arena *arena, const struct place_level *level)
{
    if (level->language == LANGUAGE_GO) /* its brackets are part of the name: main.(*T).f */
        return level->function;
    return level->language == LANGUAGE_RUST ? stable_rust_name(arena, level->function)
                                            : stable_name(arena, level->function);
}

static void note_lack(struct maker *maker, enum signature_lack lack)
{
    maker->lacks = MAX(maker->lacks, lack);
}

/* Without DWARF, inlined functions cannot be seen. With it, optimised code can still have left by a
 * tail call that nothing records. */
static bool may_hide_functions(struct postmortem *postmortem, const struct frame *frame,
                               bool is_caller)
{
    if (frame->at.place->levels->language == LANGUAGE_GO) /* whose own tables survive stripping */
        return false;
    if (!frame->at.place->levels->scopes)
        return frame->kind != FRAME_INTERPRETED;
    return is_caller && frame->kind == FRAME_NORMAL &&
           call_sites_are_recorded(postmortem->debug, frame->at.place->address) &&
           (!evidence_callee(postmortem, frame) || !frame[-1].entered_by_next);
}

static void judge_frames(struct maker *maker, const struct stack *stack, size_t first,
                         const struct trail *trail)
{
    struct postmortem *postmortem = maker->rules.postmortem;
    size_t own = 0;
    for (size_t i = first; i < MIN(stack->count, first + TRAIL_WINDOW) && own < TRAIL_CHOSEN; i++) {
        const struct frame *frame = &stack->frames[i];
        if (!frame_level_is_own(postmortem, frame, frame_level_count(frame) - 1))
            continue;
        own++;
        if (frame->trust == TRUST_SCAN || may_hide_functions(postmortem, frame, i > first))
            note_lack(maker, LACKS_FRAMES);
    }
    if (!trail->ended && stack->stop_reason != STOP_OUTERMOST && own < TRAIL_CHOSEN)
        note_lack(maker, LACKS_FRAMES);
    for (size_t i = 0; i < MIN(trail->count, TRAIL_CHOSEN); i++)
        if (trail->functions[i].nameless)
            note_lack(maker, LACKS_NAMES);
}

/* The site uses nothing that symbols tell, so that it is the same with and without them. */
static void add_to_site(struct maker *maker, const struct stack *stack, size_t first)
{
    struct postmortem *postmortem = maker->rules.postmortem;
    struct arena *arena = &postmortem->arena;
    /* An interpreter runs the same machine code for every script. */
    maker->runs_script |= stack->script_count > 0;
    size_t taken = 0;
    for (size_t i = first; i < stack->count && taken < SITE_FRAMES; i++) {
        const struct frame *frame = &stack->frames[i];
        const struct module *module = frame->at.place->module;
        if (frame->kind != FRAME_NORMAL || !module || runtime_owns_module(postmortem, module))
            continue;
        taken++;
        uint64_t code = 0;
        memory_read_unsigned(postmortem->memory, frame->at.pc - SITE_CODE_SIZE, SITE_CODE_SIZE,
                             &code);
        if (!map_get(&maker->site_pcs, frame->at.pc) &&
            map_put(&maker->site_pcs, arena, frame->at.pc, maker))
            (void)ARRAY_PUSH(arena, &maker->site,
                             (frame->at.place->address - module->start) << 32 ^ code);
    }
}

/* A crash that involves none of the program's code, as in a virtual machine's own thread. Inlined
 * functions are left out, since they show only with the runtime's debug file. */
static void follow_runtime(struct maker *maker, const struct stack *stack, size_t first,
                           struct trail *trail)
{
    trail->is_scanned = false;
    for (size_t i = first; i < stack->count && trail->count < TRAIL_CHOSEN; i++) {
        const struct frame *frame = &stack->frames[i];
        const struct place *place = frame->at.place;
        if (frame->trust == TRUST_SCAN || frame->kind == FRAME_SIGNAL)
            break;
        const struct place_level *level = &place->levels[place->level_count - 1];
        struct code_role role = roles_judge(maker->rules.roles, place, place->level_count - 1);
        if (frame->kind != FRAME_NORMAL || !place->module || role.machinery || role.is_ignored)
            continue;
        if (level->function)
            trail_add(trail, name_of(trail->arena, level), false);
        else
            trail_add_address(trail, place->module, frame->at.pc);
    }
}

static void choose_from_crash(struct maker *maker, const struct blame *blame)
{
    const struct inquest *self = maker->inquest;
    const struct stack *stack = self->stack;
    enum cause cause = self->out->cause;
    struct trail trail = {.arena = &self->postmortem->arena};
    struct stack_position start =
        blame->helper ? blame->at : (struct stack_position){self->first_frame, 0};
    trail_follow(&trail, &maker->rules, stack, start, blame->helper);
    /* Called from main, a helper may as well be the place of the bug. */
    if (blame->helper && trail.ended && trail.count == 1 && trail.appearances == 1 &&
        text_ends_with(trail.functions[0].name, "main")) {
        trail = (struct trail){.arena = trail.arena};
        trail_add(&trail, name_of(trail.arena, blame->helper), false);
    }
    if (!trail.count && stack->stop_reason != STOP_MEMORY_MISSING)
        follow_runtime(maker, stack, self->first_frame, &trail);
    judge_frames(maker, stack, start.frame, &trail);
    trail_choose(&trail, cause, TRAIL_CHOSEN, &maker->names);
    /* Where a recursion runs out of stack is chance. */
    bool recurs = cause == CAUSE_STACK_OVERFLOW && stack->count > self->strike.frame + TRAIL_WINDOW;
    add_to_site(maker, stack, self->strike.frame + (recurs ? SITE_FRAMES : 0));
}

static void choose_from_thread(struct maker *maker, const struct stack *stack, size_t wanted)
{
    struct trail trail = {.arena = &maker->rules.postmortem->arena};
    size_t first = evidence_skip_handlers(stack);
    trail_follow(&trail, &maker->rules, stack, (struct stack_position){first, 0}, false);
    judge_frames(maker, stack, first, &trail);
    trail_choose(&trail, CAUSE_UNKNOWN, wanted, &maker->names);
    add_to_site(maker, stack, first);
}

/* The threads that the others are stuck behind, or else what each thread is doing. */
static const char *choose_from_hang(struct maker *maker, const struct hang *hang)
{
    const struct postmortem *postmortem = maker->rules.postmortem;
    const struct wait_list *threads = hang->cycle ? hang->cycle : &hang->waiters;
    if (hang->holder && !hang->cycle)
        choose_from_thread(maker, hang->holder, TRAIL_CHOSEN);
    for (size_t i = 0; (hang->cycle || !hang->holder) && i < MIN(threads->count, HANG_THREAD_LIMIT);
         i++)
        choose_from_thread(maker, postmortem_stack_of(postmortem, threads->items[i]->tid),
                           TRAIL_CHOSEN);
    if (threads->count)
        return hang->cycle ? "deadlock" : hang->holder ? "held_lock" : "abandoned_lock";
    for (size_t i = 0; i < MIN(postmortem->goroutines.count, HANG_GOROUTINE_LIMIT) &&
                       maker->names.count < HANG_NAME_LIMIT;
         i++)
        choose_from_thread(maker, postmortem->goroutines.items[i].stack, NAMES_OF_IDLE_THREAD);
    for (size_t i = 0; i < postmortem->stack_count && maker->names.count < HANG_NAME_LIMIT; i++)
        choose_from_thread(maker, &postmortem->stacks[i],
                           postmortem->stack_count == 1 ? TRAIL_CHOSEN : NAMES_OF_IDLE_THREAD);
    return "hang";
}

static const char *variety_of(const struct inquest *self, const struct blame *blame)
{
    struct postmortem *postmortem = self->postmortem;
    struct arena *arena = &postmortem->arena;
    const char *text = self->variety;
    if (text && self->variety_is_message) {
        struct module *module = blame->is_found
                                    ? self->stack->frames[blame->at.frame].at.place->module
                                    : module_set_executable(postmortem->modules);
        text = stable_message(arena, constant_text_of(postmortem, module, text));
    }
    if (!self->thrown_type)
        return text && *text ? text : NULL;
    return arena_printf(arena, "%s: %s", stable_name(arena, self->thrown_type), text ? text : "");
}

/* With neither a function nor a message, nothing says that this is any other crash's bug. */
static const char *variety_of_its_own(const struct inquest *self)
{
    const struct postmortem *postmortem = self->postmortem;
    uint64_t sp = self->stack->count ? evidence_sp(postmortem, self->stack->frames) : 0;
    return arena_printf(&self->postmortem->arena, "thread %d at 0x%" PRIx64,
                        self->stack->thread->tid, sp);
}

static const char *find_possible_callee(struct postmortem *postmortem, const struct place *place)
{
    struct place_level callee = {.function =
                                     place_function_inlined_nearby(postmortem->debug, place),
                                 .language = place->levels->language};
    return callee.function ? name_of(&postmortem->arena, &callee) : NULL;
}

static void hash_site(struct maker *maker, struct signature *out)
{
    struct output text = output_to_string(&maker->rules.postmortem->arena);
    array_sort_by_key(maker->site.items, maker->site.count, sizeof *maker->site.items);
    output_text(&text, out->variety ? out->variety : "");
    for (size_t i = 0; i < maker->site.count; i++)
        output_hex(&text, maker->site.items[i]);
    if (maker->site.count && !maker->runs_script && !text.failure)
        signature_hash_bytes(text.bytes, text.size, out->site);
}

void signature_make(const struct inquest *self, const struct blame *blame, struct signature *out)
{
    struct postmortem *postmortem = self->postmortem;
    const struct diagnosis *diagnosis = self->out;
    struct maker maker = {
        self, {postmortem, postmortem->roles, place_of, name_of}, .lacks = LACKS_NOTHING};
    *out = (struct signature){.version = 2, .kind = cause_name(diagnosis->cause)};
    if (diagnosis->hang) {
        out->kind = choose_from_hang(&maker, diagnosis->hang);
    } else {
        choose_from_crash(&maker, blame);
        out->variety = variety_of(self, blame);
    }
    if (!diagnosis->hang && self->strike.is_fault && blame->is_found &&
        blame->at.frame == self->strike.frame && !blame->at.level)
        out->possible_callee =
            find_possible_callee(postmortem, self->stack->frames[blame->at.frame].at.place);
    if (self->thrower_is_unwound || out->possible_callee)
        note_lack(&maker, LACKS_FRAMES);
    if (!maker.names.count && !out->variety) {
        note_lack(&maker, LACKS_STACK);
        out->variety = variety_of_its_own(self);
    }
    out->frames = maker.names.items;
    out->frame_count = maker.names.count;
    out->lacks = maker.lacks;
    hash_site(&maker, out);
    signature_hash(out, !diagnosis->hang && diagnosis->cause != CAUSE_STACK_OVERFLOW,
                   &postmortem->arena);
}
