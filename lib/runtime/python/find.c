/* Finding the version and the runtime's state in the interpreter's writable data. */
#include "base/cursor.h"
#include "base/text.h"
#include "runtime/python/cpython.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

enum {
    BSS_REACH = 1 << 20, /* past the file's last mapping */
    SEARCH_LIMIT = 32 << 20,
    FIRST_REACH = 512 << 10,
    CANDIDATE_LIMIT = 4,
    WINDOW = 16 << 10,
    LOOKAHEAD = 256, /* as much as any test looks at, and the finest grain of a slim core */
    EFFORT = 1 << 26,
    LARGEST_OFFSET = 1 << 20,
};

bool cpython_is_program_name(const char *path)
{
    const char *name = text_file_name(path);
    if (!text_starts_with(name, "python"))
        return false;
    name += strlen("python");
    name += strspn(name, "0123456789.");
    return !name[strspn(name, "dmt")];
}

static bool is_interpreter(const char *path)
{
    const char *name = text_file_name(path);
    return cpython_is_program_name(name) || text_starts_with(name, "libpython");
}

/* A program of any name may have the interpreter linked in. Its extension modules give it away. */
static bool is_extension(const char *path)
{
    return strstr(text_file_name(path), ".cpython-3") != NULL;
}

bool cpython_is_mapped(const struct core *core)
{
    for (size_t i = 0; i < core->mappings.count; i++) {
        const struct mapping *mapping = &core->mappings.items[i];
        if (!mapping->file_offset && (is_interpreter(mapping->path) || is_extension(mapping->path)))
            return true;
    }
    return false;
}

struct search {
    const struct core *core;
    const struct memory *memory;
    struct cpython *python;
    uint64_t start, file_end, end; /* of the file's mappings, and of the .bss after them */
};

/* `bytes` are the LOOKAHEAD bytes at `address`, with zeros for any that are missing. */
typedef bool match_test(const struct search *search, uint64_t address, const uint8_t *bytes);

static inline uint64_t search_range(const struct search *search, uint64_t start, uint64_t end,
                                    match_test *matches)
{
    uint8_t bytes[WINDOW + LOOKAHEAD];
    for (uint64_t step; start < end; start += MIN(step, end - start)) {
        size_t size = memory_read_some(search->memory, start, bytes, sizeof bytes);
        memset(bytes + size, 0, sizeof bytes - size);
        step = size < CPYTHON_WORD ? LOOKAHEAD : MIN(size, WINDOW) & -(size_t)CPYTHON_WORD;
        for (size_t at = 0; at < MIN(step, size); at += CPYTHON_WORD)
            if (matches(search, start + at, bytes + at))
                return start + at;
    }
    return 0;
}

/* The first word of writable data that matches, from `reach` bytes before the file's end on; or 0.
 */
static inline uint64_t search_data(const struct search *search, uint64_t reach, match_test *matches)
{
    const struct core *core = search->core;
    uint64_t left = SEARCH_LIMIT, found = 0;
    uint64_t from = search->file_end - MIN(reach, search->file_end - search->start);
    for (size_t i = 0; i < core->segments.count && !found; i++) {
        const struct segment *segment = &core->segments.items[i];
        uint64_t start = MAX(segment->start, from);
        uint64_t end = MIN(segment->start + segment->dumped, search->end);
        if (!(segment->flags & PF_W) || start >= end)
            continue;
        end = start + MIN(end - start, left);
        left -= end - start;
        found = search_range(search, start, end, matches);
    }
    return found;
}

/* Starting up leaves sys.version in a buffer in .bss: "3.11.2 (main, ...) [GCC 12.2.0]". */
static bool is_version(const struct search *search, uint64_t address, const uint8_t *bytes)
{
    (void)search, (void)address;
    const char *text = (const char *)bytes;
    if (text[1] != '.' || (text[0] != '2' && text[0] != '3'))
        return false;
    size_t length = strnlen(text, LOOKAHEAD);
    return length < LOOKAHEAD && strspn(text, "0123456789.") >= strlen("3.9.0") &&
           strstr(text, " (") && strstr(text, ") ") && strchr(text, '[');
}

static bool is_described_runtime(const struct search *search, uint64_t address,
                                 const uint8_t *bytes)
{
    (void)address;
    return memcmp(bytes, DESCRIPTION_COOKIE, strlen(DESCRIPTION_COOKIE)) == 0 &&
           bytes_load(bytes + DESCRIPTION_VERSION, CPYTHON_WORD, false) >> 16 ==
               (3 << 8 | search->python->minor);
}

/* Before 3.13 nothing marks the runtime, but its main interpreter points back to it. */
static bool is_plain_runtime(const struct search *search, uint64_t address, const uint8_t *bytes)
{
    const int32_t *at = search->python->at;
    const uint8_t *flags = bytes + at[RUNTIME_PREINITIALIZED];
    if (bytes_load(flags, 4, false) != 1 || bytes_load(flags - 4, 4, false) != 0 ||
        bytes_load(flags + 4, 4, false) > 1)
        return false;
    uint64_t main = bytes_load(bytes + at[RUNTIME_MAIN_INTERPRETER], CPYTHON_WORD, false), back;
    return main && bytes_load(bytes + at[RUNTIME_INTERPRETERS], CPYTHON_WORD, false) &&
           memory_read_word(search->memory, main + at[INTERPRETER_RUNTIME], &back) &&
           back == address;
}

static void adopt_column(struct cpython *python, size_t column)
{
    for (size_t field = 0; field < LAYOUT_FIELD_COUNT; field++)
        python->at[field] = LAYOUTS[field][column];
}

static bool adopt_description(struct cpython *python)
{
    uint64_t number;
    if (cpython_word_at(python, python->runtime + DESCRIPTION_FREE_THREADED)) {
        if (python->minor != NEWEST_MINOR)
            return false;
        adopt_column(python, FREE_THREADED_COLUMN);
    }
    int32_t expected[] = {python->at[OBJECT_TYPE], python->at[CODE_INSTRUCTIONS]};
    for (size_t field = 0; field < LAYOUT_FIELD_COUNT; field++) {
        int place = DESCRIBED_AT[field][python->minor - FIRST_DESCRIBED_MINOR];
        if (!place)
            continue;
        if (!memory_read_word(python->memory, python->runtime + place, &number) ||
            number > LARGEST_OFFSET)
            return false;
        python->at[field] = (int32_t)number;
    }
    /* The description leaves fields out, which the table has only for objects of these sizes. */
    return python->at[OBJECT_TYPE] == expected[0] && python->at[CODE_INSTRUCTIONS] == expected[1];
}

/* A build with Py_TRACE_REFS starts each object with two pointers, where the others have a count.
 */
static bool has_plain_objects(const struct cpython *python)
{
    uint64_t interpreter = cpython_word(python, python->runtime, RUNTIME_MAIN_INTERPRETER);
    uint64_t builtins = cpython_word(python, interpreter, INTERPRETER_BUILTINS), references;
    return cpython_word(python, interpreter, INTERPRETER_RUNTIME) == python->runtime &&
           (!builtins || !memory_read_word(python->memory, builtins, &references) ||
            references <= UINT32_MAX);
}

static enum cpython_finding find_in(const struct search *search)
{
    struct cpython *python = search->python;
    uint64_t address = search_data(search, search->core->page_size, is_version);
    char *version =
        address ? memory_read_string(python->memory, python->arena, address, LOOKAHEAD, NULL)
                : NULL;
    if (!version || strlen(version) < strlen("3.9.0"))
        return CPYTHON_UNREADABLE;
    version[strspn(version, "0123456789.abrc+")] = '\0';
    python->version = version;
    unsigned long minor = strtoul(version + strlen("3."), NULL, 10);
    if (version[0] != '3' || minor < OLDEST_MINOR || minor > NEWEST_MINOR)
        return CPYTHON_UNKNOWN_VERSION;
    /* Layouts still change between a version's alphas and betas. */
    if (python->memory->word_size != CPYTHON_WORD || python->memory->big_endian ||
        strpbrk(version, "ab"))
        return CPYTHON_UNKNOWN_BUILD;
    python->minor = minor;
    adopt_column(python, minor - OLDEST_MINOR);
    bool is_described = minor >= FIRST_DESCRIBED_MINOR;
    /* The runtime has a section of its own, which linkers put after the other data. */
    for (uint64_t reach = FIRST_REACH; !python->runtime && reach <= SEARCH_LIMIT; reach *= 4)
        python->runtime = is_described ? search_data(search, reach, is_described_runtime)
                                       : search_data(search, reach, is_plain_runtime);
    uint8_t start[LOOKAHEAD];
    if (!python->runtime || !memory_read(python->memory, python->runtime, start, sizeof start))
        return CPYTHON_UNREADABLE;
    bool is_known = is_described ? adopt_description(python) : has_plain_objects(python);
    return is_known ? CPYTHON_FOUND : CPYTHON_UNKNOWN_BUILD;
}

/* From the file's first mapping to the end of its .bss. */
static void aim_at(struct search *search, const struct mapping *first)
{
    const struct core *core = search->core;
    const struct mapping *last = first, *end = core->mappings.items + core->mappings.count;
    while (last + 1 < end && strcmp(last[1].path, first->path) == 0)
        last++;
    search->start = first->start;
    search->file_end = last->end;
    search->end = last->end + MIN(BSS_REACH, (last + 1 < end ? last[1].start : ~0ull) - last->end);
}

enum cpython_finding cpython_find(const struct core *core, const struct memory *searched,
                                  const struct memory *memory, struct arena *arena,
                                  struct cpython *out)
{
    enum cpython_finding finding = CPYTHON_ABSENT;
    if (!cpython_is_mapped(core))
        return finding;
    uint64_t headers = 0;
    core_auxv(core, AT_PHDR, &headers);
    const struct mapping *program = core_mapping_at(core, headers);
    for (size_t i = 0, tried = 0; i < core->mappings.count && tried < CANDIDATE_LIMIT; i++) {
        const struct mapping *mapping = &core->mappings.items[i];
        if (mapping->file_offset || (mapping != program && !is_interpreter(mapping->path)))
            continue;
        struct cpython python = {memory, arena, mapping->path, .effort = EFFORT};
        struct search search = {core, searched, &python, 0, 0, 0};
        aim_at(&search, mapping);
        tried++;
        enum cpython_finding own = find_in(&search);
        if (python.version || (!finding && is_interpreter(mapping->path))) {
            *out = python;
            finding = own;
        }
        if (python.version)
            break;
    }
    return finding;
}
