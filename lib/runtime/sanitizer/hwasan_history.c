/* On entry, a function with tagged variables adds a record to its thread's ring: its pc in 48 bits,
 * and above them bits 4 to 19 of its frame pointer. The record's own address, divided by 8, is the
 * frame's base tag, and a variable's tag is that exclusive-or its DW_AT_LLVM_tag_offset. */
#include "dwarf/stack_variable.h"
#include "process/evidence.h"
#include "runtime/sanitizer/hwasan.h"

enum { PC_BITS = 48, FRAME_POINTER_MODULUS = 1 << 20, RING_UNIT = 4096, RECORD_SIZE = 8 };

/* A stale record can have the right tag by chance, so a live variable that is just overrun wins. */
enum rank { RANK_NONE, RANK_LIVE_FAR, RANK_RETURNED, RANK_LIVE_NEAR };

struct search {
    struct postmortem *postmortem;
    const struct stack *stack;
    uint64_t address;
    uint8_t tag;
    struct map variables_by_pc, newer_records;
    struct tagged_local best;
    enum rank rank;
};

static struct stack_variable_list variables_at(struct search *search, uint64_t pc)
{
    struct arena *arena = &search->postmortem->arena;
    struct stack_variable_list *list = map_get(&search->variables_by_pc, pc);
    if (!list && (list = ARENA_NEW(arena, struct stack_variable_list))) {
        *list = stack_variables_at(search->postmortem->debug, pc);
        map_put(&search->variables_by_pc, arena, pc, list);
    }
    return list ? *list : (struct stack_variable_list){0};
}

static bool is_call_of(struct postmortem *postmortem, const struct frame *frame, uint64_t pc,
                       uint64_t frame_pointer)
{
    const struct place *place = place_at(postmortem->debug, pc);
    uint64_t actual;
    return place && place->function_entry == frame->at.place->function_entry &&
           saved_registers_get(frame->at.registers, postmortem->arch->fp_slot, &actual) &&
           actual % FRAME_POINTER_MODULUS == frame_pointer;
}

static void offer(struct search *search, const struct stack_variable *variable, uint64_t record)
{
    struct postmortem *postmortem = search->postmortem;
    uint64_t pc = record % (UINT64_C(1) << PC_BITS), frame_pointer = record >> PC_BITS << 4;
    /* Of the places that the record allows, the one nearest to the address. */
    uint64_t lowest = search->address - FRAME_POINTER_MODULUS / 2;
    uint64_t start =
        lowest + (frame_pointer + variable->frame_offset - lowest) % FRAME_POINTER_MODULUS;
    struct tagged_local local = {
        {start, variable->size, variable->name, variable->file, variable->line, NULL},
        variable->function,
        {search->stack, NULL}};
    uint64_t distance = extent_distance(&local.object, search->address);
    struct live_frame live;
    if (distance > HWASAN_REACH)
        return;
    if (!map_get(&search->newer_records, record) && location_find_frame(postmortem, start, &live) &&
        is_call_of(postmortem, live.frame, pc, frame_pointer))
        local.live = live;
    enum rank rank = local.live.frame ? (distance <= EXTENT_NEARBY ? RANK_LIVE_NEAR : RANK_LIVE_FAR)
                     : distance == 0  ? RANK_RETURNED
                                      : RANK_NONE;
    if (rank > search->rank ||
        (rank == search->rank &&
         distance < extent_distance(&search->best.object, search->address))) {
        search->best = local;
        search->rank = rank;
    }
}

/* __hwasan_tls points to the next record, with the ring's size in its top byte. */
static void search_ring(struct search *search, uint64_t thread_word)
{
    struct postmortem *postmortem = search->postmortem;
    uint64_t size = (thread_word >> HWASAN_TAG_SHIFT) * RING_UNIT;
    uint64_t next = thread_word & postmortem->arch->address_mask;
    for (uint64_t back = RECORD_SIZE; back <= size; back += RECORD_SIZE) {
        uint64_t at = next - next % size + (next - back) % size;
        uint64_t record = evidence_word(postmortem, at, 0);
        if (!record)
            return;
        struct stack_variable_list list = variables_at(search, record % (UINT64_C(1) << PC_BITS));
        for (const struct stack_variable *each = list.items; each < list.items + list.count; each++)
            if (each->name && each->has_frame_offset && each->has_size && each->has_tag_offset &&
                (uint8_t)(at / RECORD_SIZE ^ each->tag_offset) == search->tag)
                offer(search, each, record);
        if (!map_get(&search->newer_records, record))
            map_put(&search->newer_records, &postmortem->arena, record, search);
    }
}

bool hwasan_search_history(struct postmortem *postmortem, struct module *runtime, uint64_t address,
                           uint8_t tag, struct tagged_local *out)
{
    const struct symbol *variable = module_symbol_named(runtime, "__hwasan_tls");
    const struct segment *segment = core_segment_at(postmortem->core, address);
    struct search search = {.postmortem = postmortem, .address = address, .tag = tag};
    for (size_t i = 0; variable && segment && i < postmortem->stack_count && !search.rank; i++) {
        const struct stack *stack = search.stack = &postmortem->stacks[i];
        uint64_t sp = stack->count ? evidence_sp(postmortem, &stack->frames[stack->count - 1]) : 0;
        uint64_t pointer, word;
        if (core_segment_at(postmortem->core, sp) == segment &&
            arch_thread_pointer(postmortem->arch, &stack->thread->notes, &pointer) &&
            module_tls_address(runtime, pointer, variable->start, &word))
            search_ring(&search, evidence_word(postmortem, word, 0));
    }
    *out = search.best;
    return search.rank != RANK_NONE;
}
