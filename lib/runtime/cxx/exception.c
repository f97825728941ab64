/* C++ exceptions as the Itanium ABI lays them out, in libstdc++ and libc++abi alike. */
#include "runtime/cxx/exception.h"

#include "backends/code.h"
#include "base/cursor.h"
#include "base/text.h"
#include "module/demangle.h"
#include "object/type_info.h"
#include "process/evidence.h"
#include "process/machinery.h"

#include <gelf.h>
#include <inttypes.h>
#include <string.h>

/* _Unwind_Exception's class, less its last byte: 1 for an exception that stands for another. */
#define CLASS_GNU UINT64_C(0x474e5543432b2b)  /* "GNUCC++" */
#define CLASS_LLVM UINT64_C(0x434c4e47432b2b) /* "CLNGC++" */

enum { TLS_LIMIT = 64 << 10, OBJECT_REACH = 256 };
enum { TYPE_WORD = 0, TERMINATE_WORD = 3, HANDLER_COUNT_WORD = 5 }; /* of __cxa_exception */
enum { WHAT_SLOT = 2 };                                             /* after two destructors */

struct thrown {
    struct postmortem *postmortem;
    uint64_t record; /* __cxa_exception, from its type on */
    uint64_t object, type_info;
    bool by_llvm;
    bool gnu_has_none; /* its list is empty, so a record of its own is one that it has freed */
};

/* Up to the _Unwind_Exception: nine pointers and two ints, aligned to 8. */
static uint64_t record_size(const struct postmortem *postmortem)
{
    uint64_t own = postmortem->arch->exception_record_size;
    return own ? own : roundup(9 * postmortem->memory->word_size + 8, 8);
}

static uint64_t unwind_header_size(const struct postmortem *postmortem)
{
    uint64_t own = postmortem->arch->unwind_header_size;
    return own ? own : roundup(8 + 3 * postmortem->memory->word_size, 8);
}

/* Only an exception that is being handled has handlers; std::terminate counts as one. */
static bool read_record(struct thrown *thrown, uint64_t record)
{
    const struct postmortem *postmortem = thrown->postmortem;
    const struct memory *memory = postmortem->memory;
    uint64_t header = record + record_size(postmortem), class, handlers;
    if (!memory_read_unsigned(memory, header, 8, &class))
        return false;
    if (__builtin_bswap64(class) >> 8 == CLASS_GNU) /* ARM's ABI makes it an array of characters */
        class = __builtin_bswap64(class);
    if (((class >> 8 != CLASS_GNU || thrown->gnu_has_none) && class >> 8 != CLASS_LLVM) ||
        !memory_read_unsigned(memory, record + HANDLER_COUNT_WORD * (uint64_t)memory->word_size, 4,
                              &handlers) ||
        !handlers)
        return false;
    thrown->record = record;
    thrown->by_llvm = class >> 8 == CLASS_LLVM;
    thrown->object = header + unwind_header_size(postmortem);
    uint64_t primary = record;
    if (class & 1) {
        bool leads =
            thrown->by_llvm && (memory->word_size == 8 || postmortem->arch->exception_record_size);
        int word = leads ? -1 : thrown->by_llvm ? 10 : 0;
        thrown->object = evidence_word(postmortem, record, word);
        primary = thrown->object - unwind_header_size(postmortem) - record_size(postmortem);
    }
    thrown->type_info = evidence_word(postmortem, primary, TYPE_WORD);
    return true;
}

/* A word may point at the record, at libc++abi's two words before it, or at the unwind header. */
static bool search_words(struct thrown *thrown, struct word_list words)
{
    const struct postmortem *postmortem = thrown->postmortem;
    for (size_t i = 0; i < words.count; i++) {
        uint64_t word = words.items[i];
        if (word % 8 == 0 && evidence_is_writable(postmortem, word) &&
            (read_record(thrown, word) || read_record(thrown, word + 16) ||
             read_record(thrown, word - record_size(postmortem))))
            return true;
    }
    return false;
}

/* The list of caught exceptions is a thread-local without a symbol. In a static program it is
 * among the last. */
static bool search_thread_locals(struct thrown *thrown, const struct stack *stack,
                                 struct module *module)
{
    struct postmortem *postmortem = thrown->postmortem;
    Elf *elf = module ? module_elf(module) : NULL;
    uint64_t pointer, address;
    GElf_Phdr header;
    for (int i = 0; elf && gelf_getphdr(elf, i, &header); i++) {
        if (header.p_type != PT_TLS)
            continue;
        uint64_t skipped = header.p_memsz > TLS_LIMIT ? (header.p_memsz - TLS_LIMIT) / 8 * 8 : 0;
        if (!arch_thread_pointer(postmortem->arch, &stack->thread->notes, &pointer) ||
            !module_tls_address(module, pointer, skipped, &address))
            return false;
        struct word_list words = evidence_words_at(postmortem, address, header.p_memsz - skipped);
        if (search_words(thrown, words))
            return true;
        thrown->gnu_has_none =
            words.count && text_starts_with(text_file_name(module->path), "libstdc++.");
        return false;
    }
    return false;
}

static bool find_thrown(struct thrown *thrown, const struct stack *stack, size_t first)
{
    const struct postmortem *postmortem = thrown->postmortem;
    size_t terminate = first, last = first;
    machinery_find(postmortem, stack, first, MACHINERY_TERMINATE | MACHINERY_THROW, &terminate);
    if (search_thread_locals(thrown, stack, stack->frames[terminate].at.place->module))
        return true;
    /* libc++abi may keep that list under a pthread key. Its frames point at the exception too. */
    if (!machinery_find(postmortem, stack, terminate, MACHINERY_THROW, &last))
        last = terminate + 1;
    for (size_t i = first; i <= last && i < stack->count; i++)
        if (search_words(thrown, evidence_saved_words(thrown->postmortem, &stack->frames[i])))
            return true;
    return search_words(thrown, evidence_stack_words(thrown->postmortem, stack, first, last + 1));
}

static const char *mangled_name(struct postmortem *postmortem, uint64_t type_info)
{
    return type_info_name(postmortem->memory, &postmortem->arena, type_info);
}

static bool find_base(const struct thrown *thrown, const char *mangled, struct subobject *out)
{
    struct subobject all[SUBOBJECT_LIMIT] = {{thrown->type_info, thrown->object}};
    for (size_t i = 0, count = type_info_subobjects(thrown->postmortem->memory, all); i < count;
         i++) {
        *out = all[i];
        if (strcmp(mangled_name(thrown->postmortem, out->type_info), mangled) == 0)
            return true;
    }
    return false;
}

static uint64_t what_function(const struct postmortem *postmortem, uint64_t object)
{
    return evidence_word(postmortem, evidence_word(postmortem, object, 0), WHAT_SLOT);
}

/* Whether the object's what() is still the base's. The base's vtable lies near its type_info. */
static bool inherits_what(struct postmortem *postmortem, struct subobject base, const char *mangled)
{
    enum { VTABLE_REACH = 4096 };
    uint64_t what = what_function(postmortem, base.address);
    const struct place *place = place_at(postmortem->debug, what);
    if (place && place->symbol) /* identical code may be folded into either */
        return text_starts_with(place->symbol->name, "_ZNKSt13runtime_error4what") ||
               text_starts_with(place->symbol->name, "_ZNKSt11logic_error4what");
    struct word_list words =
        evidence_words_at(postmortem, base.type_info - VTABLE_REACH / 4, VTABLE_REACH);
    for (size_t i = 1; i + 1 + WHAT_SLOT < words.count; i++)
        if (words.items[i - 1] == 0 && words.items[i] == base.type_info &&
            words.items[i + 1 + WHAT_SLOT] == what)
            return true;
    return strcmp(mangled_name(
                      postmortem,
                      evidence_word(postmortem, evidence_word(postmortem, base.address, 0), -1)),
                  mangled) == 0;
}

/* Both libraries keep a pointer to the text right after the vtable pointer. */
static const char *stored_what(const struct thrown *thrown)
{
    static const char *const keepers[] = {"St13runtime_error", "St11logic_error"};
    struct postmortem *postmortem = thrown->postmortem;
    struct subobject base;
    for (size_t i = 0; i < COUNT_OF(keepers); i++)
        if (find_base(thrown, keepers[i], &base) && inherits_what(postmortem, base, keepers[i]))
            return memory_read_string(postmortem->memory, &postmortem->arena,
                                      evidence_word(postmortem, base.address, 1), MESSAGE_LIMIT,
                                      NULL);
    return NULL;
}

/* libc++abi's handler passes "uncaught", the type and what() to a variadic function, whose frame
 * is still live. */
static const char *what_printed_by_llvm(struct postmortem *postmortem, const struct stack *stack,
                                        size_t abort)
{
    struct word_list words = evidence_stack_words(postmortem, stack, abort + 1, abort + 2);
    for (size_t i = 0; i + 3 <= words.count; i++) {
        const char *cause = evidence_text(postmortem, words.items[i]);
        if (cause && strcmp(cause, "uncaught") == 0 &&
            evidence_text(postmortem, words.items[i + 1]))
            return evidence_text(postmortem, words.items[i + 2]);
    }
    return NULL;
}

static bool belongs_to_exception(const struct thrown *thrown, uint64_t what, uint64_t pointer)
{
    struct postmortem *postmortem = thrown->postmortem;
    struct word_list members = evidence_words_at(postmortem, thrown->object, OBJECT_REACH);
    for (size_t i = 0; i < members.count; i++)
        if (members.items[i] == pointer)
            return true;
    /* A buffer in the object, not a freed block after it, which starts with a short pointer. */
    if (pointer - thrown->object < OBJECT_REACH) {
        const char *text = evidence_text(postmortem, pointer);
        return text && strlen(text) >= 8;
    }
    const struct module *module = module_set_find(postmortem->modules, pointer);
    return module && module == module_set_find(postmortem->modules, what) &&
           !evidence_is_writable(postmortem, pointer);
}

/* libstdc++'s handler keeps what() in a callee-saved register while it prints a label, and has no
 * use for that register afterwards. There must be exactly one candidate. */
static const char *what_printed_by_gnu(const struct thrown *thrown, uint64_t what,
                                       const struct frame *handler)
{
    struct postmortem *postmortem = thrown->postmortem;
    const char *type = mangled_name(postmortem, thrown->type_info), *found = NULL;
    struct word_list words = evidence_saved_words(postmortem, handler);
    for (size_t i = 0; i < words.count; i++) {
        uint64_t pointer = words.items[i];
        if (pointer == thrown->object || !belongs_to_exception(thrown, what, pointer))
            continue;
        const char *text = evidence_text(postmortem, pointer);
        size_t size = text ? strlen(text) : 0, valid = size;
        if (!text || strcmp(text + (text[0] == '*'), type) == 0 ||
            text_to_utf8(&postmortem->arena, text, &valid) != text)
            continue;
        if (found && strcmp(found, text) != 0)
            return NULL;
        found = text;
    }
    return found;
}

/* The frame of the terminate handler that was set at the throw, or of the cold part that it jumps
 * to. This needs no names. */
static const struct frame *find_handler(const struct thrown *thrown, const struct stack *stack,
                                        size_t first)
{
    enum { HANDLER_SIZE = 320, HANDLER_DEPTH = 6 };
    const struct postmortem *postmortem = thrown->postmortem;
    uint64_t handler = evidence_word(postmortem, thrown->record, TERMINATE_WORD);
    uint8_t mode = handler & postmortem->arch->mode_bit;
    struct branch_target parts[8] = {{.kind = BRANCH_DIRECT, .address = handler}};
    struct function_code code = {.body = {handler - mode, handler + HANDLER_SIZE}, .mode = mode};
    size_t count =
        1 + code_exits(postmortem->arch, postmortem->memory, &code, parts + 1, COUNT_OF(parts) - 1);
    for (size_t i = first; i < MIN(stack->count, first + HANDLER_DEPTH); i++)
        for (size_t part = 0; part < MIN(count, COUNT_OF(parts)); part++)
            if (parts[part].kind == BRANCH_DIRECT &&
                stack->frames[i].at.pc - parts[part].address < HANDLER_SIZE)
                return &stack->frames[i];
    return NULL;
}

/* What the default terminate handler got from an overriding what(), which cannot be run here. */
static const char *printed_what(const struct thrown *thrown, const struct stack *stack,
                                size_t first)
{
    const struct postmortem *postmortem = thrown->postmortem;
    struct subobject base;
    size_t abort;
    if (!find_base(thrown, "St9exception", &base) ||
        !(machinery_from(postmortem, stack, first) & (MACHINERY_TERMINATE | MACHINERY_THROW)) ||
        !machinery_find(postmortem, stack, first, MACHINERY_ABORT, &abort) ||
        abort + 1 == stack->count)
        return NULL;
    if (thrown->by_llvm)
        return what_printed_by_llvm(thrown->postmortem, stack, abort);
    return what_printed_by_gnu(thrown, what_function(thrown->postmortem, base.address),
                               &stack->frames[abort + 1]);
}

static const char *string_text(struct postmortem *postmortem, const char *prefix, uint64_t address)
{
    struct scope scope = postmortem_scope(postmortem, NULL, &postmortem->arena);
    struct field *field = field_create(scope.types, NULL, &(Dwarf_Die){0});
    if (!field || !(field->type = value_string_type(scope.types, prefix, 1)))
        return NULL;
    struct object string = object_at(&scope, field, address);
    struct value_limits limits = {.depth = 1, .string_length = MESSAGE_LIMIT};
    struct value value;
    return value_read_object(postmortem->values, &scope, &string, &limits, &value) &&
                   value.text_size
               ? arena_copy(scope.scratch, value.text, value.text_size)
               : NULL;
}

/* `throw "text"`, `throw std::string(...)` and `throw 42`. */
static const char *plain_value(const struct thrown *thrown, const char *mangled)
{
    struct postmortem *postmortem = thrown->postmortem;
    uint64_t value;
    if (strcmp(mangled, "PKc") == 0)
        return evidence_text(postmortem, evidence_word(postmortem, thrown->object, 0));
    if (text_starts_with(mangled, "NSt7__cxx1112basic_stringIc"))
        return string_text(postmortem, "std::__cxx11::", thrown->object);
    if (text_starts_with(mangled, "NSt3__112basic_stringIc"))
        return string_text(postmortem, "std::__1::", thrown->object);
    if (strcmp(mangled, "i") == 0 &&
        memory_read_unsigned(postmortem->memory, thrown->object, 4, &value))
        return arena_printf(&postmortem->arena, "%" PRId64, sign_extend(value, 32));
    return NULL;
}

static void describe(const struct thrown *thrown, struct exception *out)
{
    struct postmortem *postmortem = thrown->postmortem;
    const char *mangled = mangled_name(postmortem, thrown->type_info);
    const char *type = *mangled ? demangle_type(&postmortem->arena, mangled) : "of an unknown type";
    const char *what = stored_what(thrown);
    *out = (struct exception){.type = type_name_shorten(&postmortem->arena, type),
                              .what = what ? what : plain_value(thrown, mangled),
                              .object = thrown->object,
                              .type_info = thrown->type_info};
}

/* A std::nested_exception has a pointer to the earlier exception's object after its vtable. */
static void add_nested(struct thrown thrown, struct exception *outer)
{
    enum { NESTING_LIMIT = 8 };
    struct postmortem *postmortem = thrown.postmortem;
    struct subobject base;
    for (int depth = 0; depth < NESTING_LIMIT && find_base(&thrown, "St16nested_exception", &base);
         depth++) {
        thrown.object = evidence_word(postmortem, base.address, 1);
        thrown.type_info = evidence_word(
            postmortem, thrown.object - unwind_header_size(postmortem) - record_size(postmortem),
            TYPE_WORD);
        struct exception *inner = *mangled_name(postmortem, thrown.type_info)
                                      ? ARENA_NEW(&postmortem->arena, struct exception)
                                      : NULL;
        if (!inner)
            return;
        describe(&thrown, inner);
        if (inner->type)
            outer->nested = inner;
        outer = inner;
    }
}

bool exception_find(struct postmortem *postmortem, const struct stack *stack, size_t first,
                    struct exception *out)
{
    struct thrown thrown = {.postmortem = postmortem};
    if (!find_thrown(&thrown, stack, first))
        return false;
    describe(&thrown, out);
    out->is_terminating = find_handler(&thrown, stack, first) != NULL;
    if (!out->what)
        out->what = printed_what(&thrown, stack, first);
    add_nested(thrown, out);
    return out->type != NULL;
}
