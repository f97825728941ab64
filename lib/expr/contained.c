/* What the standard libraries' operators and simplest methods would give, and comparing texts. */
#include "expr/term.h"
#include "value/contents.h"

#include <inttypes.h>

enum { TEXT_LIMIT = 1 << 16 };

static bool open_container(struct evaluator *self, struct term *term, struct contents *out)
{
    enum value_status status = term->status;
    if (status == VALUE_OK)
        status = contents_open(self->reader, &self->scope, &term->object, out);
    if (status == VALUE_UNSUPPORTED)
        term_note_trouble(self, term, term->span,
                          "%s is damaged or not yet constructed; print it to see its members",
                          evaluator_quote(self, term->span));
    else if (status != VALUE_OK)
        term_note_unreadable(self, term, status);
    return status == VALUE_OK;
}

static bool is_string_object(struct evaluator *self, struct type *type)
{
    return contents_shape(self->scope.types, type) == SHAPE_STRING;
}

static bool is_text(struct evaluator *self, const struct term *term)
{
    struct type *type = term->object.type;
    const struct field *unit = type->kind == TYPE_ARRAY     ? type->target
                               : type->kind == TYPE_POINTER ? term_target(self, term)
                                                            : NULL;
    return unit ? unit->type->kind == TYPE_CHARACTER : is_string_object(self, type);
}

/* Two pointers or arrays of the process compare by address, as in C. */
static bool has_no_address_to_compare(struct evaluator *self, const struct term *term)
{
    return is_string_object(self, term->object.type) ||
           (term->object.type->kind == TYPE_ARRAY && !term->object.view.storage->in_memory);
}

bool terms_are_texts(struct evaluator *self, struct term *left, struct term *right)
{
    return term_drop_reference(self, left) && term_drop_reference(self, right) &&
           is_text(self, left) && is_text(self, right) &&
           (has_no_address_to_compare(self, left) || has_no_address_to_compare(self, right));
}

/* As it would be shown. A null pointer has no text, and equals none. */
static struct value read_text(struct evaluator *self, struct term *term, size_t limit)
{
    struct value value = {.status = term->status};
    struct value_limits limits = {.string_length = limit};
    if (term->status == VALUE_OK)
        value_read_object(self->reader, &self->scope, &term->object, &limits, &value);
    bool is_null = value.value && !strcmp(value.value, "0x0");
    if (value.status != VALUE_OK)
        term_note_unreadable(self, term, value.status);
    else if ((!value.text && !is_null) || (value.truncated && value.text_size < limit / 2))
        term_note_trouble(self, term, term->span, "the text of %s cannot be read",
                          evaluator_quote(self, term->span));
    return value;
}

/* No more of `left` is read than it takes to tell. */
static bool has_text(struct evaluator *self, struct term *left, const struct value *wanted)
{
    enum { SPARE = 8 }; /* so that a cut text is still longer after its last character is dropped */
    struct value text = read_text(self, left, wanted->text_size + SPARE);
    return text.text && wanted->text && text.text_size == wanted->text_size &&
           !memcmp(text.text, wanted->text, text.text_size);
}

static struct value read_whole_text(struct evaluator *self, struct term *term)
{
    struct value text = read_text(self, term, TEXT_LIMIT);
    if (text.truncated)
        term_note_trouble(self, term, term->span, "%s is too long to compare",
                          evaluator_quote(self, term->span));
    return text;
}

bool terms_have_same_text(struct evaluator *self, struct term *left, struct term *right)
{
    struct value wanted = read_whole_text(self, right);
    return has_text(self, left, &wanted);
}

/* For a result that could not be found, but whose type the rest of the expression needs. */
static bool become_missing(struct evaluator *self, struct term *term, bool wants_mapped_value)
{
    struct field *element = contents_element(self->scope.types, term->object.type);
    if (element && wants_mapped_value)
        element = type_member(self->scope.types, field_type(self->scope.types, element), "value");
    return term_become_unknown(self, term, element ? element : builtin_named(self, "char"));
}

static bool element_at(struct evaluator *self, struct term *term, const struct contents *contents,
                       uint64_t index, struct object *out)
{
    if (contents_at(contents, index, out) == VALUE_OK)
        return true;
    term_note_trouble(self, term, term->span,
                      "element %" PRIu64
                      " of %s cannot be reached: a link is bad or not in the core",
                      index, evaluator_quote(self, term->span));
    return false;
}

static bool become_element(struct evaluator *self, struct term *term,
                           const struct contents *contents, int64_t index, struct span index_span)
{
    struct object element;
    if (index < 0 || (uint64_t)index >= contents->length)
        term_note_trouble(
            self, term, index_span, "%s has no element %" PRId64 "; its length is %s%" PRIu64,
            evaluator_quote(self, term->span), index,
            contents->is_endless ? "known only to be at least " : "", contents->length);
    if (term->trouble.message || !element_at(self, term, contents, index, &element))
        return become_missing(self, term, false);
    term_become(term, element);
    term->is_target = true;
    term->lies_apart = !contents->is_block;
    return true;
}

/* `*out` says whether it is that key, and is false if there is trouble with it. */
static bool is_key(struct evaluator *self, struct term *candidate, const struct term *key,
                   const struct value *key_text, bool *out)
{
    struct term wanted = *key;
    if (key_text->text && term_drop_reference(self, candidate) && is_text(self, candidate) &&
        (has_no_address_to_compare(self, candidate) || has_no_address_to_compare(self, key))) {
        *out = has_text(self, candidate, key_text);
        return true;
    }
    if (term_binary(self, "==", candidate, &wanted))
        return term_load_truth(self, candidate, out);
    return evaluator_fail(self, key->span, "%s cannot be compared with this map's keys",
                          evaluator_quote(self, key->span));
}

/* The order and the hash are the program's code, so every entry is looked at. */
static bool become_mapped_value(struct evaluator *self, struct term *term,
                                const struct contents *contents, struct term *key)
{
    struct arena *lasting = self->scope.scratch, brief = {0};
    struct value key_text = is_text(self, key) ? read_whole_text(self, key) : (struct value){0};
    struct object entry, value;
    bool found = false, is_valid = true;
    for (uint64_t i = 0; is_valid && !found && !term->trouble.message && !key->trouble.message &&
                         i < contents->length && element_at(self, term, contents, i, &entry);
         i++) {
        struct term candidate = {.span = term->span};
        arena_reset(self->scope.scratch = &brief);
        object_field(&self->scope, &entry, &entry.type->fields.items[0], &candidate.object);
        is_valid = is_key(self, &candidate, key, &key_text, &found);
        self->scope.scratch = lasting;
        if (!is_valid)
            self->error->message =
                arena_strdup(lasting, self->error->message ? self->error->message : "");
        else if (candidate.trouble.message)
            term_note_trouble(self, term, term->span, "a key of %s cannot be read",
                              evaluator_quote(self, term->span));
    }
    lasting->failed |= brief.failed;
    arena_destroy(&brief);
    if (!found && !key->trouble.message)
        term_note_trouble(self, term, key->span, "%s has no key %s",
                          evaluator_quote(self, term->span), evaluator_quote(self, key->span));
    if (!found)
        return is_valid && become_missing(self, term, true);
    object_field(&self->scope, &entry, &entry.type->fields.items[1], &value);
    term_become(term, value);
    term->lies_apart = true;
    return true;
}

bool term_index_container(struct evaluator *self, struct term *container, struct term *key)
{
    struct contents contents;
    int64_t index = 0;
    bool is_map = contents_shape(self->scope.types, container->object.type) == SHAPE_MAP;
    if (is_map ? !term_drop_reference(self, key) : !term_load_integer(self, key, &index))
        return false;
    if (key->trouble.message || !open_container(self, container, &contents))
        return become_missing(self, container, is_map);
    return is_map ? become_mapped_value(self, container, &contents, key)
                  : become_element(self, container, &contents, index, key->span);
}

static bool is_one_of(const char *name, const char *const *names)
{
    while (*names && strcmp(*names, name) != 0)
        names++;
    return *names;
}

#define IS_ONE_OF(name, ...) is_one_of(name, (const char *const[]){__VA_ARGS__, NULL})

static bool call_on_sequence(struct evaluator *self, struct term *term, const char *method,
                             struct span name_span)
{
    struct type *type = term->object.type;
    struct contents contents = {.length = type->count};
    bool is_open = type->kind == TYPE_ARRAY || open_container(self, term, &contents);
    if (IS_ONE_OF(method, "empty", "is_empty"))
        return term_become_number(self, term, builtin_named(self, "bool"), !contents.length);
    if (contents.is_endless && strcmp(method, "front") != 0)
        term_note_trouble(self, term, term->span, "the end of %s cannot be reached",
                          evaluator_quote(self, term->span));
    if (!IS_ONE_OF(method, "front", "back"))
        return term_become_number(self, term, builtin_named(self, "size_t"), contents.length);
    int64_t index = *method == 'b' && contents.length ? (int64_t)contents.length - 1 : 0;
    struct term position = {.span = name_span};
    if (type->kind == TYPE_ARRAY)
        return term_become_number(self, &position, builtin_named(self, "long"), index) &&
               term_index(self, term, &position);
    return is_open ? become_element(self, term, &contents, index, name_span)
                   : become_missing(self, term, false);
}

bool term_call(struct evaluator *self, struct term *term, const char *method, struct span name_span)
{
    enum { INDIRECTION_LIMIT = 8 };
    if (!term_drop_reference(self, term))
        return false;
    if (IS_ONE_OF(method, "get", "value", "load") && term_unwrap(self, term))
        return true;
    bool is_known =
        IS_ONE_OF(method, "size", "length", "len", "empty", "is_empty", "front", "back");
    for (unsigned steps = 0; is_known && steps < INDIRECTION_LIMIT; steps++) {
        if (term_unwrap(self, term))
            continue;
        struct type *type = term->object.type;
        if (contents_has_elements(self->scope.types, type) ||
            (type->kind == TYPE_ARRAY && type->has_count))
            return call_on_sequence(self, term, method, name_span);
        if (type->kind != TYPE_POINTER || !term_dereference(self, term))
            break;
    }
    return evaluator_fail(
        self, name_span,
        "no code can be run in a core; only the standard library's size(), empty(), "
        "front(), back(), get(), value() and load() are known");
}
