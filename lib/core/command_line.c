/* The whole command line. The kernel starts a process with argc, argv, envp and the auxiliary
 * vector just below the bytes that AT_RANDOM points to. */
#include "base/output.h"
#include "base/text.h"
#include "core/loader.h"

#include <elf.h>

enum { CUT_LENGTH = 79, WORDS_SEARCHED = 16384, LENGTH_LIMIT = 16384 };

/* If argc is at `address`, the lowest of the arguments, which getopt may have reordered. */
static bool first_argument(const struct memory *memory, uint64_t address, uint64_t above,
                           uint64_t *count, uint64_t *first)
{
    uint64_t pointer;
    if (!memory_read_word(memory, address, count) || *count == 0 || *count > WORDS_SEARCHED)
        return false;
    *first = UINT64_MAX;
    for (uint64_t i = 1; i <= *count; i++) {
        if (!memory_read_word(memory, address + i * memory->word_size, &pointer) || pointer < above)
            return false;
        *first = MIN(*first, pointer);
    }
    return memory_read_word(memory, address + (*count + 1) * memory->word_size, &pointer) &&
           pointer == 0;
}

static const char *join_arguments(const struct memory *memory, uint64_t address, uint64_t count,
                                  struct arena *arena)
{
    struct output line = output_to_string(arena);
    for (char byte; line.size < LENGTH_LIMIT && !line.failure; address++) {
        if (!memory_read(memory, address, &byte, 1))
            return NULL;
        if (!byte && --count == 0)
            break;
        output_char(&line, byte ? byte : ' ');
    }
    return output_string(&line);
}

void loader_complete_command_line(struct loader *loader)
{
    struct core *core = loader->core;
    const char *cut = core->process.command_line;
    uint64_t top, count, first;
    if (!cut || strlen(cut) < CUT_LENGTH || !core_auxv(core, AT_RANDOM, &top))
        return;
    uint64_t word = core->memory.word_size, address = top - top % word;
    for (int i = 0; i < WORDS_SEARCHED; i++, address -= word) {
        if (!first_argument(&core->memory, address, top, &count, &first))
            continue;
        const char *whole = join_arguments(&core->memory, first, count, loader->arena);
        if (whole && text_starts_with(whole, cut)) {
            core->process.command_line = whole;
            return;
        }
        if (count > 1)
            return;
    }
}
