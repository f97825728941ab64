/* Rust panics. The standard library builds a record for the panic hook on the stack: a `&dyn Any`
 * for the payload beside a `&Location`. Rust fixes no layout, so both are recognised by content. */
#include "runtime/rust/panic.h"

#include "base/text.h"
#include "process/evidence.h"

#include <string.h>

enum { PANIC_DEPTH = 20, LONGEST_PATH = 1024, LAST_LINE = 1 << 24 };
enum { VTABLE_SIZE_WORD = 1, VTABLE_ALIGNMENT_WORD = 2, VTABLE_METHOD_WORD = 3 };

static const char *read_str(struct postmortem *postmortem, uint64_t address, uint64_t length)
{
    size_t size = MIN(length, MESSAGE_LIMIT);
    char *text = arena_alloc(&postmortem->arena, size + 1, 1);
    return text && memory_read(postmortem->memory, address, text, size) && strlen(text) == size
               ? text
               : NULL;
}

static bool read_location(struct postmortem *postmortem, uint64_t address, struct panic *out)
{
    const struct memory *memory = postmortem->memory;
    uint64_t length = evidence_word(postmortem, address, 1), line, column;
    uint64_t numbers = address + 2 * (uint64_t)memory->word_size;
    if (!length || length > LONGEST_PATH || !memory_read_unsigned(memory, numbers, 4, &line) ||
        !memory_read_unsigned(memory, numbers + 4, 4, &column) || !line || line > LAST_LINE)
        return false;
    const char *file = read_str(postmortem, evidence_word(postmortem, address, 0), length);
    *out = (struct panic){.file = file, .line = line, .column = column};
    return file && text_ends_with(file, ".rs");
}

/* A String is a pointer and a capacity, in an order that depends on the version, then a length. */
static const char *read_string(struct postmortem *postmortem, uint64_t address)
{
    uint64_t first = evidence_word(postmortem, address, 0);
    uint64_t second = evidence_word(postmortem, address, 1);
    uint64_t length = evidence_word(postmortem, address, 2);
    return length <= MIN(first, second) ? read_str(postmortem, MAX(first, second), length) : NULL;
}

static bool is_any_vtable(const struct postmortem *postmortem, uint64_t vtable)
{
    if (!module_set_find(postmortem->modules, vtable))
        return false;
    uint64_t alignment = evidence_word(postmortem, vtable, VTABLE_ALIGNMENT_WORD);
    return __builtin_popcountll(alignment) == 1 && alignment <= 64 &&
           evidence_word(postmortem, vtable, VTABLE_SIZE_WORD) % alignment == 0 &&
           module_set_is_code(postmortem->modules,
                              evidence_word(postmortem, vtable, VTABLE_METHOD_WORD));
}

/* panic! makes a &str or a String, which their sizes tell apart. */
static const char *read_payload(struct postmortem *postmortem, uint64_t data, uint64_t vtable)
{
    uint64_t word = postmortem->memory->word_size;
    uint64_t size = evidence_word(postmortem, vtable, VTABLE_SIZE_WORD);
    const char *text = NULL;
    if (size == 2 * word)
        text = read_str(postmortem, evidence_word(postmortem, data, 0),
                        evidence_word(postmortem, data, 1));
    else if (size == 3 * word)
        text = read_string(postmortem, data);
    return text && *text ? text : NULL;
}

/* In older versions a pointer to the unformatted message lies between the payload and this. */
static bool find_location(struct postmortem *postmortem, const uint64_t after_payload[2],
                          struct panic *out)
{
    for (size_t i = 0; i < 2; i++)
        if (module_set_find(postmortem->modules, after_payload[i]) &&
            read_location(postmortem, after_payload[i], out))
            return true;
    return false;
}

static bool is_rust_class(const void *class)
{
    return memcmp(class, "MOZ\0RUST", 8) == 0 || memcmp(class, "TSUR\0ZOM", 8) == 0;
}

/* A panic unwinds as an _Unwind_Exception, followed by its boxed payload. Catching it frees that,
 * which overwrites the class at its start. */
static const char *read_unwinding(struct postmortem *postmortem, struct word_list pointers)
{
    enum { PAYLOAD_FIRST_WORD = 4, PAYLOAD_LAST_WORD = 12 };
    for (size_t i = 0; i < pointers.count; i++) {
        uint64_t exception = pointers.items[i];
        char class[8];
        if (exception % 8 || !evidence_is_writable(postmortem, exception) ||
            !memory_read(postmortem->memory, exception, class, sizeof class) ||
            !is_rust_class(class))
            continue;
        for (int word = PAYLOAD_FIRST_WORD; word <= PAYLOAD_LAST_WORD; word++) {
            uint64_t data = evidence_word(postmortem, exception, word);
            uint64_t vtable = evidence_word(postmortem, exception, word + 1);
            if (evidence_is_writable(postmortem, data) && is_any_vtable(postmortem, vtable))
                return read_payload(postmortem, data, vtable);
        }
    }
    return NULL;
}

/* The frame that is being cleaned up keeps the first panic, to go on unwinding with. It lies
 * outside those that may have seen a second. */
static const char *find_earlier(struct postmortem *postmortem, const struct stack *stack,
                                size_t first)
{
    for (size_t i = MIN(stack->count, first + PANIC_DEPTH); i-- > first;) {
        const char *text =
            read_unwinding(postmortem, evidence_saved_words(postmortem, &stack->frames[i]));
        if (!text)
            text = read_unwinding(postmortem, evidence_stack_words(postmortem, stack, i, i + 1));
        if (text)
            return text;
    }
    return NULL;
}

/* Optimised code keeps no pointer to a panic that it cannot pass on. The exception is still on the
 * heap, and counts if it is the only one. */
static const char *search_heap(struct postmortem *postmortem)
{
    enum { SEARCH_LIMIT = 256 << 20, PIECE = 64 << 10 };
    const struct core *core = postmortem->core;
    ARRAY(uint64_t) found = {0};
    uint64_t budget = SEARCH_LIMIT, *piece = arena_alloc(&postmortem->arena, PIECE, 1);
    for (const struct segment *each = core->segments.items;
         piece && each < core->segments.items + core->segments.count; each++) {
        if (!evidence_is_writable(postmortem, each->start) || core_mapping_at(core, each->start))
            continue;
        if (each->present > budget)
            return NULL;
        budget -= each->present;
        for (uint64_t at = each->start; at < each->start + each->present; at += PIECE) {
            size_t count =
                memory_read_some(&core->memory, at, piece, MIN(PIECE, each->end - at)) / 8;
            for (size_t i = 0; i < count; i++)
                if (is_rust_class(&piece[i]) &&
                    read_unwinding(postmortem, (struct word_list){&(uint64_t){at + 8 * i}, 1}))
                    (void)ARRAY_PUSH(&postmortem->arena, &found, at + 8 * i);
        }
    }
    return found.count == 1 ? read_unwinding(postmortem, (struct word_list){found.items, 1}) : NULL;
}

bool panic_find(struct postmortem *postmortem, const struct stack *stack, size_t first,
                struct panic *out)
{
    struct word_list words = evidence_stack_words(postmortem, stack, first, first + PANIC_DEPTH);
    bool found = false;
    for (size_t i = 0; i + 4 <= words.count; i++) {
        const uint64_t *record = &words.items[i];
        struct panic panic;
        if (!evidence_is_writable(postmortem, record[0]) || !is_any_vtable(postmortem, record[1]) ||
            !find_location(postmortem, record + 2, &panic))
            continue;
        panic.message = read_payload(postmortem, record[0], record[1]);
        if (!found || panic.message)
            *out = panic;
        found = true;
        if (panic.message)
            break;
    }
    if (found)
        out->earlier = find_earlier(postmortem, stack, first);
    if (found && !out->earlier && out->message &&
        (strstr(out->message, "cannot unwind") || strstr(out->message, "during cleanup")))
        out->earlier = search_heap(postmortem);
    return found;
}
