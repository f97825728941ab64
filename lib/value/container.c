#include "value/container.h"

void container_recognise(struct types *types, struct type *type)
{
    type->has_container = true;
    type_load_fields(types, type);
}

bool container_adopt_declared_string(struct types *types, struct type *type)
{
    (void)types, (void)type;
    return false;
}
