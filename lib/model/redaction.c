#include "model/redaction.h"

#include <stdlib.h>
#include <string.h>

/* A buffer is any sequence of bytes or characters, and whatever a pointer to one leads to. */
static bool is_part_of_buffer(const struct value *child)
{
    const char *name = child->label->name;
    return (child->label->is_byte || child->shape == SHAPE_CHARACTER) &&
           (!name || strcmp(name, "*") == 0);
}

/* Go's []rune and C's uint16_t[] are numbers to their types. They may end in zeros. */
static bool spells_text(const struct value *value)
{
    enum { SHORTEST = 4 };
    uint32_t count = 0;
    for (; count < value->child_count; count++) {
        const struct value *child = &value->children[count];
        long code = child->value && !child->label->name ? strtol(child->value, NULL, 10) : -1;
        if (code < ' ' || code > '~')
            return code == 0 && count >= SHORTEST;
    }
    return count >= SHORTEST;
}

void redact_value(struct value *value)
{
    bool is_buffer =
        value->child_count && (is_part_of_buffer(value->children) || spells_text(value));
    if (is_buffer)
        value->child_count = 0;
    if (is_buffer || (value->text && value->shape != SHAPE_CHARACTER)) {
        value->redacted = true;
        value->truncated = false;
        value->text = NULL;
    }
    for (uint32_t i = 0; i < value->child_count; i++)
        redact_value(&value->children[i]);
    if (value->at_entry)
        redact_value((struct value *)value->at_entry);
}
