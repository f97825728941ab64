/* The public interface: going through threads, frames and variables, each made when first asked
 * for. */
#include "api/analysis.h"
#include "base/text.h"
#include "model/heap_words.h"
#include "model/names.h"
#include "model/question.h"

#include <inttypes.h>

struct corewalk_thread {
    corewalk *analysis;
    const struct stack *stack;
    const struct goroutine *goroutine; /* if it stands for one */
    char goroutine_id[TEXT_NUMBER_SIZE];
    char waited_address[TEXT_NUMBER_SIZE], holder[TEXT_NUMBER_SIZE];
    corewalk_frame **frames; /* by index; each is NULL until it is asked for */
};

struct corewalk_frame {
    corewalk *analysis;
    struct source_frame frame;
    corewalk_variable *variables;
    size_t variable_count;
};

struct corewalk_variable {
    struct value value;
    const char *role, *text;
    corewalk_variable *children, *at_entry;
};

struct named_text {
    const char *name, *text;
};

#define PICK(wanted, ...) pick(wanted, (const struct named_text[]){__VA_ARGS__, {NULL, NULL}})

static const char *pick(const char *wanted, const struct named_text *fields)
{
    while (fields->name && (!wanted || strcmp(fields->name, wanted) != 0))
        fields++;
    return fields->text;
}

static bool is_open(const corewalk *analysis)
{
    return analysis && analysis->crash.postmortem;
}

static void *allocate(corewalk *analysis, size_t count, size_t size)
{
    void *items = arena_alloc(&analysis->crash.postmortem->arena, count, size);
    if (!items)
        error_set_no_memory(&analysis->error);
    return items;
}

/* NULL for 0, which stands for unknown. */
static const char *number_text(const corewalk *analysis, const char *format, uint64_t number)
{
    return number ? arena_printf(&analysis->crash.postmortem->arena, format, number) : NULL;
}

static const char *heap_text(const corewalk *analysis, const char *field)
{
    const struct heap_finding *heap = &analysis->crash.diagnosis.heap;
    return PICK(
        field, {"heap.finding", heap_fault_name(heap->fault)},
        {"heap.pointer", number_text(analysis, "0x%" PRIx64, heap->pointer)},
        {"heap.spill.description", heap_describe_spill(heap, &analysis->crash.postmortem->arena)},
        {"heap.block.address", number_text(analysis, "0x%" PRIx64, heap->block.address)},
        {"heap.block.size", number_text(analysis, "%" PRIu64, heap->block.size)},
        {"heap.block.state", heap->block.address ? heap_block_state_name(&heap->block) : NULL},
        {"heap.block.type", heap->type});
}

static const char *expression_text(const corewalk *analysis,
                                   const struct source_expression *expression, const char *field)
{
    struct arena *arena = &analysis->crash.postmortem->arena;
    return PICK(
        field, {"expression", expression->text}, {"function", expression->function},
        {"frame", expression->has_frame ? arena_printf(arena, "%u", expression->frame) : NULL});
}

static const char *culprit_text(const corewalk *analysis, const char *field)
{
    const struct culprit *culprit = &analysis->crash.diagnosis.culprit;
    if (text_starts_with(field, "origin."))
        return expression_text(analysis, &culprit->origin, field + strlen("origin."));
    const char *text =
        PICK(field, {"kind", culprit_kind_name(culprit->kind)}, {"value", culprit->value},
             {"register", culprit->register_name}, {"member", culprit->member},
             {"looks_like", pointer_look_name(culprit->look)}, {"text", culprit->text},
             {"poison", culprit->poison});
    return text ? text : expression_text(analysis, &culprit->expression, field);
}

const char *corewalk_referrer_text(const corewalk *analysis, size_t index, const char *field)
{
    if (!is_open(analysis) || index >= analysis->crash.diagnosis.heap.referrers.count)
        return NULL;
    const struct heap_referrer *referrer = &analysis->crash.diagnosis.heap.referrers.items[index];
    return PICK(field, {"expression", referrer->expression}, {"function", referrer->function},
                {"address", number_text(analysis, "0x%" PRIx64, referrer->address)},
                {"block", number_text(analysis, "0x%" PRIx64, referrer->block)},
                {"tid", number_text(analysis, "%" PRIu64, referrer->tid)});
}

const char *corewalk_crash_text(const corewalk *analysis, const char *field)
{
    if (!is_open(analysis))
        return NULL;
    if (field && text_starts_with(field, "heap."))
        return heap_text(analysis, field);
    if (field && text_starts_with(field, "culprit."))
        return culprit_text(analysis, field + strlen("culprit."));
    const struct diagnosis *diagnosis = &analysis->crash.diagnosis;
    const struct signal_info *signal = &diagnosis->signal;
    const char *signature = diagnosis->signature.hash;
    return PICK(field, {"signal", signal_name(signal->number)},
                {"code", signal->has_code ? signal_code_name(signal->number, signal->code) : NULL},
                {"cause", cause_name(diagnosis->cause)}, {"summary", diagnosis->summary},
                {"title", diagnosis->title}, {"instruction.text", diagnosis->instruction.text},
                {"instruction.address",
                 number_text(analysis, "0x%" PRIx64, diagnosis->instruction.address)},
                {"message", diagnosis->message}, {"signature", *signature ? signature : NULL},
                {"previous_signatures", *signature ? diagnosis->previous_signature.hash : NULL},
                {"errno", report_error_name(&analysis->crash.report)});
}

const char *corewalk_warning_text(const corewalk *analysis, size_t index, const char *field)
{
    if (!is_open(analysis) || index >= analysis->crash.postmortem->warnings.list.count)
        return NULL;
    const struct warning *warning = &analysis->crash.postmortem->warnings.list.items[index];
    return PICK(field, {"code", warning->code}, {"message", warning->message});
}

corewalk_thread *corewalk_thread_at(corewalk *analysis, size_t index)
{
    if (!is_open(analysis) || index >= analysis->crash.postmortem->stack_count)
        return NULL;
    const struct postmortem *postmortem = analysis->crash.postmortem;
    if (!analysis->threads)
        analysis->threads = allocate(analysis, postmortem->stack_count, sizeof(corewalk_thread));
    if (!analysis->threads)
        return NULL;
    corewalk_thread *thread = &analysis->threads[index];
    thread->analysis = analysis;
    thread->stack = &postmortem->stacks[index];
    const struct thread_wait *wait = report_wait_of(&analysis->crash.report, thread->stack);
    text_put_hex(thread->waited_address, wait->address);
    text_put_signed(thread->holder, wait->held_by);
    return thread;
}

corewalk_thread *corewalk_goroutine_at(corewalk *analysis, size_t index)
{
    const struct report *report = is_open(analysis) ? &analysis->crash.report : NULL;
    if (!report || index >= report->goroutine_count)
        return NULL;
    if (!analysis->goroutines)
        analysis->goroutines = allocate(analysis, report->goroutine_count, sizeof(corewalk_thread));
    if (!analysis->goroutines)
        return NULL;
    corewalk_thread *thread = &analysis->goroutines[index];
    thread->analysis = analysis;
    thread->goroutine = &report->goroutines[index];
    thread->stack = thread->goroutine->stack;
    text_put_unsigned(thread->goroutine_id, thread->goroutine->id);
    return thread;
}

int32_t corewalk_thread_id(const corewalk_thread *thread)
{
    if (thread && thread->goroutine)
        return thread->goroutine->tid;
    return thread ? thread->stack->thread->tid : 0;
}

const char *corewalk_thread_text(const corewalk_thread *thread, const char *field)
{
    if (!thread)
        return NULL;
    if (thread->goroutine)
        return PICK(field, {"id", thread->goroutine_id}, {"state", thread->goroutine->state},
                    {"wait_reason", thread->goroutine->wait_reason},
                    {"stop_reason", stop_reason_name(thread->stack->stop_reason)});
    const struct thread_wait *wait = report_wait_of(&thread->analysis->crash.report, thread->stack);
    return PICK(field, {"name", thread->stack->name},
                {"holds_gil", thread->stack->holds_gil ? "true" : NULL},
                {"stop_reason", stop_reason_name(thread->stack->stop_reason)},
                {"waits_for.kind", wait_kind_name(wait->kind)}, {"waits_for.name", wait->name},
                {"waits_for.address", wait->address ? thread->waited_address : NULL},
                {"waits_for.held_by", wait->held_by ? thread->holder : NULL});
}

corewalk_frame *corewalk_frame_at(corewalk_thread *thread, size_t index)
{
    if (!thread || index >= thread->stack->level_count)
        return NULL;
    corewalk *analysis = thread->analysis;
    if (!thread->frames)
        thread->frames = allocate(analysis, thread->stack->level_count, sizeof(corewalk_frame *));
    if (!thread->frames)
        return NULL;
    corewalk_frame **frame = &thread->frames[index];
    if (!*frame && (*frame = allocate(analysis, 1, sizeof **frame))) {
        (*frame)->analysis = analysis;
        source_frame_at(&analysis->crash.report, thread->stack, index, &(*frame)->frame);
    }
    return *frame;
}

corewalk_frame *corewalk_blamed_frame(corewalk *analysis)
{
    const struct report *report = is_open(analysis) ? &analysis->crash.report : NULL;
    const struct stack *stack = report ? report->diagnosis->lead_stack : NULL;
    struct source_frame frame;
    return stack && question_default_frame(report, stack, &frame)
               ? corewalk_frame_at(corewalk_thread_at(analysis, stack - report->stacks),
                                   frame.index)
               : NULL;
}

uint64_t corewalk_frame_pc(const corewalk_frame *frame)
{
    return frame ? frame->frame.machine->at.pc : 0;
}

uint32_t corewalk_frame_line(const corewalk_frame *frame)
{
    return frame ? frame->frame.at->line : 0;
}

const char *corewalk_frame_text(const corewalk_frame *frame, const char *field)
{
    if (!frame)
        return NULL;
    const struct module *module = frame->frame.place->module;
    const struct place_level *level = frame->frame.at;
    return PICK(field, {"kind", source_kind_name(frame->frame.kind)},
                {"role", source_role_name(frame->frame.role)},
                {"language", language_name(level->language)},
                {"trust", frame_trust_name(frame->frame.machine->trust)},
                {"module", module ? module->path : NULL}, {"function", level->function},
                {"qualified_name", level->qualified_name}, {"linkage_name", level->linkage_name},
                {"file", level->file});
}

static void wrap_value(corewalk_variable *variable, const struct value *value, struct arena *arena)
{
    variable->value = *value;
    variable->text = value->text ? arena_copy(arena, value->text, value->text_size) : NULL;
    if (value->at_entry && (variable->at_entry = ARENA_NEW(arena, corewalk_variable)))
        wrap_value(variable->at_entry, value->at_entry, arena);
    if (value->child_count)
        variable->children = arena_alloc(arena, value->child_count, sizeof *variable);
    for (uint32_t i = 0; variable->children && i < value->child_count; i++)
        wrap_value(&variable->children[i], &value->children[i], arena);
}

static void read_variables(corewalk_frame *frame)
{
    corewalk *analysis = frame->analysis;
    struct postmortem *postmortem = analysis->crash.postmortem;
    const struct report *report = &analysis->crash.report;
    struct variable_list list;
    if (!report->reader->variables(report, &frame->frame, &list))
        return;
    corewalk_variable *variables = allocate(analysis, list.count, sizeof *variables);
    struct value value;
    for (size_t i = 0;
         variables && i < list.count &&
         report->reader->value(report, &frame->frame, &list.items[i], &postmortem->arena, &value);
         i++) {
        wrap_value(&variables[i], &value, &postmortem->arena);
        variables[i].role = variable_role_name(list.items[i].role);
    }
    if (postmortem_check(postmortem, &analysis->error)) {
        frame->variables = variables;
        frame->variable_count = list.count;
    }
}

const corewalk_variable *corewalk_variable_at(corewalk_frame *frame, size_t index)
{
    if (!frame)
        return NULL;
    if (!frame->variables)
        read_variables(frame);
    return index < frame->variable_count ? &frame->variables[index] : NULL;
}

const corewalk_variable *corewalk_evaluate(corewalk_frame *frame, const char *expression)
{
    if (!frame)
        return NULL;
    corewalk *analysis = frame->analysis;
    struct postmortem *postmortem = analysis->crash.postmortem;
    corewalk_variable *variable = allocate(analysis, 1, sizeof *variable);
    struct value value;
    struct expr_error mistake;
    if (!variable)
        return NULL;
    if (!question_ask(&analysis->crash.report, &frame->frame, expression ? expression : "",
                      &postmortem->arena, &value, &mistake)) {
        error_set(&analysis->error, ERROR_FORMAT, "column %u: %s", mistake.span.start + 1,
                  mistake.message);
        return NULL;
    }
    wrap_value(variable, &value, &postmortem->arena);
    return postmortem_check(postmortem, &analysis->error) ? variable : NULL;
}

const corewalk_variable *corewalk_child_at(const corewalk_variable *variable, size_t index)
{
    return variable && index < variable->value.child_count ? &variable->children[index] : NULL;
}

const corewalk_variable *corewalk_entry_value(const corewalk_variable *variable)
{
    return variable ? variable->at_entry : NULL;
}

const char *corewalk_variable_text(const corewalk_variable *variable, const char *field)
{
    if (!variable)
        return NULL;
    const struct value *value = &variable->value;
    return PICK(
        field, {"name", value_name(value)}, {"role", variable->role}, {"type", value->label->type},
        {"status", value_status_name(value->status)}, {"value", value->value},
        {"text", variable->text}, {"symbol", value->symbol}, {"dynamic_type", value->dynamic_type},
        {"truncated", value->truncated ? "true" : NULL}, {"freed", value->freed ? "true" : NULL},
        {"redacted", value->redacted ? "true" : NULL},
        {"bad_pointer", value->bad_pointer ? "true" : NULL});
}
