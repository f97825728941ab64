#include "report/json/heap.h"

#include "base/text.h"
#include "model/heap_words.h"

static void write_referrer(struct json_stream *json, const struct heap_referrer *referrer)
{
    json_stream_open(json, NULL, '{');
    json_stream_string(json, "expression", referrer->expression);
    if (referrer->address)
        json_stream_hex(json, "address", referrer->address);
    json_stream_string(json, "function", referrer->function);
    if (referrer->tid)
        json_stream_number(json, "tid", referrer->tid);
    if (referrer->block)
        json_stream_hex(json, "block", referrer->block);
    json_stream_close(json, '}');
}

void json_heap_finding_write(struct json_stream *json, const struct heap_finding *finding)
{
    const struct heap_block *block = &finding->block;
    const uint8_t *spill = finding->spill + finding->spill_start;
    size_t spill_size = finding->spill_end - finding->spill_start;
    json_stream_string(json, "finding", heap_fault_name(finding->fault));
    if (finding->pointer)
        json_stream_hex(json, "pointer", finding->pointer);
    if (!block->address)
        return;
    json_stream_open(json, "block", '{');
    json_stream_hex(json, "address", block->address);
    json_stream_number(json, "size", (int64_t)block->size);
    json_stream_string(json, "state", heap_block_state_name(block));
    json_stream_string(json, "type", finding->type);
    json_stream_close(json, '}');
    if (spill_size) {
        json_stream_open(json, "spill", '{');
        json_stream_string(json, "bytes", text_hex_bytes(json->out->arena, spill, spill_size));
        json_stream_string(json, "description", heap_describe_spill(finding, json->out->arena));
        json_stream_close(json, '}');
    }
    json_stream_open(json, "referrers", '[');
    for (size_t i = 0; i < finding->referrers.count; i++)
        write_referrer(json, &finding->referrers.items[i]);
    json_stream_close(json, ']');
    if (finding->has_more_referrers)
        json_stream_bool(json, "referrers_truncated", true);
}

static void write_counts(struct json_stream *json, struct heap_total total)
{
    json_stream_number(json, "count", (int64_t)total.count);
    json_stream_number(json, "bytes", (int64_t)total.bytes);
}

static void write_total(struct json_stream *json, const char *key, struct heap_total total)
{
    json_stream_open(json, key, '{');
    write_counts(json, total);
    json_stream_close(json, '}');
}

static void write_rows(struct json_stream *json, const char *key, const census_rows *rows)
{
    json_stream_open(json, key, '[');
    for (size_t i = 0; i < rows->count; i++) {
        const struct census_row *row = &rows->items[i];
        json_stream_open(json, NULL, '{');
        json_stream_string(json, "name", row->type);
        if (!row->type)
            json_stream_number(json, "size", (int64_t)row->size);
        write_counts(json, row->all);
        if (row->leaked.count)
            write_total(json, "leaked", row->leaked);
        json_stream_hex(json, "example", row->example);
        json_stream_close(json, '}');
    }
    json_stream_close(json, ']');
}

static void write_contents(struct json_stream *json, const struct census *census)
{
    json_stream_number(json, "system_bytes", (int64_t)census->survey.system_bytes);
    if (census->survey.unread_bytes)
        json_stream_number(json, "unread_bytes", (int64_t)census->survey.unread_bytes);
    if (census->survey.was_busy)
        json_stream_bool(json, "busy", true);
    write_total(json, "allocated", census->allocated);
    write_total(json, "mapped", census->mapped);
    write_total(json, "free", census->free);
    write_total(json, "cached", census->cached);
    if (census->knows_leaks)
        write_total(json, "leaked", census->leaked);
    write_total(json, "untyped", census->untyped);
    json_heap_finding_write(json, &census->survey.damage);
    write_rows(json, "types", &census->types);
    write_rows(json, "sizes", &census->sizes);
}

void json_census_write(const struct census *census, struct output *out)
{
    struct json_stream json = {.out = out};
    json_stream_open(&json, NULL, '{');
    json_stream_string(&json, "allocator",
                       census->allocator ? census->allocator : census->unread_allocator);
    json_stream_string(&json, "unread_allocator", census->unread_allocator);
    if (census->allocator)
        write_contents(&json, census);
    json_stream_close(&json, '}');
    json_stream_end_line(&json);
}
