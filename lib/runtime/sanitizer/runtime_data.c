#include "runtime/sanitizer/runtime_data.h"

#include "base/cursor.h"
#include "base/text.h"
#include "runtime/sanitizer/report_text.h"

#include <elf.h>
#include <stdio.h>

enum { SEARCH_LIMIT = 64 << 20, WORDS_PER_READ = 2048 };

/* The only sign of a runtime that was linked in and stripped. */
static bool has_reported(struct postmortem *postmortem, const char *name)
{
    struct sanitizer_finding finding;
    struct reported_block block;
    return sanitizer_read_report(postmortem, &finding, &block) &&
           strcmp(finding.tool,
                  strcmp(name, "asan") == 0 ? "AddressSanitizer" : "HWAddressSanitizer") == 0;
}

struct module *sanitizer_runtime(struct postmortem *postmortem, const char *name)
{
    char gcc_name[32], clang_name[32], entry[32];
    snprintf(gcc_name, sizeof gcc_name, "lib%s.so", name);
    snprintf(clang_name, sizeof clang_name, "libclang_rt.%s", name);
    snprintf(entry, sizeof entry, "__%s_init", name);
    for (size_t i = 0; i < module_set_count(postmortem->modules); i++) {
        struct module *module = module_set_at(postmortem->modules, i);
        const char *file = text_file_name(module->path);
        if (text_starts_with(file, gcc_name) || text_starts_with(file, clang_name))
            return module;
    }
    struct module *program = module_set_executable(postmortem->modules);
    return program && (module_symbol_named(program, entry) || has_reported(postmortem, name))
               ? program
               : NULL;
}

static bool search_range(const struct memory *memory, uint64_t start, uint64_t end,
                         bool (*visit)(void *, const uint64_t *), void *context)
{
    uint8_t bytes[WORDS_PER_READ * 8];
    uint64_t words[WORDS_PER_READ + DATA_WINDOW_WORDS];
    size_t word = memory->word_size, step = WORDS_PER_READ - DATA_WINDOW_WORDS;
    for (uint64_t at = start; at < end; at += step * word) {
        size_t count =
            memory_read_some(memory, at, bytes, MIN(WORDS_PER_READ * word, end - at)) / word;
        for (size_t i = 0; i < count; i++)
            words[i] = bytes_load(bytes + i * word, word, memory->big_endian);
        memset(words + count, 0, DATA_WINDOW_WORDS * sizeof *words);
        for (size_t i = 0; i < MIN(count, step); i++)
            if (words[i] && visit(context, words + i))
                return true;
    }
    return false;
}

bool sanitizer_search_data(struct postmortem *postmortem, const struct module *module,
                           bool initialised, bool (*visit)(void *context, const uint64_t *words),
                           void *context)
{
    const struct core *core = postmortem->core;
    uint64_t budget = SEARCH_LIMIT;
    for (size_t i = 0; i < core->segments.count; i++) {
        const struct segment *segment = &core->segments.items[i];
        uint64_t start = MAX(segment->start, module->start), end = MIN(segment->end, module->end);
        if (start >= end || !(segment->flags & PF_W) ||
            (initialised && core->mappings.count && !core_mapping_at(core, start)))
            continue;
        uint64_t size = MIN(end - start, budget);
        if (search_range(&core->memory, start, start + size, visit, context))
            return true;
        budget -= size;
    }
    return false;
}
