/* std::string in both libraries, string views, and Rust's strings. */
#include "base/cursor.h"
#include "object/type_die.h"
#include "value/container.h"

enum { DATA, LENGTH, CAPACITY, LOCAL_DATA, LOCAL_LENGTH, IS_LONG };

static size_t unit_size(const struct item *item)
{
    const struct field *element = item->type->container->element;
    return element ? element->type->size : 1;
}

/* A std::string keeps a NUL after its characters, which tells it from leftovers on the stack. */
static bool show_terminated(struct reading *reading, const struct item *item, struct view data,
                            uint64_t length, struct value *out)
{
    size_t size = unit_size(item);
    uint8_t last[8];
    if (data.storage->in_memory &&
        (length == UINT64_MAX ||
         !container_block_exists(reading, view_address(data), length + 1, size)))
        return false;
    if (view_copy(&reading->scope, view_at(data, length * size), last, size) == size &&
        bytes_load(last, size, false))
        return false;
    read_counted_string(reading, size, data, length, out);
    return true;
}

static bool read_gnu_string(struct reading *reading, const struct item *item, struct value *out)
{
    const struct field *local = &item->type->container->parts[LOCAL_DATA];
    uint64_t data, length, capacity;
    if (!container_number(reading, item, DATA, &data) ||
        !container_number(reading, item, LENGTH, &length))
        return false;
    struct view view = view_of_address(&reading->scope, data);
    if (!item->view.storage->in_memory)
        capacity = length;
    else if (view_address(view) == view_address(item->view) + local->offset)
        capacity = local->type->size / unit_size(item) - 1;
    else if (!container_number(reading, item, CAPACITY, &capacity))
        return false;
    return length <= capacity && show_terminated(reading, item, view, length, out);
}

/* The copy-on-write ABI: the length, capacity and reference count precede the characters. */
static bool read_shared_string(struct reading *reading, const struct item *item, struct value *out)
{
    const struct memory *memory = reading->scope.debug->memory;
    uint64_t data, length, capacity, word_size = memory->word_size;
    if (item->type->size != word_size || !container_number(reading, item, DATA, &data))
        return false;
    struct view view = view_of_address(&reading->scope, data);
    return memory_read_word(memory, view_address(view) - 3 * word_size, &length) &&
           memory_read_word(memory, view_address(view) - 2 * word_size, &capacity) &&
           length <= capacity && show_terminated(reading, item, view, length, out);
}

static bool read_llvm_string(struct reading *reading, const struct item *item, struct value *out)
{
    const struct field *parts = item->type->container->parts;
    uint64_t length, is_long, data, capacity;
    if (!container_number(reading, item, LOCAL_LENGTH, &length))
        return false;
    /* Before version 15 the flag had no name: it is the bit that the short length shares with
     * the top or bottom of the capacity. */
    bool flag_on_top = (parts[DATA].offset == 0) != reading->scope.debug->arch->big_endian;
    if (!parts[IS_LONG].type) {
        is_long = length & (flag_on_top ? 0x80 : 1);
        length >>= !flag_on_top;
    } else if (!container_number(reading, item, IS_LONG, &is_long)) {
        return false;
    }
    if (!is_long)
        return length < parts[LOCAL_DATA].type->size / unit_size(item) &&
               show_terminated(reading, item, view_at(item->view, parts[LOCAL_DATA].offset), length,
                               out);
    return container_number(reading, item, DATA, &data) &&
           container_number(reading, item, LENGTH, &length) &&
           (!container_number(reading, item, CAPACITY, &capacity) || length / 2 <= capacity) &&
           show_terminated(reading, item, view_of_address(&reading->scope, data), length, out);
}

static bool read_string_view(struct reading *reading, const struct item *item, struct value *out)
{
    uint64_t data, length, capacity;
    if (!container_number(reading, item, DATA, &data) ||
        !container_number(reading, item, LENGTH, &length) ||
        (container_number(reading, item, CAPACITY, &capacity) && length > capacity) ||
        !container_block_exists(reading, data, length, unit_size(item)))
        return false;
    read_counted_string(reading, unit_size(item), view_of_address(&reading->scope, data), length,
                        out);
    return true;
}

static bool prepare_characters(struct types *types, struct type *type, struct container *container)
{
    if (!container_prepare_element(types, type, container))
        return false;
    uint64_t size = container->element->type->size;
    return size == 1 || size == 2 || size == 4;
}

static struct field made_part(struct types *types, uint64_t offset, uint64_t size)
{
    return (struct field){.type = type_create(types, TYPE_INTEGER, size), .offset = offset};
}

/* clang may define std::string and still leave the struct round its pointer to the library. */
static bool prepare_declared_pointer(struct types *types, struct type *type,
                                     struct container *container)
{
    struct field *data = &container->parts[DATA];
    if (data->type->kind != TYPE_DECLARED || !prepare_characters(types, type, container))
        return false;
    *data = made_part(types, data->offset, types->debug->arch->word_size);
    return true;
}

/* Rust's owned strings wrap a Vec<u8>, whose parts are in the same order as ours. */
static bool prepare_byte_vector(struct types *types, struct type *type, struct container *container)
{
    (void)type;
    uint64_t offset = container->parts[0].offset;
    const struct container *vector = type_container(types, container->parts[0].type);
    for (unsigned i = DATA; vector && i <= CAPACITY; i++) {
        container->parts[i] = vector->parts[i];
        container->parts[i].offset += offset;
    }
    return vector != NULL;
}

/* clang-format off */
#define LLVM_STRING(path) "__r.__value." path "|__rep." path
#define RUST_STR(name) {"", name, SHAPE_STRING, read_string_view, NULL, {"data_ptr", "length"}}
#define RUST_STRING(scope, name, vector)                                                           \
    {scope, name, SHAPE_STRING, read_string_view, prepare_byte_vector, {vector}}

const struct recipe string_recipes[] = {
    {"std::", "basic_string", SHAPE_STRING, read_gnu_string, prepare_characters,
     {"_M_dataplus._M_p", "_M_string_length", "_M_allocated_capacity", "_M_local_buf"}},
    {"std::", "basic_string", SHAPE_STRING, read_gnu_string, prepare_declared_pointer,
     {"_M_dataplus", "_M_string_length", "_M_allocated_capacity", "_M_local_buf"}},
    {"std::", "basic_string", SHAPE_STRING, read_shared_string, prepare_characters,
     {"_M_dataplus._M_p"}},
    {"std::", "basic_string", SHAPE_STRING, read_shared_string, prepare_declared_pointer,
     {"_M_dataplus"}},
    {"std::", "basic_string", SHAPE_STRING, read_llvm_string, prepare_characters,
     {LLVM_STRING("__l.__data"), LLVM_STRING("__l.__size"), LLVM_STRING("__l.__cap"),
      LLVM_STRING("__s.__data"), LLVM_STRING("__s.__size"), "?" LLVM_STRING("__s.__is_long")}},
    {"std::", "basic_string_view", SHAPE_STRING, read_string_view, prepare_characters,
     {"_M_str|__data", "_M_len|__size"}},
    RUST_STR("&str"),
    RUST_STR("&mut str"),
    RUST_STR("&std::path::Path"),
    RUST_STR("&std::ffi::os_str::OsStr"),
    RUST_STR("alloc::boxed::Box<str,"),
    RUST_STRING("alloc::string::", "String", "vec"),
    RUST_STRING("std::ffi::", "OsString", "inner.inner"),
    RUST_STRING("std::path::", "PathBuf", "inner.inner.inner"),
    {0},
};
/* clang-format on */

/* Sets the parts, and returns the string's size. */
static uint64_t lay_out_string(struct types *types, const char *scope, uint64_t unit,
                               struct container *container)
{
    uint64_t word = types->debug->arch->word_size;
    struct field *parts = container->parts;
    parts[DATA] = made_part(types, 0, word);
    parts[LENGTH] = made_part(types, word, word);
    parts[CAPACITY] = made_part(types, 2 * word, word);
    if (!strcmp(scope, "std::")) {
        container->read = read_shared_string;
        return word;
    }
    if (!strcmp(scope, "std::__cxx11::")) {
        container->read = read_gnu_string;
        parts[LOCAL_DATA] = made_part(types, 2 * word, 16);
        return 2 * word + 16;
    }
    if (!strcmp(scope, "std::__1::")) {
        container->read = read_llvm_string;
        parts[CAPACITY].offset = 0;
        parts[DATA].offset = 2 * word;
        parts[LOCAL_LENGTH] = made_part(types, 0, 1);
        parts[LOCAL_DATA] = made_part(types, unit, 3 * word - unit);
        return 3 * word;
    }
    return 0;
}

struct type *value_string_type(struct types *types, const char *prefix, uint64_t unit_size)
{
    struct container *container = ARENA_NEW(types->arena, struct container);
    if (!container || !(container->element = ARENA_NEW(types->arena, struct field)))
        return NULL;
    container->shape = SHAPE_STRING;
    *container->element = made_part(types, 0, unit_size);
    uint64_t size = lay_out_string(types, prefix, unit_size, container);
    struct type *type = size ? type_create(types, TYPE_STRUCT, size) : NULL;
    if (!type || types->arena->failed)
        return NULL;
    type->container = container;
    type->is_collection = true;
    return type;
}

/* clang leaves out the definitions of templates that the library instantiates. The namespace
 * names the ABI, and so the layout. */
bool container_adopt_declared_string(struct types *types, struct type *type)
{
    if (!is_instance_of(die_name(&type->die), "basic_string"))
        return false;
    const char *name = type_qualified_name(types, &type->die);
    const char *usual = name ? type_name_shorten(types->arena, name) : NULL;
    if (!usual || (strcmp(usual, "std::string") != 0 && strcmp(usual, "std::wstring") != 0))
        return false;
    const char *prefix = arena_copy(types->arena, name, strstr(name, "basic_string") - name);
    struct type *string =
        prefix ? value_string_type(types, prefix, strcmp(usual, "std::string") ? 4 : 1) : NULL;
    if (string) {
        string->die = type->die;
        *type = *string;
    }
    return string != NULL;
}
