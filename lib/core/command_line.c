/* The whole command line. The kernel starts a process with argc, argv, envp and the auxiliary
 * vector just below the bytes that AT_RANDOM points to. */
#include "base/output.h"
#include "core/loader.h"

#include <elf.h>
#include <string.h>

enum { CUT_LENGTH = 79, WORDS_SEARCHED = 16384, LENGTH_LIMIT = 16384, DROPPED_REACH = 4096 };

/* Where the lowest and the highest argument start: getopt may have reordered them. */
struct arguments {
    uint64_t count, first, last;
};

/* False unless argc is at `address`. */
static bool read_arguments(const struct memory *memory, uint64_t address, uint64_t above,
                           struct arguments *out)
{
    uint64_t pointer;
    *out = (struct arguments){.first = UINT64_MAX};
    if (!memory_read_word(memory, address, &out->count) || out->count == 0 ||
        out->count > WORDS_SEARCHED)
        return false;
    for (uint64_t i = 1; i <= out->count; i++) {
        if (!memory_read_word(memory, address + i * memory->word_size, &pointer) || pointer < above)
            return false;
        out->first = MIN(out->first, pointer);
        out->last = MAX(out->last, pointer);
    }
    return memory_read_word(memory, address + (out->count + 1) * memory->word_size, &pointer) &&
           pointer == 0;
}

/* The text from `start` to the end of the last argument, with spaces for NULs. */
static const char *join_arguments(const struct memory *memory, uint64_t start,
                                  const struct arguments *arguments, struct arena *arena)
{
    struct output line = output_to_string(arena);
    uint64_t end = arguments->first + LENGTH_LIMIT;
    for (uint64_t address = start; address < end && !line.failure; address++) {
        char byte;
        if (!memory_read(memory, address, &byte, 1))
            return NULL;
        if (!byte && address >= arguments->last)
            break;
        output_char(&line, byte ? byte : ' ');
    }
    return output_string(&line);
}

void loader_complete_command_line(struct loader *loader)
{
    struct core *core = loader->core;
    const char *cut = core->process.command_line;
    uint64_t top;
    if (!cut || strlen(cut) < CUT_LENGTH || !core_auxv(core, AT_RANDOM, &top))
        return;
    uint64_t word = core->memory.word_size, address = top - top % word;
    for (int i = 0; i < WORDS_SEARCHED; i++, address -= word) {
        struct arguments arguments;
        if (!read_arguments(&core->memory, address, top, &arguments))
            continue;
        /* `ld.so PROGRAM` drops its own arguments from argv, but their text stays in front. */
        uint64_t start = arguments.first - MIN(arguments.first - top, DROPPED_REACH);
        const char *text = join_arguments(&core->memory, start, &arguments, loader->arena);
        const char *whole = text ? strstr(text, cut) : NULL;
        if (whole)
            core->process.command_line = whole;
        if (whole || arguments.count > 1)
            return;
    }
}
