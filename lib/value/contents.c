/* A container's reader is run as far as the job that would show its elements. */
#include "value/contents.h"

#include "value/container.h"

enum { WALK_LIMIT = 1 << 24 };

struct walk {
    struct reading reading;
    struct value_limits limits;
    struct job job;
    struct element *found;
    size_t found_count, sought_count;
};

enum value_shape contents_shape(struct types *types, struct type *type)
{
    const struct container *container = type_container(types, type);
    return container ? container->shape : SHAPE_SCALAR;
}

bool contents_has_elements(struct types *types, struct type *type)
{
    enum value_shape shape = contents_shape(types, type);
    return shape == SHAPE_STRING || shape == SHAPE_SEQUENCE || shape == SHAPE_MAP;
}

struct field *contents_element(struct types *types, struct type *type)
{
    enum value_shape shape = contents_shape(types, type);
    return shape == SHAPE_SEQUENCE || shape == SHAPE_MAP ? type->container->element : NULL;
}

enum value_status contents_open(struct value_reader *reader, const struct scope *scope,
                                const struct object *container, struct contents *out)
{
    const struct container *kind = type_container(scope->types, container->type);
    struct walk *walk = ARENA_NEW(scope->scratch, struct walk);
    if (!contents_has_elements(scope->types, container->type) || !walk)
        return VALUE_UNSUPPORTED;
    enum value_status status = view_status(scope, container->view, container->type->size);
    if (status != VALUE_OK)
        return status;
    walk->limits = (struct value_limits){.elements = WALK_LIMIT};
    walk->reading = (struct reading){
        .reader = reader, .scope = *scope, .limits = &walk->limits, .withheld_job = &walk->job};
    struct value value = {0};
    struct item item = {.type = container->type, .view = container->view};
    if (!kind->read(&walk->reading, &item, &value) || !walk->job.first.storage)
        return VALUE_UNSUPPORTED;
    *out = (struct contents){value.length, !value.has_length,
                             !walk->job.find && walk->job.expand != container_expand_bits, walk};
    return VALUE_OK;
}

/* Each walk starts afresh, so it goes at least twice as far as the last. */
static bool walk_to(struct walk *walk, uint64_t index, uint64_t length)
{
    if (index >= walk->sought_count && index < WALK_LIMIT &&
        walk->found_count == walk->sought_count) {
        walk->sought_count = MIN(MAX(index + 1, 2 * walk->sought_count), length);
        walk->found =
            arena_alloc(walk->reading.scope.scratch, walk->sought_count, sizeof *walk->found);
        walk->found_count = walk->found ? walk->job.find(&walk->reading, &walk->job, walk->found,
                                                         walk->sought_count)
                                        : 0;
    }
    return index < walk->found_count;
}

enum value_status contents_at(const struct contents *contents, uint64_t index, struct object *out)
{
    struct walk *walk = contents->walk;
    const struct scope *scope = &walk->reading.scope;
    struct field *element = walk->job.child;
    struct type *type = field_type(scope->types, element);
    bool bit;
    if (walk->job.expand == container_expand_bits) {
        if (!container_bit(scope->debug->memory, view_address(walk->job.first), index, &bit))
            return VALUE_UNAVAILABLE;
        *out = object_of_number(scope, element, bit);
    } else if (!walk->job.find) {
        *out = (struct object){type, view_at(walk->job.first, index * type->size), element};
    } else if (walk_to(walk, index, contents->length)) {
        const struct element *found = &walk->found[index];
        *out = (struct object){found->type ? found->type : type,
                               view_of_address(scope, found->address), element};
    } else {
        return VALUE_UNAVAILABLE;
    }
    return VALUE_OK;
}

bool contents_of_variant(struct value_reader *reader, const struct scope *scope,
                         const struct object *object, struct object *out)
{
    struct reading reading = {.reader = reader, .scope = *scope};
    struct variant *chosen = NULL;
    type_container(scope->types, object->type);
    if (object->type->variants.count)
        choose_variant(&reading, &(struct item){.type = object->type, .view = object->view},
                       &chosen);
    if (chosen)
        *out = (struct object){field_type(scope->types, &chosen->payload),
                               view_at(object->view, chosen->payload.offset), &chosen->payload};
    return chosen;
}
