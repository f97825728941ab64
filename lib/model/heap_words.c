#include "model/heap_words.h"

#include "base/output.h"
#include "base/short_name.h"
#include "base/text.h"

#include <ctype.h>
#include <inttypes.h>

enum { REFERRERS_NAMED = 4 };

const char *heap_describe_block(const struct heap_finding *finding, struct arena *arena)
{
    const struct heap_block *block = &finding->block;
    if (!block->address)
        return NULL;
    return arena_printf(arena, "%s block of %" PRIu64 " bytes at 0x%" PRIx64 "%s%s",
                        block->is_free ? "a freed" : "an allocated", block->size, block->address,
                        !finding->type   ? ""
                        : block->is_free ? ", which held a "
                                         : ", which holds a ",
                        finding->type ? short_name_of(finding->type, arena) : "");
}

static bool is_text(const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (!isprint(bytes[i]) && (bytes[i] || i + 1 < size))
            return false;
    return true;
}

static void put_bytes(struct output *out, const uint8_t *bytes, size_t size, bool as_text)
{
    const char *text = as_text ? text_escape(out->arena, (const char *)bytes, size, true) : NULL;
    if (text)
        output_printf(out, "\"%s\"", text);
    for (size_t i = 0; !text && i < size; i++)
        output_printf(out, "%s%02x", i ? " " : "", bytes[i]);
}

const char *heap_describe_spill(const struct heap_finding *finding, struct arena *arena)
{
    struct output out = output_to_string(arena);
    const uint8_t *spill = finding->spill + finding->spill_start;
    size_t size = finding->spill_end - finding->spill_start;
    if (!size)
        return NULL;
    bool follows_text = is_text(finding->spill, finding->spill_start + 1);
    put_bytes(&out, spill, size, is_text(spill, size) && (follows_text || size > 2));
    output_text(&out, " lies past its end");
    if (follows_text) {
        output_text(&out, ", after ");
        put_bytes(&out, finding->spill, finding->spill_start, true);
    }
    return output_string(&out);
}

const char *heap_describe_referrers(const struct heap_finding *finding, struct arena *arena)
{
    struct output out = output_to_string(arena);
    size_t count = finding->referrers.count;
    for (size_t i = 0; i < MIN(count, REFERRERS_NAMED); i++) {
        const struct heap_referrer *each = &finding->referrers.items[i];
        output_text(&out, i ? ", " : "");
        if (each->expression)
            output_text(&out, short_name_of(each->expression, arena));
        else
            output_printf(&out, "the block at 0x%" PRIx64, each->block);
        if (each->function)
            output_printf(&out, " in %s", short_name_of(each->function, arena));
    }
    if (count > REFERRERS_NAMED)
        output_printf(&out, ", and %s%zu more", finding->has_more_referrers ? "at least " : "",
                      count - REFERRERS_NAMED);
    return count ? output_string(&out) : NULL;
}
