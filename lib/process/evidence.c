#include "process/evidence.h"

#include "base/cursor.h"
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
    return segment && (segment->flags & PF_W);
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
    const struct code_reader *code = postmortem->arch->code;
    struct branch_target target;
    if (frame->kind != FRAME_NORMAL || !frame->at.registers ||
        frame->at.registers->origin.whole_context ||
        !code->call_before(postmortem->memory, frame->at.pc, &target))
        return 0;
    uint64_t callee = resolve(postmortem, target);
    if (!callee || !code->stub_target(postmortem->memory, callee, &target) ||
        target.kind != BRANCH_THROUGH_SLOT)
        return callee;
    return resolve(postmortem, target);
}
