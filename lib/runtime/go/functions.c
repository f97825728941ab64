#include "runtime/go/functions.h"

#include "process/evidence.h"

/* A function's record. Two arrays of 32-bit offsets follow it: of programs, and then of data. */
enum {
    FUNCTION_NAME = 4,
    FUNCTION_SP_PROGRAM = 16,
    FUNCTION_FILE_PROGRAM = 20,
    FUNCTION_LINE_PROGRAM = 24,
    FUNCTION_PROGRAM_COUNT = 28,
    FUNCTION_UNIT = 32,
    FUNCTION_FLAGS = 41,
    FUNCTION_DATA_COUNT = 43,
    FUNCTION_SIZE = 44,
};
enum { FLAG_OUTERMOST = 1, FLAG_MOVES_SP = 2 };
enum { INLINE_PROGRAM = 2, INLINE_DATA = 3 };
enum { INLINED_NAME = 4, INLINED_CALL_PC = 8, INLINED_SIZE = 16 };

static uint32_t number_at(struct cursor bytes, uint64_t offset, size_t size)
{
    return cursor_unsigned_at(&bytes, offset, size);
}

static uint32_t field_of(const struct go_function *function, uint64_t offset, size_t size)
{
    return number_at(function->image->functions, function->record + offset, size);
}

static const char *string_at(struct cursor strings, uint64_t offset)
{
    cursor_seek(&strings, offset);
    return strings.failed ? NULL : cursor_string(&strings);
}

/* The table counts as if all code were in one piece. But the linker cuts a very large program's
 * into sections, and the system's linker may put veneers between them. */
static uint64_t offset_in_text(const struct go_image *image, uint64_t address)
{
    enum { OFFSET, END, ADDRESS, SECTION_WORDS, SECTION_LIMIT = 64 };
    const struct postmortem *postmortem = image->postmortem;
    struct go_slice sections = go_layout_text_sections(image);
    if (sections.count <= 1)
        return address - image->data.text.start;
    for (uint64_t i = 0; i < MIN(sections.count, SECTION_LIMIT); i++) {
        uint64_t section = sections.address + i * SECTION_WORDS * GO_WORD;
        uint64_t first = evidence_word(postmortem, section, OFFSET);
        uint64_t into = address - evidence_word(postmortem, section, ADDRESS);
        if (into < evidence_word(postmortem, section, END) - first)
            return first + into;
    }
    return UINT64_MAX;
}

/* The table starts with pairs of an entry's offset and a record's, and one more for the end. */
bool go_function_at(const struct go_image *image, uint64_t address, struct go_function *out)
{
    if (address < image->data.text.start || address >= image->data.text.end)
        return false;
    uint64_t offset = offset_in_text(image, address), low = 0, high = image->function_count;
    if (offset < number_at(image->functions, 0, 4) ||
        offset >= number_at(image->functions, 8 * high, 4))
        return false;
    while (high - low > 1) {
        uint64_t middle = low + (high - low) / 2;
        *(number_at(image->functions, 8 * middle, 4) <= offset ? &low : &high) = middle;
    }
    *out = (struct go_function){
        .image = image,
        .entry = address - (offset - number_at(image->functions, 8 * low, 4)),
        .record = number_at(image->functions, 8 * low + 4, 4),
    };
    out->name = string_at(image->names, field_of(out, FUNCTION_NAME, 4));
    out->is_outermost = field_of(out, FUNCTION_FLAGS, 1) & FLAG_OUTERMOST;
    out->moves_sp = field_of(out, FUNCTION_FLAGS, 1) & FLAG_MOVES_SP;
    /* C that Go's own linker has linked is listed too, but not described. */
    return out->name && field_of(out, FUNCTION_SP_PROGRAM, 4);
}

/* A program is pairs of a change to the value and the length of code for which the result holds.
 * The value is -1 at the start, and wherever nothing is known. */
static int32_t run_program(const struct go_function *function, uint32_t program, uint64_t address)
{
    struct cursor bytes = function->image->programs;
    uint32_t value = UINT32_MAX;
    cursor_seek(&bytes, program);
    for (uint64_t pc = function->entry; program && !bytes.failed;) {
        uint32_t change = cursor_uleb128(&bytes);
        if (!change && pc != function->entry)
            break;
        value += change & 1 ? ~(change >> 1) : change >> 1;
        uint64_t length = cursor_uleb128(&bytes) * function->image->instruction_step;
        if (!length)
            break;
        if (address - pc < length)
            return (int32_t)value;
        pc += length;
    }
    return -1;
}

bool go_function_frame_size(const struct go_function *function, uint64_t address, uint32_t *out)
{
    int32_t size = run_program(function, field_of(function, FUNCTION_SP_PROGRAM, 4), address);
    *out = size;
    return size >= 0;
}

static struct place_level level_at(const struct go_function *function, uint64_t address)
{
    const struct go_image *image = function->image;
    int32_t file = run_program(function, field_of(function, FUNCTION_FILE_PROGRAM, 4), address);
    int32_t line = run_program(function, field_of(function, FUNCTION_LINE_PROGRAM, 4), address);
    struct place_level level = {.function = function->name, .language = LANGUAGE_GO};
    uint64_t index = (uint64_t)field_of(function, FUNCTION_UNIT, 4) + (uint32_t)file;
    if (file >= 0 && line > 0 && index < image->units.size / 4)
        level.file = string_at(image->files, number_at(image->units, 4 * index, 4));
    level.line = level.file ? line : 0;
    return level;
}

static struct cursor inlined_calls_of(const struct go_function *function)
{
    uint64_t programs = field_of(function, FUNCTION_PROGRAM_COUNT, 4);
    uint32_t offset = field_of(function, FUNCTION_SIZE + 4 * (programs + INLINE_DATA), 4);
    if (programs <= INLINE_PROGRAM || field_of(function, FUNCTION_DATA_COUNT, 1) <= INLINE_DATA ||
        offset == UINT32_MAX)
        return cursor_over("", 0, false);
    return go_image_bytes(function->image, go_layout_function_data(function->image) + offset);
}

/* Each inlined call names an instruction that has the position of the call itself. */
size_t go_function_levels(const struct go_function *function, uint64_t address,
                          struct place_level out[GO_LEVEL_LIMIT])
{
    struct cursor calls = inlined_calls_of(function);
    uint32_t program = calls.size ? field_of(function, FUNCTION_SIZE + 4 * INLINE_PROGRAM, 4) : 0;
    size_t count = 0;
    for (int32_t index; count + 1 < GO_LEVEL_LIMIT &&
                        (index = run_program(function, program, address)) >= 0 &&
                        (size_t)index < calls.size / INLINED_SIZE;) {
        uint64_t call = (uint64_t)index * INLINED_SIZE;
        out[count] = level_at(function, address);
        out[count++].function =
            string_at(function->image->names, number_at(calls, call + INLINED_NAME, 4));
        address = function->entry + number_at(calls, call + INLINED_CALL_PC, 4);
    }
    out[count] = level_at(function, address);
    return count + 1;
}
