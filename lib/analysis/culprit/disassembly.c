#include "analysis/culprit/disassembly.h"

#include "backends/code/instruction.h"
#include "backends/disassemblers.h"
#include "base/library.h"
#include "base/text.h"

#include <capstone/capstone.h>
#include <errno.h>

#define QUOTED(text) #text
#define SONAME_OF(version) "libcapstone.so." QUOTED(version)

enum { LONGEST_SWEEP = 64 << 10 };

struct capstone {
    LIBRARY_MEMBER(cs_open);
    LIBRARY_MEMBER(cs_option);
    LIBRARY_MEMBER(cs_disasm);
    LIBRARY_MEMBER(cs_errno);
    LIBRARY_MEMBER(cs_free);
    LIBRARY_MEMBER(cs_close);
    csh handle;
};

static bool load(struct capstone *capstone, struct error *error)
{
    const struct library_function functions[] = {
        LIBRARY_FUNCTION(capstone, cs_open),   LIBRARY_FUNCTION(capstone, cs_option),
        LIBRARY_FUNCTION(capstone, cs_disasm), LIBRARY_FUNCTION(capstone, cs_errno),
        LIBRARY_FUNCTION(capstone, cs_free),   LIBRARY_FUNCTION(capstone, cs_close)};
    return library_load(SONAME_OF(CS_API_MAJOR), functions, COUNT_OF(functions), error);
}

void disassembly_preload(void)
{
    struct capstone capstone;
    struct error error;
    load(&capstone, &error);
}

/* An instruction that is newer than Capstone is shown as its bytes. */
static const char *text_of(const struct capstone *capstone, const uint8_t *bytes, size_t size,
                           uint64_t address, struct arena *arena)
{
    cs_insn *decoded;
    if (!capstone->cs_disasm(capstone->handle, bytes, size, address, 1, &decoded)) {
        arena->failed |= capstone->cs_errno(capstone->handle) == CS_ERR_MEM;
        return arena_printf(arena, "(bytes %s)", text_hex_bytes(arena, bytes, size));
    }
    const char *text = arena_printf(arena, "%s%s%s", decoded->mnemonic, *decoded->op_str ? " " : "",
                                    decoded->op_str);
    capstone->cs_free(decoded, 1);
    return text;
}

/* Instructions of varying length can only be told apart from their function's start on. */
static size_t find_previous(const struct instruction_set *set, const struct memory *memory,
                            uint64_t start, uint64_t address, uint64_t *out)
{
    size_t count = 0;
    struct instruction instruction;
    if (!start || address - start > LONGEST_SWEEP)
        return 0;
    for (; start < address && instruction_read(set, memory, start, &instruction);
         start += instruction.length) {
        if (count == LISTING_BEFORE)
            memmove(out, out + 1, --count * sizeof *out);
        out[count++] = start;
    }
    return start == address ? count : 0;
}

static void list(const struct capstone *capstone, struct postmortem *postmortem,
                 const struct instruction_set *set, uint64_t function_start,
                 struct faulting_instruction *out)
{
    uint64_t previous[LISTING_BEFORE];
    size_t before = find_previous(set, postmortem->memory, function_start, out->address, previous);
    uint64_t address = before ? previous[0] : out->address;
    size_t count = 0;
    for (struct instruction at; count <= before + LISTING_AFTER; address += at.length) {
        uint8_t bytes[INSTRUCTION_MAX_LENGTH];
        size_t size = memory_read_some(postmortem->memory, address, bytes, sizeof bytes);
        const char *text = instruction_decode(set, bytes, size, address, &at)
                               ? text_of(capstone, bytes, at.length, address, &postmortem->arena)
                               : NULL;
        if (!text)
            break;
        out->listing[count++] = (struct listed_instruction){address, text};
    }
    out->text = out->listing[before].text;
    out->listed_count = out->text ? count : 0;
}

void disassembly_list(struct postmortem *postmortem, uint64_t function_start, uint8_t mode,
                      struct faulting_instruction *out)
{
    const struct instruction_set *set = instruction_set_at(postmortem->arch, mode);
    struct disassembler_choice choice;
    struct capstone capstone;
    struct error error;
    if (!set || !disassembler_choose(postmortem->arch, mode, &choice))
        return;
    errno = 0;
    if (!load(&capstone, &error)) {
        postmortem->arena.failed |= errno == ENOMEM;
        warnings_add(&postmortem->warnings, "disassembler_missing",
                     "%s; install Capstone to see the faulting instruction", error.message);
        return;
    }
    cs_err opened = capstone.cs_open(choice.family, choice.mode, &capstone.handle);
    postmortem->arena.failed |= opened == CS_ERR_MEM;
    if (opened != CS_ERR_OK)
        return;
    if (choice.syntax)
        capstone.cs_option(capstone.handle, CS_OPT_SYNTAX, choice.syntax);
    list(&capstone, postmortem, set, function_start, out);
    capstone.cs_close(&capstone.handle);
}
