/* A Sentry event's debug images: the modules that have a build ID. */
#include "base/text.h"
#include "report/sentry/event.h"

enum { UUID_SIZE = 16 };

/* The build ID's start, padded with zeros, as a UUID whose first three fields are little-endian. */
static const char *debug_id(const struct module *module, struct arena *arena)
{
    static const uint8_t order[UUID_SIZE] = {3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15};
    uint8_t uuid[UUID_SIZE];
    for (size_t i = 0; i < UUID_SIZE; i++)
        uuid[i] = order[i] < module->build_id_size ? module->build_id[order[i]] : 0;
    const char *hex = text_hex_bytes(arena, uuid, sizeof uuid);
    return hex ? arena_printf(arena, "%.8s-%.4s-%.4s-%.4s-%.12s", hex, hex + 8, hex + 12, hex + 16,
                              hex + 20)
               : NULL;
}

static void write_image(struct sentry_event *event, const struct module *module)
{
    struct json_stream *json = event->json;
    json_stream_open(json, NULL, '{');
    json_stream_string(json, "type", "elf");
    sentry_write_text(event, "code_file", module->path, SENTRY_NAME_SIZE);
    sentry_write_text(event, "code_id",
                      text_hex_bytes(event->arena, module->build_id, module->build_id_size),
                      SENTRY_NAME_SIZE);
    json_stream_string(json, "debug_id", debug_id(module, event->arena));
    json_stream_hex(json, "image_addr", module->start);
    json_stream_key(json, "image_size");
    output_unsigned(json->out, module->end - module->start);
    json_stream_string(json, "arch", event->writer->report->arch);
    json_stream_close(json, '}');
}

void sentry_write_images(struct sentry_event *event)
{
    const struct report *report = event->writer->report;
    size_t count = report->module_count, written = 0;
    json_stream_open(event->json, "debug_meta", '{');
    json_stream_open(event->json, "images", '[');
    for (int used = 1; used >= 0; used--)
        for (size_t i = 0; i < count && written < event->allowance->images; i++) {
            const struct module *module = report->modules[i];
            if (module->build_id_size && event->module_used[i] == used) {
                write_image(event, module);
                written++;
            }
        }
    json_stream_close(event->json, ']');
    json_stream_close(event->json, '}');
    event->left_out.images = count - written;
}
