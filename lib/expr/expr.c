#include "expr/parser.h"
#include "object/dynamic.h"

static bool evaluate(struct evaluator *self, struct term *out)
{
    if (strnlen(self->text, EXPR_LENGTH_LIMIT + 1) > EXPR_LENGTH_LIMIT) {
        evaluator_fail(self, (struct span){EXPR_LENGTH_LIMIT, EXPR_LENGTH_LIMIT + 1},
                       "the expression is longer than %d bytes", EXPR_LENGTH_LIMIT);
        return false;
    }
    struct parser parser = {self, tokens_of(self->text, self->scope.scratch, self->error), 0};
    if (!parser.next || !parse_expression(&parser, out))
        return false;
    return parser.next->kind == TOKEN_END || parser_miss(&parser, "an operator");
}

/* A function shows as its address, and what a pointer leads to as the complete object. */
static bool make_presentable(struct evaluator *self, struct term *term, const char **class_name)
{
    struct object *object = &term->object, whole;
    uint64_t address = view_address(object->view);
    if (term->is_untyped)
        return term_refuse(self, term, "");
    if (object->type->kind == TYPE_FUNCTION && !term_take_address(self, term))
        return false;
    if (object->type->kind == TYPE_POINTER || object->type->kind == TYPE_REFERENCE)
        term_target(self, term);
    type_complete(self->scope.types, object->type, SEARCH_ON_REQUEST);
    if (term->pointer.span.end && term->pointer.address == address &&
        object_complete(&self->scope, object, SEARCH_ON_REQUEST, &whole, class_name))
        *object = (struct object){whole.type, whole.view, object->field};
    if (object->view.storage->in_memory && object->type->size &&
        module_set_is_unmapped(self->scope.debug->modules, address))
        term_note_unreadable(self, term, VALUE_UNAVAILABLE);
    if (term->trouble.message)
        return *self->error = term->trouble, false;
    return object->type->kind != TYPE_DECLARED || term_refuse(self, term, "");
}

static bool present(struct evaluator *self, struct term *term, const struct value_limits *limits,
                    struct value *out)
{
    const struct scope *scope = &self->scope;
    const char *class_name = NULL;
    struct field *named = ARENA_NEW(scope->scratch, struct field);
    if (!named || !make_presentable(self, term, &class_name))
        return false;
    field_prepare(scope->types, term->object.field);
    *named = *term->object.field;
    named->label.name = arena_strdup(scope->scratch, self->text);
    named->label.id = scope->types->label_count++;
    term->object.field = named;
    *out = (struct value){.status = term->status};
    bool is_read =
        term->status == VALUE_OK
            ? value_read_object(self->reader, scope, &term->object, limits, out)
            : !term->variable || value_read(self->reader, term->variable, scope->activation, limits,
                                            scope->scratch, out);
    out->label = &named->label;
    if (class_name)
        out->dynamic_type = class_name;
    return is_read && named->label.name;
}

bool expr_evaluate(const struct expr_context *context, const char *text,
                   const struct value_limits *limits, struct value *out, struct expr_error *error)
{
    const struct activation *frame = context->scope.activation;
    enum language language = frame ? frame->place->levels[context->level].language : LANGUAGE_C;
    struct evaluator evaluator = {.reader = context->reader,
                                  .scope = context->scope,
                                  .level = context->level,
                                  .is_c = language != LANGUAGE_CXX && language != LANGUAGE_RUST,
                                  .text = text,
                                  .error = error};
    struct term term;
    *error = (struct expr_error){0};
    bool is_done = evaluate(&evaluator, &term) && present(&evaluator, &term, limits, out);
    if (context->scope.scratch->failed || context->scope.types->arena->failed)
        *error = (struct expr_error){.message = "out of memory"};
    else if (!is_done && !error->message)
        *error = (struct expr_error){.message = "the debug information of a type in it is damaged"};
    return !error->message;
}
