/* Values and containers: real DWARF and real cores, with some of their memory changed.
 *
 * The input picks a variable from the cores in $FUZZ_CORES, and then lists changes. Each names a
 * word by its place among those that were read for the variable, so none is wasted. */
#include "base/file.h"
#include "process/postmortem.h"
#include "report/value_line.h"
#include "runtime/runtimes.h"
#include "tests/fuzz/fuzz.h"

#include <glob.h>

enum { WORD = 8, MOST_WORDS = 256, MOST_CHANGES = 32 };
enum change_kind { SET, ADD, COPY_WORD, POINT_AT_WORD, CHANGE_KINDS };

struct subject {
    struct postmortem *postmortem;
    const struct variable *variable;
    const struct activation *activation;
    ARRAY(uint64_t) words; /* their addresses */
};

static struct arena lasting;
static ARRAY(struct subject) subjects;
static struct subject *recording;
static size_t (*read_unchanged)(void *context, uint64_t address, void *out, size_t size);
static struct change {
    uint64_t address, value;
} changes[MOST_CHANGES];
static size_t change_count;

static size_t read_changed(void *context, uint64_t address, void *out, size_t size)
{
    size = read_unchanged(context, address, out, size);
    for (uint64_t at = address - address % WORD; recording && at < address + size; at += WORD)
        if (recording->words.count < MOST_WORDS)
            REQUIRE(ARRAY_PUSH(&lasting, &recording->words, at));
    for (const struct change *change = changes; change < changes + change_count; change++)
        for (size_t i = 0; i < WORD && change->address + WORD - address < size + WORD; i++)
            if (change->address + i - address < size)
                ((uint8_t *)out)[change->address + i - address] = ((uint8_t *)&change->value)[i];
    return size;
}

static void check_value(const struct value *value, unsigned depth)
{
    fuzz_touch(value_name(value));
    fuzz_touch(value->symbol);
    REQUIRE(depth <= 4 * VALUE_DEFAULT_LIMITS.depth);
    REQUIRE(!value->number_size || strlen(value->value) == value->number_size);
    for (uint32_t i = 0; i < value->child_count; i++)
        check_value(&value->children[i], depth + 1);
}

static void show(const struct subject *subject)
{
    struct arena scratch = {0};
    struct value value;
    REQUIRE(value_read(subject->postmortem->values, subject->variable, subject->activation,
                       &VALUE_DEFAULT_LIMITS, &scratch, &value));
    check_value(&value, 0);
    REQUIRE(!strpbrk(value_line(&value, &scratch), "\033\r\n"));
    arena_destroy(&scratch);
}

static void add_variables(struct postmortem *postmortem, const struct frame *frame)
{
    const struct place *place = frame->at.place;
    for (size_t level = 0; level < place->level_count; level++) {
        struct variable_list list = place_variables(postmortem->debug, place, level);
        for (size_t i = 0; i < list.count; i++) {
            struct subject subject = {postmortem, &list.items[i], &frame->at, {0}};
            recording = &subject;
            show(&subject);
            recording = NULL;
            REQUIRE(!subject.words.count || ARRAY_PUSH(&lasting, &subjects, subject));
        }
    }
}

static void add_core(const char *path)
{
    struct error error;
    struct postmortem *postmortem =
        postmortem_open(file_open_regular(FILE_NO_ROOT, path), "core",
                        &(struct analysis_options){0}, RUNTIMES, &error);
    REQUIRE(postmortem);
    read_unchanged = postmortem->memory->read;
    ((struct memory *)postmortem->memory)->read = read_changed;
    const struct stack *stack = postmortem->stacks;
    for (const struct frame *frame = stack->frames; frame < stack->frames + stack->count; frame++)
        if (frame->at.place->module == module_set_executable(postmortem->modules))
            add_variables(postmortem, frame);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    glob_t cores;
    REQUIRE(getenv("FUZZ_CORES"));
    REQUIRE(!glob(arena_printf(&lasting, "%s/*/core", getenv("FUZZ_CORES")), 0, NULL, &cores));
    for (size_t i = 0; i < cores.gl_pathc; i++)
        add_core(cores.gl_pathv[i]);
    globfree(&cores);
    REQUIRE(subjects.count > 100);
    return 0;
}

static struct change read_change(struct cursor *input, const struct subject *subject)
{
    const uint64_t *words = subject->words.items;
    struct change change = {words[cursor_unsigned(input, 1) % subject->words.count], 0};
    enum change_kind kind = cursor_unsigned(input, 1) % CHANGE_KINDS;
    uint64_t operand = cursor_unsigned(input, WORD);
    uint64_t other = words[operand % subject->words.count];
    memory_read_word(subject->postmortem->memory, kind == ADD ? change.address : other,
                     &change.value);
    if (kind != COPY_WORD)
        change.value = kind == SET ? operand : kind == ADD ? change.value + operand : other;
    return change;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct cursor input = cursor_over(bytes, size, false);
    const struct subject *subject = &subjects.items[cursor_unsigned(&input, 2) % subjects.count];
    for (change_count = 0; change_count < MOST_CHANGES && cursor_remaining(&input) >= 2 + WORD;) {
        struct change change = read_change(&input, subject);
        changes[change_count++] = change;
    }
    show(subject);
    return 0;
}
