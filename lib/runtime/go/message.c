#include "runtime/go/message.h"

#include "base/output.h"
#include "base/text.h"
#include "runtime/go/functions.h"
#include "runtime/go/scheduler.h"

#include <inttypes.h>

/* NULL for a type that is no number or truth value. */
static const char *number_text(const struct go_image *image, const struct go_type *type,
                               uint64_t address)
{
    struct arena *arena = &image->postmortem->arena;
    union {
        uint64_t bits;
        double real;
    } wide;
    if (type->kind > GO_FLOAT64 || type->size - 1 >= sizeof wide ||
        !memory_read_unsigned(image->postmortem->memory, address, type->size, &wide.bits))
        return NULL;
    union {
        uint32_t bits;
        float real;
    } narrow = {wide.bits};
    if (type->kind == GO_BOOL)
        return wide.bits ? "true" : "false";
    if (type->kind <= GO_INT64)
        return arena_printf(arena, "%" PRId64, sign_extend(wide.bits, 8 * type->size));
    if (type->kind <= GO_UINTPTR)
        return arena_printf(arena, "%" PRIu64, wide.bits);
    return type->kind == GO_FLOAT32 ? arena_printf(arena, "%.7g", narrow.real)
                                    : arena_printf(arena, "%.15g", wide.real);
}

/* Before it prints them, the runtime replaces errors and Stringers by their text. */
static const char *value_text(const struct go_image *image, uint64_t interface)
{
    struct postmortem *postmortem = image->postmortem;
    uint64_t descriptor, address = go_word(image, interface, GO_WORD);
    if (!memory_read_word(postmortem->memory, interface, &descriptor))
        return NULL;
    if (!descriptor)
        return "nil";
    const struct go_image *owner =
        go_image_of(postmortem, module_set_find(postmortem->modules, descriptor));
    struct go_type type;
    if (!owner || !go_type_at(owner, descriptor, &type))
        return NULL;
    bool is_string = type.kind == GO_STRING;
    const char *text = is_string ? go_read_string(owner, address, MESSAGE_LIMIT)
                                 : number_text(owner, &type, address);
    if (!text && !is_string)
        return arena_printf(&postmortem->arena, "(%s) 0x%" PRIx64, type.name, address);
    if (!text || !strchr(type.name, '.'))
        return text;
    return arena_printf(&postmortem->arena, is_string ? "%s(\"%s\")" : "%s(%s)", type.name, text);
}

static bool read_flag(const struct go_image *image, uint64_t record, uint32_t offset)
{
    uint8_t flag;
    return offset && memory_read(image->postmortem->memory, record + offset, &flag, 1) && flag;
}

size_t go_read_panics(const struct go_image *image, uint64_t goroutine,
                      struct go_panic out[GO_PANIC_LIMIT])
{
    const struct go_layout *layout = &image->layout;
    size_t count = 0;
    /* Each lies in an older frame than the one before it. */
    for (uint64_t record = go_word(image, goroutine, layout->g._panic), newer = 0, tries = 0;
         record > newer && tries < GO_PANIC_LIMIT && go_stack_holds(image, goroutine, record);
         newer = record, record = go_word(image, record, layout->panic.link), tries++)
        if (!read_flag(image, record, layout->panic.goexit))
            out[count++] = (struct go_panic){record, value_text(image, record + layout->panic.arg),
                                             read_flag(image, record, layout->panic.recovered),
                                             read_flag(image, record, layout->panic.repanicked)};
    return count;
}

const char *go_join_panics(const struct go_panic *panics, size_t count, struct arena *arena)
{
    struct output out = output_to_string(arena);
    for (size_t i = count; i-- > 0;) {
        if (i + 1 < count && panics[i + 1].is_repeated)
            continue;
        if (!panics[i].text)
            return NULL;
        output_printf(&out, "%spanic: %s", out.size ? "\n\t" : "", panics[i].text);
        if (panics[i].is_recovered)
            output_text(&out, panics[i].is_repeated ? " [recovered, repanicked]" : " [recovered]");
    }
    return out.size ? output_string(&out) : NULL;
}

/* The argument came in registers, and is gone. But the text was printed by a closure, which still
 * lies in the frame: a pointer to its code, perhaps another to a panic, and then the string. */
const char *go_read_fatal_error(const struct go_image *image, const struct frame *frame)
{
    enum { LARGEST_FRAME = 256, MOST_CAPTURED = 2 };
    struct postmortem *postmortem = image->postmortem;
    const struct place *place = frame->at.place;
    const char *name = place->levels[place->level_count - 1].function;
    uint64_t sp = evidence_sp(postmortem, frame);
    struct word_list words =
        evidence_words_at(postmortem, sp, MIN(frame->at.cfa - sp, LARGEST_FRAME));
    for (size_t i = 0; i < words.count; i++) {
        struct go_function closure;
        if (!go_function_at(image, words.items[i], &closure) || closure.entry != words.items[i] ||
            !text_starts_with(closure.name, name) ||
            !text_starts_with(closure.name + strlen(name), ".func"))
            continue;
        for (size_t k = i + 1; k <= i + MOST_CAPTURED && k + 1 < words.count; k++)
            if (words.items[k + 1] - 1 < MESSAGE_LIMIT)
                return go_read_string(image, sp + k * GO_WORD, MESSAGE_LIMIT);
    }
    return NULL;
}
