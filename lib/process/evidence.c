#include "process/evidence.h"

#include "backends/code/constants.h"
#include "base/cursor.h"
#include "base/text.h"
#include "object/dynamic.h"
#include "target/code.h"

#include <elf.h>

enum { STACK_WORDS_LIMIT = 32 << 10 };

struct word_list evidence_words_at(struct postmortem *postmortem, uint64_t address, size_t size)
{
    const struct memory *memory = postmortem->memory;
    size_t word = memory->word_size;
    uint64_t *words = arena_alloc(&postmortem->arena, size / word + 1, sizeof *words);
    if (!words)
        return (struct word_list){0};
    size_t count = memory_read_some(memory, address, words, size) / word;
    /* Backwards, because narrow words are widened in place. */
    for (size_t i = count; i-- > 0;)
        words[i] = bytes_load((char *)words + i * word, word, memory->big_endian);
    return (struct word_list){words, count};
}

struct word_list evidence_stack_words(struct postmortem *postmortem, const struct stack *stack,
                                      size_t first, size_t end)
{
    uint64_t low = first < stack->count ? evidence_sp(postmortem, &stack->frames[first]) : 0;
    uint64_t high = low;
    for (size_t i = first; i < MIN(end, stack->count) && stack->frames[i].kind != FRAME_SIGNAL; i++)
        high = MAX(high, stack->frames[i].at.cfa);
    return evidence_words_at(postmortem, low, low ? MIN(high - low, STACK_WORDS_LIMIT) : 0);
}

struct word_list evidence_saved_words(struct postmortem *postmortem, const struct frame *frame)
{
    uint64_t slots = postmortem->arch->callee_saved;
    uint64_t *words = arena_alloc(&postmortem->arena, __builtin_popcountll(slots), sizeof *words);
    size_t count = 0;
    for (; words && frame->at.registers && slots; slots &= slots - 1)
        count += saved_registers_get(frame->at.registers, __builtin_ctzll(slots), &words[count]);
    return (struct word_list){words, count};
}

uint64_t evidence_word(const struct postmortem *postmortem, uint64_t address, int64_t index)
{
    uint64_t word;
    address += (uint64_t)index * postmortem->memory->word_size;
    return memory_read_word(postmortem->memory, address, &word) ? word : 0;
}

static bool is_text_byte(unsigned char byte)
{
    return byte >= ' ' || byte == '\n' || byte == '\t' || byte == '\r';
}

char *evidence_text(struct postmortem *postmortem, uint64_t address)
{
    unsigned char first;
    if (!memory_read(postmortem->memory, address, &first, 1) || !is_text_byte(first))
        return NULL;
    char *text =
        memory_read_string(postmortem->memory, &postmortem->arena, address, MESSAGE_LIMIT, NULL);
    for (const char *at = text; at && *at; at++)
        if (!is_text_byte(*at))
            return NULL;
    return text;
}

bool evidence_is_writable(const struct postmortem *postmortem, uint64_t address)
{
    const struct segment *segment = core_segment_at(postmortem->core, address);
    return segment && (segment->flags & PF_W) && !evidence_is_hidden_guard(postmortem, address);
}

uint64_t evidence_sp(const struct postmortem *postmortem, const struct frame *frame)
{
    uint64_t sp;
    const struct saved_registers *registers = frame->at.registers;
    return registers && saved_registers_get(registers, postmortem->arch->sp_slot, &sp) ? sp : 0;
}

static uint64_t resolve(const struct postmortem *postmortem, struct branch_target target)
{
    if (target.kind == BRANCH_THROUGH_SLOT)
        return evidence_word(postmortem, target.address, 0);
    return target.kind == BRANCH_DIRECT ? target.address : 0;
}

uint64_t evidence_callee(const struct postmortem *postmortem, const struct frame *frame)
{
    const struct saved_registers *registers = frame->at.registers;
    struct branch_target target;
    if (frame->kind != FRAME_NORMAL || !registers || registers->origin.whole_context ||
        !code_call_before(postmortem->arch, postmortem->memory,
                          frame->at.pc | registers->origin.mode, &target))
        return 0;
    uint64_t callee = resolve(postmortem, target);
    if (callee && module_set_stub_target(postmortem->modules, callee, &target) &&
        target.kind == BRANCH_THROUGH_SLOT)
        callee = resolve(postmortem, target);
    return module_set_function_start(postmortem->modules, callee);
}

bool evidence_has_reserved_alias(const struct place *place, const struct place_level *level)
{
    const struct symbol *alias = place->symbol;
    if (!level->function || level->scopes || !alias || alias->binding != STB_WEAK ||
        alias->name[0] == '_')
        return false;
    size_t count;
    const struct symbol *symbols = module_symbols(place->module, &count);
    const struct symbol *last =
        array_find_at_or_before(symbols, count, sizeof *symbols, alias->start);
    for (size_t i = last ? last - symbols + 1 : 0; i-- > 0 && symbols[i].start == alias->start;)
        if (text_starts_with(symbols[i].name, "__") || text_starts_with(symbols[i].name, "_IO_"))
            return true;
    return false;
}

size_t evidence_skip_handlers(const struct stack *stack)
{
    enum { DEEPEST_HANDLER = 512 };
    size_t first = 0;
    for (size_t i = 0; i < MIN(stack->count, DEEPEST_HANDLER); i++)
        if (stack->frames[i].kind == FRAME_SIGNAL)
            first = i + 1;
    return first;
}

static struct code_range range_of(const struct symbol *symbol)
{
    return symbol ? (struct code_range){symbol->start, symbol->start + symbol->size}
                  : (struct code_range){0};
}

struct function_code evidence_code_of(const struct place *place)
{
    const struct symbol *body =
        place->module ? module_symbol_at(place->module, place->function_entry) : NULL;
    return (struct function_code){range_of(body),
                                  range_of(body == place->symbol ? NULL : place->symbol),
                                  body ? body->mode : 0};
}

struct word_list evidence_constant_arguments(struct postmortem *postmortem,
                                             const struct frame *caller)
{
    struct function_code code = evidence_code_of(caller->at.place);
    return evidence_constant_arguments_in(postmortem, caller, &code);
}

struct word_list evidence_constant_arguments_in(struct postmortem *postmortem,
                                                const struct frame *caller,
                                                const struct function_code *code)
{
    const struct arch *arch = postmortem->arch;
    size_t count = COUNT_OF(arch->argument_slots);
    uint64_t *words = arena_alloc(&postmortem->arena, count, sizeof *words);
    struct registers registers;
    struct arena scratch = {0};
    bool known = words && code_constants_at_call(arch, postmortem->memory, code, caller->at.pc,
                                                 &scratch, &registers);
    postmortem->arena.failed |= scratch.failed;
    arena_destroy(&scratch);
    for (size_t i = 0; known && i < count; i++)
        registers_get(&registers, arch->argument_slots[i], &words[i]);
    return (struct word_list){words, known ? count : 0};
}

const char *evidence_class_at(struct postmortem *postmortem, uint64_t address)
{
    struct vtable *vtable =
        vtable_at(value_reader_types(postmortem->values), evidence_word(postmortem, address, 0));
    return vtable && !vtable->offset_to_top ? vtable->short_name : NULL;
}

bool evidence_is_generated_code(const struct postmortem *postmortem, uint64_t address)
{
    const struct mapping *mapping = core_mapping_at(postmortem->core, address);
    /* A JIT may map a nameless file twice, so that no page is both writable and executable. */
    return postmortem->core->mappings.count && (!mapping || mapping->deleted) &&
           module_set_is_code(postmortem->modules, address);
}
