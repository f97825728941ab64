#include "model/culprit_words.h"

#include "base/output.h"
#include "base/short_name.h"
#include "base/text.h"

static void put_look(struct output *out, const struct culprit *culprit)
{
    static const char *const phrases[] = {
        [LOOK_SMALL_INTEGER] = "a small integer, or an offset from a null pointer",
        [LOOK_TEXT] = "its bytes are text",
        [LOOK_UNMAPPED] = "that memory has been unmapped, or never was there",
        [LOOK_READ_ONLY] = "that memory is read-only",
        [LOOK_PROTECTED] = "that memory is protected",
        [LOOK_NOT_CODE] = "that is not code",
    };
    const char *phrase = culprit->poison ? culprit->poison : phrases[culprit->look];
    const char *text =
        culprit->text ? text_escape(out->arena, culprit->text, strlen(culprit->text), true) : NULL;
    if (text)
        output_printf(out, "; its bytes are the text \"%s\"", text);
    else if (phrase)
        output_printf(out, "; %s", phrase);
}

const char *culprit_describe(const struct culprit *culprit, struct arena *arena)
{
    struct output out = output_to_string(arena);
    const char *expression = culprit->expression.text;
    if (!culprit->value || (!expression && !culprit->register_name))
        return NULL;
    if (culprit->kind != CULPRIT_POINTER)
        output_printf(&out, "the %s ", culprit_kind_name(culprit->kind));
    output_printf(&out, "%s%s = %s",
                  expression ? ""
                  : out.size ? "in register "
                             : "register ",
                  expression ? expression : culprit->register_name, culprit->value);
    if (expression && culprit->register_name)
        output_printf(&out, " (in %s)", culprit->register_name);
    if (culprit->member)
        output_printf(&out, ", on the way to %s", culprit->member);
    put_look(&out, culprit);
    return output_string(&out);
}

const char *culprit_describe_origin(const struct culprit *culprit, struct arena *arena)
{
    const struct source_expression *origin = &culprit->origin;
    struct output out = output_to_string(arena);
    if (!origin->text)
        return NULL;
    output_text(&out, origin->text);
    if (origin->function)
        output_printf(&out, " in %s", short_name_of(origin->function, arena));
    if (origin->has_frame)
        output_printf(&out, " (frame #%u)", origin->frame);
    return output_string(&out);
}
