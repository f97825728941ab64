#include "unwind/trace.h"

#include "base/output.h"
#include "base/text.h"

#include <ctype.h>
#include <inttypes.h>

#define AS_ROW(name, decision, text) {#name, text},
static const struct {
    const char *name, *text;
} REASONS[] = {UNWIND_REASONS(AS_ROW)};

/* A trace must not change the report, which says what files were read. So it gives a symbol only
 * if the module's symbols are loaded already. */
static void put_address(const struct unwinder *unwinder, struct output *out, uint64_t pc,
                        uint64_t inside)
{
    struct module *module = module_set_find(unwinder->debug->modules, inside);
    output_hex(out, pc);
    if (!module)
        return;
    const struct symbol *symbol =
        module->symbols != SYMBOLS_NONE ? module_symbol_at(module, inside) : NULL;
    output_printf(out, " %s+0x%" PRIx64, symbol ? symbol->name : text_file_name(module->path),
                  pc - (symbol ? symbol->start : module->bias));
}

static void send(struct unwinder *unwinder, struct output *line)
{
    const char *text = output_string(line);
    if (text)
        unwinder->trace.write_line(unwinder->trace.context, text_printable(line->arena, text));
    arena_destroy(line->arena);
}

void trace_write_candidate(struct unwinder *unwinder, const char *method, uint64_t slot,
                           uint64_t pc, enum reason reason)
{
    static const char *const DECISIONS[] = {"rejected", "doubted", "held", "taken"};
    struct arena scratch = {0};
    struct output line = output_to_string(&scratch);
    output_printf(&line, "    %-8s %s", DECISIONS[reason_decision(reason)], method);
    if (slot)
        output_printf(&line, " [0x%" PRIx64 "]", slot);
    if (pc) {
        output_char(&line, ' ');
        put_address(unwinder, &line, pc, pc - 1);
    }
    output_text(&line, ": ");
    for (const char *letter = REASONS[reason].name; *letter; letter++)
        output_char(&line, (char)tolower(*letter));
    output_printf(&line, " (%s)", REASONS[reason].text);
    send(unwinder, &line);
}

void trace_frame(struct unwinder *unwinder, const struct stack *stack,
                 const struct position *position)
{
    struct arena scratch = {0};
    struct output line = output_to_string(&scratch);
    const struct site *site = position->site;
    output_printf(&line, "thread %d #%zu ", stack->thread->tid, stack->level_count);
    if (site->module)
        module_symbol_at(site->module, site->address); /* the report needs its symbols anyway */
    put_address(unwinder, &line, site->pc, position->is_trampoline ? site->pc : site->address);
    output_printf(&line, ", sp 0x%" PRIx64 ", by %s", position->sp,
                  frame_trust_name(position->trust));
    send(unwinder, &line);
}

void trace_end(struct unwinder *unwinder, const struct stack *stack)
{
    struct arena scratch = {0};
    struct output line = output_to_string(&scratch);
    output_printf(&line, "thread %d ends: %s", stack->thread->tid,
                  stop_reason_name(stack->stop_reason));
    send(unwinder, &line);
}
