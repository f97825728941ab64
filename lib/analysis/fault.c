/* The causes of faults: signals that an instruction raised. */
#include "analysis/steps.h"
#include "base/text.h"
#include "dwarf/cfi_row.h"
#include "process/evidence.h"
#include "process/machinery.h"

#include <elf.h>
#include <inttypes.h>

enum {
    NULL_REACH = 64 << 10,  /* vm.mmap_min_addr, as distributions set it */
    PROBE_REACH = 20 << 10, /* how far below the stack pointer -fstack-check touches */
    GUARD_GAP = 1 << 20,    /* the kernel keeps this much free below the main stack */
    NEAR = 4096,
    FRAMES_IN_REACH = 4, /* a function touches its own frame, or a buffer of a near caller's */
};
enum {
    SEGV_CODE_UNMAPPED = 1,
    SEGV_CODE_LAST_PLAIN = 2,
    SEGV_CODE_LATE_TAG = 8,
    SEGV_CODE_TAG = 9
};
enum { SEGV_CODE_CONTROL_PROTECTION = 10, BUS_CODE_ALIGNMENT = 1, BUS_CODE_MEMORY_ERROR = 4 };

bool signal_is_fault_kind(int number)
{
    return number == SIGNAL_SEGV || number == SIGNAL_BUS || number == SIGNAL_FPE ||
           number == SIGNAL_ILL || number == SIGNAL_TRAP;
}

static const struct frame *frame_at(const struct inquest *self, size_t outward)
{
    size_t index = self->strike.frame + outward;
    if (index >= self->stack->count || self->stack->frames[index].kind == FRAME_SIGNAL)
        return NULL;
    return &self->stack->frames[index];
}

/* As it would be, had the faulting instruction made the frame that it was about to. */
static uint64_t stack_pointer(const struct inquest *self)
{
    if (self->strike.effect.claims_stack)
        return self->strike.effect.address;
    return frame_at(self, 0) ? evidence_sp(self->postmortem, frame_at(self, 0)) : 0;
}

static void set_bad_address(struct inquest *self, uint64_t address, enum access_kind access)
{
    self->has_bad_address = true;
    self->bad_address = address;
    self->out->access = access;
}

static bool smashed_return(struct inquest *self, uint64_t value)
{
    self->detail =
        arena_printf(&self->postmortem->arena, "the return address is 0x%" PRIx64, value);
    return inquest_conclude(self, CAUSE_STACK_CORRUPTION, "stack corruption");
}

/* Names the function that lost its return address, which need not be the one that overwrote it. */
static bool smashed_return_of(struct inquest *self, size_t frame, uint64_t value)
{
    const struct place *place =
        frame < self->stack->count ? self->stack->frames[frame].at.place : NULL;
    const char *function = place ? place->levels[place->level_count - 1].function : NULL;
    smashed_return(self, value);
    if (function && frame != self->strike.frame)
        self->detail = arena_printf(&self->postmortem->arena,
                                    "the return address of %s is 0x%" PRIx64, function, value);
    return true;
}

static bool bad_call(struct inquest *self, uint64_t target)
{
    set_bad_address(self, target, ACCESS_EXECUTE);
    if (target == 0)
        return inquest_conclude(self, CAUSE_BAD_CALL, "call through a null pointer");
    bool mapped = module_set_is_mapped(self->postmortem->modules, target);
    return inquest_conclude(self, CAUSE_BAD_CALL, "call to %s address 0x%" PRIx64,
                            mapped ? "non-executable" : "unmapped", target);
}

/* Whether a return went to the pc, and if so with what whole value. A stack word that equals the pc
 * is no proof where the unwinder found a call: with a null pointer it may be any zero. */
static bool arrived_by_return(const struct inquest *self, uint64_t *taken)
{
    const struct arch *arch = self->postmortem->arch;
    const struct registers *registers = &self->strike.registers;
    uint64_t link;
    return arch_came_by_return(arch, self->postmortem->memory, registers, taken) &&
           ((registers_get(registers, arch->link_slot, &link) && link == *taken) ||
            !frame_at(self, 1) || frame_at(self, 1)->trust != TRUST_BAD_CALL);
}

/* The caller's own call may have been sound, to a function that then left by a bad jump. */
static void mention_tail_call(struct inquest *self)
{
    const struct frame *caller = frame_at(self, 1);
    uint64_t callee =
        caller && caller->trust == TRUST_BAD_CALL ? evidence_callee(self->postmortem, caller) : 0;
    const struct place *place = callee ? place_at(self->postmortem->debug, callee) : NULL;
    const char *function = place ? place->levels[place->level_count - 1].function : NULL;
    if (function && place->function_entry == callee)
        self->detail =
            arena_printf(&self->postmortem->arena, "by a tail call in or below %s", function);
}

static bool diagnose_bad_jump(struct inquest *self)
{
    const struct strike *strike = &self->strike;
    const struct module_set *modules = self->postmortem->modules;
    uint64_t pc = strike->registers.pc;
    if (!strike->registers.known)
        return false;
    if (!module_set_is_code(modules, pc)) {
        self->first_frame += frame_at(self, 1) != NULL; /* the target may be a module's data */
        uint64_t taken;
        if (arrived_by_return(self, &taken))
            return smashed_return(self, taken);
        mention_tail_call(self);
        return bad_call(self, pc);
    }
    /* A target that is not canonical faults before the jump. */
    const struct instruction_effect *effect = &strike->effect;
    if (strike->access != ACCESS_EXECUTE || !effect->has_target)
        return false;
    return effect->kind == INSTRUCTION_RETURN ? smashed_return(self, effect->target)
                                              : bad_call(self, effect->target);
}

static bool stack_lies_above(const struct postmortem *postmortem, uint64_t address)
{
    const struct core *core = postmortem->core;
    if (evidence_is_hidden_guard(postmortem, address))
        return true;
    const struct segment *at =
        array_find_at_or_before(core->segments.items, core->segments.count, sizeof *at, address);
    for (size_t i = at ? (size_t)(at - core->segments.items) + 1 : 0; i < core->segments.count; i++)
        if (core->segments.items[i].flags & PF_W)
            return core->segments.items[i].start - address <= 2 * (uint64_t)GUARD_GAP;
    return false;
}

/* The address is one that the innermost frames are entitled to, and the stack ends above it. */
static bool is_stack_overflow(const struct inquest *self, uint64_t address)
{
    const struct postmortem *postmortem = self->postmortem;
    uint64_t sp = stack_pointer(self);
    if (sp < NULL_REACH || address < sp - PROBE_REACH || evidence_is_writable(postmortem, address))
        return false;
    bool left_stack = !evidence_is_writable(postmortem, sp);
    for (size_t i = 0; i < FRAMES_IN_REACH && frame_at(self, i); i++) {
        const struct frame *frame = frame_at(self, i);
        if (frame->trust == TRUST_SCAN)
            break;
        /* A caller on another stack, as of a coroutine, has anything between it and `sp`. */
        if (address < frame->at.cfa && evidence_is_writable(postmortem, frame->at.cfa) &&
            (i == 0 || left_stack || stack_lies_above(postmortem, address)))
            return true;
    }
    return address < sp + (left_stack ? GUARD_GAP : 0) && stack_lies_above(postmortem, address);
}

/* The innermost function that is its own near caller, as frames outward from the fault; or 0. */
static size_t find_recursion(const struct inquest *self)
{
    enum { REACH = 32 };
    for (size_t inner = 0; inner < REACH && frame_at(self, inner); inner++) {
        uint64_t entry = frame_at(self, inner)->at.place->function_entry;
        for (size_t outer = inner + 1; entry && outer < inner + REACH && frame_at(self, outer);
             outer++)
            if (frame_at(self, outer)->at.place->function_entry == entry)
                return inner;
    }
    return 0;
}

/* A negative length for alloca or an array lifts the stack pointer above its own, sound, frame. One
 * that is further off than an int can take it is more likely to have been overwritten. */
static bool diagnose_negative_frame(struct inquest *self, uint64_t address)
{
    const struct postmortem *postmortem = self->postmortem;
    uint64_t mask = postmortem->arch->address_mask, sp = stack_pointer(self) & mask;
    if (distance_between(address & mask, sp) >= NEAR || evidence_is_writable(postmortem, sp))
        return false;
    for (size_t i = 0; i < FRAMES_IN_REACH && frame_at(self, i) && frame_at(self, i + 1); i++) {
        uint64_t cfa = frame_at(self, i)->at.cfa;
        if (frame_at(self, i + 1)->trust == TRUST_SCAN)
            break;
        uint64_t rise = (sp - cfa) & mask;
        if (rise && rise <= MIN(UINT32_MAX, mask / 2) && evidence_is_writable(postmortem, cfa)) {
            self->first_frame += i;
            self->detail =
                "its frame has a negative size, as from a bad length for alloca or an array";
            return inquest_conclude(self, CAUSE_STACK_OVERFLOW, "stack overflow");
        }
    }
    return false;
}

static bool diagnose_stack_overflow(struct inquest *self)
{
    const struct signal_info *signal = &self->strike.signal;
    uint64_t address = signal->has_address ? signal->address : stack_pointer(self) - 1;
    if (diagnose_negative_frame(self, address))
        return true;
    if (!is_stack_overflow(self, address))
        return false;
    if (signal->has_address)
        set_bad_address(self, address, self->out->access);
    /* A recursion or one huge frame is to blame, not the callee that happened to reach the end. */
    self->first_frame += find_recursion(self);
    uint64_t largest = NULL_REACH;
    for (size_t i = FRAMES_IN_REACH; i-- > 0;) {
        const struct frame *frame = frame_at(self, i);
        uint64_t sp = !frame ? 0 : i ? evidence_sp(self->postmortem, frame) : stack_pointer(self);
        if (sp && frame->at.cfa > sp && frame->at.cfa - sp > largest) {
            largest = frame->at.cfa - sp;
            self->first_frame = self->strike.frame + i;
        }
    }
    struct arena *arena = &self->postmortem->arena;
    if (largest > NULL_REACH)
        self->detail = arena_printf(arena, "its frame takes %s", text_size(arena, largest));
    else if (self->stack->stop_reason == STOP_OUTERMOST)
        self->detail = arena_printf(arena, "%zu frames deep", self->stack->level_count);
    return inquest_conclude(self, CAUSE_STACK_OVERFLOW, "stack overflow");
}

/* Whether the register that the faulting function keeps its frame in points at nothing. */
static bool has_wild_frame_base(const struct inquest *self, uint64_t *base)
{
    const struct postmortem *postmortem = self->postmortem;
    const struct registers *registers = &self->strike.registers;
    struct module *module = module_set_find(postmortem->modules, registers->pc);
    const struct cfi_row *row =
        module ? cfi_row_at(postmortem->debug, module, registers->pc) : NULL;
    return row && row->cfa.kind == CFI_IN_REGISTER &&
           registers_get(registers, row->cfa.source_slot, base) &&
           !core_segment_at(postmortem->core, *base);
}

/* The bad address came out of overwritten stack memory, or the overrun itself left the stack. */
static bool diagnose_stack_corruption(struct inquest *self, uint64_t address)
{
    const struct postmortem *postmortem = self->postmortem;
    const struct stack *stack = self->stack;
    uint64_t sp = stack_pointer(self);
    const struct segment *segment = core_segment_at(postmortem->core, sp);
    if (stack->smashed_return.found && stack->smashed_return.value >= NULL_REACH &&
        stack->smashed_return.frame - self->strike.frame <= FRAMES_IN_REACH &&
        (distance_between(address, stack->smashed_return.value) < NEAR ||
         (segment && distance_between(address, segment->end) < NEAR)))
        return smashed_return_of(self, stack->smashed_return.frame, stack->smashed_return.value);

    uint64_t base;
    bool wild_sp = sp && distance_between(address, sp) < NEAR && !segment;
    bool wild_cfa = has_wild_frame_base(self, &base) && distance_between(address, base) < NEAR;
    if (!wild_sp && !wild_cfa)
        return false;
    self->detail = wild_sp ? "the stack pointer is outside all memory"
                           : "the frame pointer is outside all memory";
    return inquest_conclude(self, CAUSE_STACK_CORRUPTION, "stack corruption");
}

static bool is_read_only(const struct postmortem *postmortem, uint64_t address)
{
    /* gdb leaves out the mappings of files that were never written to, and calls all others
     * readable, guard pages included. */
    const struct core *core = postmortem->core;
    const struct segment *segment = core_segment_at(core, address);
    bool of_file = core_mapping_at(core, address) != NULL;
    if (!segment)
        return of_file;
    return (segment->flags & (PF_R | PF_W)) == PF_R && (of_file || core->writer != CORE_BY_GDB);
}

static const char *access_phrase(enum access_kind access)
{
    return access == ACCESS_READ ? "read from" : access == ACCESS_WRITE ? "write to" : "access to";
}

static bool diagnose_bad_access(struct inquest *self, uint64_t address)
{
    const struct postmortem *postmortem = self->postmortem;
    const struct signal_info *signal = &self->strike.signal;
    enum access_kind access = self->out->access;
    bool mapped = module_set_is_mapped(postmortem->modules, address);
    set_bad_address(self, address, access);
    if (!mapped && address < NULL_REACH)
        return inquest_conclude(self, CAUSE_NULL_DEREFERENCE,
                                "null pointer dereference at 0x%" PRIx64, address);
    if (signal->has_code && signal->code == SEGV_CODE_TAG)
        self->detail = "the pointer's tag is not the memory's";
    bool by_permission = !signal->has_code || signal->code <= SEGV_CODE_LAST_PLAIN;
    if (by_permission && access != ACCESS_READ && is_read_only(postmortem, address)) {
        self->out->access = ACCESS_WRITE;
        return inquest_conclude(self, CAUSE_WRITE_TO_READ_ONLY,
                                "write to read-only memory at 0x%" PRIx64, address);
    }
    return inquest_conclude(self, CAUSE_INVALID_ADDRESS, "%s %s address 0x%" PRIx64,
                            access_phrase(access), mapped ? "protected" : "invalid", address);
}

static bool diagnose_bus_error(struct inquest *self)
{
    const struct signal_info *signal = &self->strike.signal;
    const struct core *core = self->postmortem->core;
    if (!signal->has_address)
        return inquest_conclude(self, CAUSE_BUS_ERROR, "bus error");
    set_bad_address(self, signal->address, self->out->access);
    const struct mapping *file = core_mapping_at(core, signal->address);
    if (signal->code == BUS_CODE_ALIGNMENT)
        self->detail = "the address is misaligned";
    else if (signal->code >= BUS_CODE_MEMORY_ERROR && signal->code != SIGNAL_CODE_KERNEL)
        self->detail = "the hardware reported a memory error";
    else if (file)
        self->detail = arena_printf(
            &self->postmortem->arena, "offset %" PRIu64 " is past the end of %s, or unreadable",
            file->file_offset + (signal->address - file->start), file->path);
    return inquest_conclude(self, CAUSE_BUS_ERROR, "bus error at 0x%" PRIx64, signal->address);
}

/* x86_64 raises SIGBUS for an address that is not canonical if it is based on rbp or rsp. */
static bool is_true_bus_error(const struct inquest *self)
{
    const struct signal_info *signal = &self->strike.signal;
    if (signal->number != SIGNAL_BUS || signal->code == SIGNAL_CODE_KERNEL)
        return false;
    return signal->has_code || !signal->has_address ||
           module_set_is_mapped(self->postmortem->modules, signal->address);
}

/* musl stops at once, by a fault of its own making, where glibc would print and abort. */
static bool diagnose_runtime_check(struct inquest *self)
{
    unsigned machinery = machinery_from(self->postmortem, self->stack, self->strike.frame) |
                         machinery_entered(self->postmortem, self->stack, self->strike.frame);
    if (machinery & MACHINERY_STACK_PROTECTOR)
        return inquest_conclude(self, CAUSE_STACK_CORRUPTION, "stack buffer overrun");
    if (!(machinery & MACHINERY_ALLOCATOR))
        return false;
    if (self->strike.signal.has_address)
        set_bad_address(self, self->strike.signal.address, self->out->access);
    self->detail = "the allocator met a bad pointer or damaged bookkeeping";
    return inquest_conclude(self, CAUSE_HEAP_CORRUPTION, "heap corruption");
}

/* The kernel gives these faults the address 0, which has nothing to do with them. */
static bool diagnose_without_address(struct inquest *self)
{
    const struct signal_info *signal = &self->strike.signal;
    if (signal->number != SIGNAL_SEGV || !signal->has_code ||
        (signal->code != SEGV_CODE_CONTROL_PROTECTION && signal->code != SEGV_CODE_LATE_TAG))
        return false;
    inquest_keep_for_version_1(self, CAUSE_NULL_DEREFERENCE);
    if (signal->code == SEGV_CODE_LATE_TAG) {
        self->detail = "it was reported late, so the access itself came earlier";
        return inquest_conclude(self, CAUSE_INVALID_ADDRESS, "memory tag mismatch");
    }
    self->detail = "a return address differs from the shadow stack's, or a jump has no landing pad";
    return inquest_conclude(self, CAUSE_STACK_CORRUPTION, "control flow violation");
}

/* MADV_GUARD_INSTALL makes pages of a writable mapping fault as if they were unmapped, and a core
 * shows them as zeros. From 2.42 on, glibc guards its threads' stacks that way. */
static void note_hidden_guard(struct inquest *self)
{
    const struct signal_info *signal = &self->strike.signal;
    struct postmortem *postmortem = self->postmortem;
    if (signal->number != SIGNAL_SEGV || !signal->has_address ||
        (signal->has_code && signal->code != SEGV_CODE_UNMAPPED) ||
        !evidence_is_writable(postmortem, signal->address))
        return;
    inquest_keep_for_version_1(self, CAUSE_INVALID_ADDRESS);
    postmortem->hidden_guard =
        signal->address & postmortem->arch->address_mask & -postmortem->core->page_size;
}

static bool diagnose_memory_fault(struct inquest *self)
{
    const struct strike *strike = &self->strike;
    const struct signal_info *signal = &strike->signal;
    self->out->access = strike->access;
    if (strike->access == ACCESS_UNKNOWN && signal->has_address && strike->effect.has_address &&
        distance_between(signal->address, strike->effect.address) < NEAR)
        self->out->access = strike->effect.access;

    if (is_true_bus_error(self))
        return diagnose_bus_error(self);
    note_hidden_guard(self);
    if (diagnose_stack_overflow(self) || diagnose_runtime_check(self))
        return true;
    if (signal->has_address) {
        uint64_t address = signal->address;
        return diagnose_stack_corruption(self, address) || diagnose_bad_access(self, address);
    }
    if (strike->effect.kind == INSTRUCTION_TRAP)
        return inquest_conclude(self, CAUSE_TRAP, "trap instruction");
    /* Such as `leave`, after a callee has restored an overwritten frame pointer. */
    uint64_t base;
    if (has_wild_frame_base(self, &base) && diagnose_stack_corruption(self, base))
        return true;
    if (!signal->has_code)
        return false;
    self->detail = "the address is not canonical, or not aligned as the instruction needs";
    return inquest_conclude(self, CAUSE_INVALID_ADDRESS, "general protection fault");
}

static bool diagnose_arithmetic(struct inquest *self)
{
    static const char *const findings[] = {
        "arithmetic error",
        "integer division by zero or overflow",
        "integer overflow",
        "floating-point division by zero",
        "floating-point overflow",
        "floating-point underflow",
        "inexact floating-point result",
        "invalid floating-point operation",
    };
    size_t code = (size_t)self->strike.signal.code;
    return inquest_conclude(self, CAUSE_ARITHMETIC, "%s",
                            findings[code < COUNT_OF(findings) ? code : 0]);
}

static bool diagnose_illegal_instruction(struct inquest *self)
{
    if (self->strike.effect.kind == INSTRUCTION_TRAP)
        self->detail = "a deliberate trap, as from __builtin_trap";
    return inquest_conclude(self, CAUSE_ILLEGAL_INSTRUCTION, "illegal instruction");
}

void fault_diagnose(struct inquest *self)
{
    int number = self->strike.signal.number;
    if (diagnose_without_address(self) || diagnose_bad_jump(self))
        return;
    if (number == SIGNAL_SEGV || number == SIGNAL_BUS)
        diagnose_memory_fault(self);
    else if (diagnose_runtime_check(self))
        return;
    else if (number == SIGNAL_ILL)
        diagnose_illegal_instruction(self);
    else if (number == SIGNAL_TRAP || self->strike.effect.kind == INSTRUCTION_TRAP)
        inquest_conclude(self, CAUSE_TRAP, "trap instruction");
    else
        diagnose_arithmetic(self);
}
