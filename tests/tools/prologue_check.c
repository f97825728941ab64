/* Holds prologue analysis against the call frame information of a real library, as libdw reads it.
 *
 *     prologue_check [-v] [-e EVERY] ELF    prints counts as JSON; -v lists what did not agree
 *     prologue_check -l ELF                 prints each instruction: address, length, access
 *
 * It compares at every call site and, apart from those, before every instruction. With -e it takes
 * one function in EVERY.
 *
 * The CFI gives the analysis only the function's bounds. The CFA, the return address and every
 * callee-saved register are compared. Rows with an expression for the CFA, or no return address,
 * are left out. An answer that lacks one saved register counts as unknown. Functions with
 * exception handlers are counted apart, since the analysis does not look for the handlers.
 *
 * In Debian 12's libraries (glibc 2.36, gcc 12, LLVM 14), the disagreements are these:
 * - s390x _mcount, the only call site, has a calling convention of its own.
 * - The CFI of longjmp and setcontext describes the frame that they are about to enter.
 * - The CFI of x86_64 __mpn_addmul_1 and __mpn_submul_1 leaves out their pushes.
 * - The CFI of aarch64 rawmemchr has the return address in x15 before it is put there.
 * - In gcc's s390x epilogues, the CFA still counts from r11 after r11 is restored.
 * - In clang's x86_64 code, the CFI follows a push or an add to rsp some instructions late.
 * - In aarch64 exception handlers that directly follow a throw, one saved register differs.
 */
#include "backends/backends.h"
#include "backends/code/prologue.h"
#include "base/array.h"
#include "dwarf/cfi_entry.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <err.h>
#include <fcntl.h>
#include <gelf.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum outcome { AGREE, PARTIAL, UNKNOWN, DISAGREE, NOT_COMPARABLE, OUTCOMES };
static const char *const OUTCOME_NAMES[] = {"agree", "partial", "unknown", "disagree",
                                            "not_comparable"};

struct function {
    struct function_code code;
    bool is_cold_part, has_landing_pads;
};

struct library {
    const struct arch *arch;
    const struct instruction_set *set; /* of the function in hand */
    Elf *elf;
    Dwarf *dwarf; /* if the CFI is from .debug_frame */
    Dwarf_CFI *cfi;
    struct memory memory;
    struct code_range text;

    ARRAY(struct function) functions;
    bool verbose;
    unsigned long counts[2][2][OUTCOMES]; /* by landing pads, then by in_call */
};

static size_t read_segments(void *elf, uint64_t address, void *out, size_t size)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        uint64_t offset = address - segment.p_vaddr;
        if (segment.p_type == PT_LOAD && offset < segment.p_filesz) {
            size = MIN(size, segment.p_filesz - offset);
            memcpy(out, elf_rawfile(elf, NULL) + segment.p_offset + offset, size);
            return size;
        }
    }
    return 0;
}

static Elf_Data *section_named(Elf *elf, const char *name, uint64_t *address)
{
    size_t names;
    GElf_Shdr header;
    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) &&
            strcmp(elf_strptr(elf, names, header.sh_name), name) == 0) {
            *address = header.sh_addr;
            if (header.sh_flags & SHF_COMPRESSED)
                elf_compress(section, 0, 0);
            return elf_getdata(section, NULL);
        }
    return NULL;
}

static void open_library(const char *path, struct library *library)
{
    GElf_Ehdr header;
    struct error error;
    elf_version(EV_CURRENT);
    library->elf = elf_begin(open(path, O_RDONLY), ELF_C_READ_MMAP, NULL);
    if (!gelf_getehdr(library->elf, &header))
        errx(1, "%s: %s", path, elf_errmsg(-1));
    const struct arch *arch = backends_find(header.e_machine, header.e_ident[EI_CLASS] * 4,
                                            header.e_ident[EI_DATA] == ELFDATA2MSB, &error);
    if (!arch)
        errx(1, "%s", error.message);
    library->arch = arch;
    library->set = arch->instructions;
    library->memory =
        (struct memory){read_segments, library->elf, arch->word_size, arch->big_endian};
    Elf_Data *text = section_named(library->elf, ".text", &library->text.start);
    if (!text)
        errx(1, "no .text");
    library->text.end = library->text.start + text->d_size;
}

static void find_functions(struct arena *arena, struct library *library)
{
    struct cfi_section section = {.arch = library->arch};
    Elf_Data *frames = section_named(library->elf, ".debug_frame", &section.address);
    section.is_eh_frame = !frames;
    if (section.is_eh_frame) {
        frames = section_named(library->elf, ".eh_frame", &section.address);
        library->cfi = dwarf_getcfi_elf(library->elf);
    } else {
        library->dwarf = dwarf_begin_elf(library->elf, DWARF_C_READ, NULL);
        library->cfi = dwarf_getcfi(library->dwarf);
    }
    if (!frames || !library->cfi)
        errx(1, "no call frame information");
    section.bytes = frames->d_buf;
    section.size = frames->d_size;
    struct cfi_entry entry;
    for (struct cfi_entry_reader reader = {.section = &section}; cfi_entry_next(&reader, &entry);)
        if (entry.kind == CFI_ENTRY_FDE && entry.start >= library->text.start &&
            entry.end <= library->text.end && !entry.cie.signal_frame &&
            !ARRAY_PUSH(arena, &library->functions,
                        (struct function){.code.body = {entry.start, entry.end},
                                          .has_landing_pads = entry.lsda.present}))
            errx(1, "out of memory");
    array_sort_by_key(library->functions.items, library->functions.count, sizeof(struct function));
}

static struct function *function_at(struct library *library, uint64_t address)
{
    struct function *found = (struct function *)array_find_at_or_before(
        library->functions.items, library->functions.count, sizeof *found, address);
    return found && address < found->code.body.end ? found : NULL;
}

static void find_modes(struct library *library)
{
    uint64_t ignored;
    Elf_Data *symbols = section_named(library->elf, ".symtab", &ignored);
    GElf_Sym symbol;
    for (int i = 0; library->arch->mode_bit && gelf_getsym(symbols, i, &symbol); i++) {
        struct function *function = function_at(library, symbol.st_value);
        if (function && GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
            function->code.mode = symbol.st_value & library->arch->mode_bit;
    }
}

/* SAVED_UNKNOWN for a register that is undefined, or that takes an expression. */
static struct saved_value rule_of(const struct library *library, Dwarf_Frame *frame,
                                  unsigned number, int slot)
{
    Dwarf_Op storage[3], *ops;
    size_t count;
    if (dwarf_frame_register(frame, number, storage, &ops, &count) != 0)
        return (struct saved_value){SAVED_UNKNOWN, 0};
    /* libdw's defaults leave out some registers that calls preserve. */
    if (count == 0 && (!ops || slot != library->set->link_slot))
        return (struct saved_value){SAVED_IN_REGISTER, slot};
    if (count == 1 && ops[0].atom == DW_OP_regx)
        return (struct saved_value){SAVED_IN_REGISTER, arch_slot(library->arch, ops[0].number)};
    if (count && ops[0].atom == DW_OP_call_frame_cfa &&
        (count == 1 || (count == 2 && ops[1].atom == DW_OP_plus_uconst)))
        return (struct saved_value){SAVED_ON_STACK, count == 2 ? (int32_t)ops[1].number : 0};
    return (struct saved_value){SAVED_UNKNOWN, 0};
}

static bool layout_from_cfi(const struct library *library, uint64_t pc, struct frame_layout *out)
{
    Dwarf_Frame *frame;
    Dwarf_Op *ops;
    size_t count;
    if (dwarf_cfi_addrframe(library->cfi, pc, &frame) != 0)
        return false;
    bool simple =
        dwarf_frame_cfa(frame, &ops, &count) == 0 && count == 1 && ops[0].atom == DW_OP_bregx;
    if (simple) {
        *out = (struct frame_layout){.cfa_slot = arch_slot(library->arch, ops[0].number),
                                     .cfa_offset = ops[0].number2};
        int column = dwarf_frame_info(frame, NULL, NULL, NULL);
        out->return_address = rule_of(library, frame, column, library->set->link_slot);
        for (unsigned number = 0; number < library->arch->register_count; number++) {
            int slot = arch_slot(library->arch, number);
            if (slot != NO_SLOT && library->set->callee_saved & SLOT_BIT(slot) &&
                library->arch->registers[number].part != REGISTER_HIGH_HALF &&
                out->callers[slot].where != SAVED_ON_STACK)
                out->callers[slot] = rule_of(library, frame, number, slot);
        }
    }
    free(frame);
    return simple && out->return_address.where != SAVED_UNKNOWN;
}

static bool has_frame(const struct library *library, uint64_t pc)
{
    struct frame_layout row;
    return layout_from_cfi(library, pc, &row) &&
           (row.cfa_slot != library->set->sp_slot ||
            row.cfa_offset != library->set->cfa_above_entry_sp);
}

/* With no symbols to name it, a cold part is code that is jumped to with a frame in place. */
static void pair_cold_parts(struct library *library)
{
    for (size_t i = 0; i < library->functions.count; i++) {
        struct function *function = &library->functions.items[i];
        function->is_cold_part |= has_frame(library, function->code.body.start);
        if (function->is_cold_part)
            continue;
        struct branch_target exits[64];
        size_t count =
            code_exits(library->arch, &library->memory, &function->code, exits, COUNT_OF(exits));
        for (size_t j = 0; j < count; j++) {
            struct function *part =
                exits[j].kind == BRANCH_DIRECT ? function_at(library, exits[j].address) : NULL;
            if (part && has_frame(library, exits[j].address)) {
                part->is_cold_part = true;
                function->code.cold = part->code.body;
            }
        }
    }
}

/* A value can be in two places at once, and the CFI names just one. */
static bool state_confirms(const struct instruction_set *set, const struct slot_state *state,
                           int slot, struct saved_value expected)
{
    if (expected.where == SAVED_IN_REGISTER)
        return expected.at >= 0 && expected.at < set->slot_count &&
               state[expected.at].origin == slot;
    /* Epilogues leave the rules of the registers that they have restored. */
    return frame_state_on_stack(set, state, set->sp_slot) &&
           expected.at + set->cfa_above_entry_sp < state[set->sp_slot].offset;
}

static enum outcome compare_value(const struct instruction_set *set, const struct slot_state *state,
                                  int slot, struct saved_value found, struct saved_value expected)
{
    if (found.where == SAVED_UNKNOWN)
        return PARTIAL;
    bool same = found.where == expected.where && found.at == expected.at;
    return same || expected.where == SAVED_UNKNOWN || state_confirms(set, state, slot, expected)
               ? AGREE
               : DISAGREE;
}

static enum outcome compare(const struct library *library, struct graph *graph, uint64_t pc,
                            bool in_call, int *culprit)
{
    const struct instruction_set *set = library->set;
    struct frame_layout expected, found;
    struct slot_state state[REGISTER_SLOTS];
    *culprit = NO_SLOT;
    if (!layout_from_cfi(library, pc - in_call, &expected))
        return NOT_COMPARABLE;
    if (!graph || !prologue_state_at(graph, pc, in_call, state) ||
        !frame_state_layout(set, state, graph->sp_varies, &found))
        return UNKNOWN;
    /* The CFI may count from another register. Then the analysis must know that one too. */
    if (!frame_state_on_stack(set, state, expected.cfa_slot) ||
        state[expected.cfa_slot].offset + expected.cfa_offset !=
            state[found.cfa_slot].offset + found.cfa_offset)
        return DISAGREE;
    *culprit = set->link_slot;
    enum outcome worst =
        compare_value(set, state, set->link_slot, found.return_address, expected.return_address);
    for (uint64_t rest = set->callee_saved; rest; rest &= rest - 1) {
        int slot = __builtin_ctzll(rest);
        enum outcome outcome =
            compare_value(set, state, slot, found.callers[slot], expected.callers[slot]);
        if (outcome > worst) {
            worst = outcome;
            *culprit = slot;
        }
    }
    return worst;
}

static void check_site(struct library *library, const struct function *function,
                       struct graph *graph, uint64_t pc, bool in_call)
{
    int culprit;
    enum outcome outcome = compare(library, graph, pc, in_call, &culprit);
    library->counts[function->has_landing_pads][in_call][outcome]++;
    if (library->verbose && outcome != AGREE)
        printf("%s %s %" PRIx64 " in %" PRIx64 " slot %d%s%s\n", OUTCOME_NAMES[outcome],
               in_call ? "call" : "instruction", pc, function->code.body.start, culprit,
               function->has_landing_pads ? " landing-pads" : "", graph ? "" : " refused");
}

static void check_range(struct library *library, const struct function *function,
                        struct graph *graph, struct code_range range)
{
    struct instruction instruction;
    for (uint64_t pc = range.start;
         pc < range.end && instruction_read(library->set, &library->memory, pc, &instruction);
         pc += instruction.length) {
        if (graph && graph->traits[graph_position(graph, pc)] & TRAIT_DATA) {
            instruction.length = library->set->alignment;
            continue;
        }
        if (!instruction.padding)
            check_site(library, function, graph, pc, false);
        if (instruction.flow == FLOW_CALL)
            check_site(library, function, graph, pc + instruction.length, true);
    }
}

static void check_functions(struct library *library, size_t every, struct arena *scratch)
{
    pair_cold_parts(library);
    for (size_t i = 0; i < library->functions.count; i += every) {
        const struct function *function = &library->functions.items[i];
        if (function->is_cold_part)
            continue;
        library->set = instruction_set_at(library->arch, function->code.mode);
        struct graph *graph =
            prologue_analyze(library->set, &library->memory, &function->code, scratch);
        check_range(library, function, graph, function->code.body);
        check_range(library, function, graph, function->code.cold);
    }
    for (int kind = 0; kind < 4; kind++) {
        printf("%s\"%s%s\": ", kind ? ", " : "{", kind & 1 ? "calls" : "instructions",
               kind & 2 ? "_with_landing_pads" : "");
        for (int outcome = 0; outcome < OUTCOMES; outcome++)
            printf("%s\"%s\": %lu", outcome ? ", " : "{", OUTCOME_NAMES[outcome],
                   library->counts[kind >> 1][kind & 1][outcome]);
        putchar('}');
    }
    puts("}");
}

static void list_instructions(const struct library *library)
{
    for (size_t i = 0; i < library->functions.count; i++) {
        struct code_range range = library->functions.items[i].code.body;
        const struct instruction_set *set =
            instruction_set_at(library->arch, library->functions.items[i].code.mode);
        struct instruction instruction;
        for (uint64_t pc = range.start; pc < range.end; pc += instruction.length) {
            bool decoded = instruction_read(set, &library->memory, pc, &instruction);
            printf("%" PRIx64 " %u %c\n", pc, decoded ? instruction.length : 0,
                   "-rw"[instruction.access]);
            if (!decoded)
                break;
        }
    }
}

int main(int argc, char **argv)
{
    static struct library library;
    struct arena arena = {0};
    bool list = false;
    size_t every = 1;
    for (int option; (option = getopt(argc, argv, "vle:")) != -1;) {
        library.verbose |= option == 'v';
        list |= option == 'l';
        every = option == 'e' ? strtoul(optarg, NULL, 10) : every;
    }
    struct arena scratch = {0};
    if (optind + 1 != argc || every == 0)
        errx(2, "usage: prologue_check [-l] [-v] [-e EVERY] ELF");
    open_library(argv[optind], &library);
    find_functions(&arena, &library);
    find_modes(&library);
    if (list)
        list_instructions(&library);
    else
        check_functions(&library, every, &scratch);
    if (library.dwarf)
        dwarf_end(library.dwarf);
    else
        dwarf_cfi_end(library.cfi);
    elf_end(library.elf);
    arena_destroy(&scratch);
    arena_destroy(&arena);
    return 0;
}
