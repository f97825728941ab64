/* perf's map of generated code: lines of "START SIZE NAME", with both numbers in hexadecimal.
 *
 * A map can have millions of lines and few frames need one, so it is read once and not kept. */
#include "base/file.h"
#include "base/text.h"
#include "process/evidence.h"
#include "runtime/jit/jit.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LINE_LIMIT = 8192 };

struct wanted {
    uint64_t address; /* the key */
    const char *name;
    struct place *place;
};

typedef ARRAY(struct wanted) wanted_list;

static void list_wanted(struct postmortem *postmortem, wanted_list *out)
{
    struct map seen = {0};
    for (size_t i = 0; i < postmortem->stack_count; i++)
        for (size_t k = 0; k < postmortem->stacks[i].count; k++) {
            const struct frame *frame = &postmortem->stacks[i].frames[k];
            uint64_t address = frame->at.place->address;
            if (evidence_is_unnamed_jit(postmortem, frame) && !map_get(&seen, address) &&
                map_put(&seen, &postmortem->arena, address, out))
                (void)ARRAY_PUSH(&postmortem->arena, out, (struct wanted){.address = address});
        }
    array_sort_by_key(out->items, out->count, sizeof *out->items);
}

static bool read_number(char **text, uint64_t *out)
{
    char *start = *text + strspn(*text, " \t");
    *out = strtoull(start, text, 16);
    return isxdigit((unsigned char)*start) && (**text == ' ' || **text == '\t');
}

/* Code is moved and its memory is used again, so of two lines for an address the later is right. */
static bool apply_line(char *line, wanted_list *wanted, struct arena *arena)
{
    uint64_t start, size;
    if (!read_number(&line, &start) || !read_number(&line, &size))
        return false;
    struct wanted *each = (struct wanted *)array_find_at_or_before(wanted->items, wanted->count,
                                                                   sizeof *each, start + size - 1);
    if (!each || !size || each->address < start)
        return true;
    line += strspn(line, " \t");
    size_t length = strlen(line);
    while (length && isspace((unsigned char)line[length - 1]))
        length--;
    const char *name = length ? arena_copy(arena, line, length) : NULL;
    for (size_t i = each - wanted->items + 1; i-- > 0 && wanted->items[i].address >= start;)
        wanted->items[i].name = name;
    return true;
}

/* False if no line has the map's form. */
static bool read_map(struct postmortem *postmortem, FILE *file, wanted_list *wanted)
{
    static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";
    char line[LINE_LIMIT];
    bool is_map = false, is_rest_of_line = false;
    while (fgets(line, sizeof line, file)) {
        size_t skipped = text_starts_with(line, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
        bool is_whole = strchr(line, '\n');
        if (!is_rest_of_line)
            is_map |= apply_line(line + skipped, wanted, &postmortem->arena);
        is_rest_of_line = !is_whole;
        module_set_step(postmortem->modules, 0);
    }
    return is_map;
}

/* Another process's map would give names that look right. */
static bool is_of_another_process(const struct postmortem *postmortem, const char *path)
{
    const char *name = text_file_name(path);
    char *end;
    long pid = text_starts_with(name, "perf-") ? strtol(name + strlen("perf-"), &end, 10) : 0;
    return pid > 0 && strcmp(end, ".map") == 0 && postmortem->core->process.known &&
           pid != postmortem->core->process.pid;
}

static FILE *open_map(struct postmortem *postmortem, const char **path)
{
    const struct analysis_options *options = &postmortem->options;
    int pid = postmortem->core->process.pid, fd = -1;
    *path = options->perf_map;
    if (options->perf_map_file) {
        *path = "the process's perf map";
        fd = lseek(options->perf_map_file, 0, SEEK_SET) == 0 ? dup(options->perf_map_file) : -1;
    } else if (*path && is_of_another_process(postmortem, *path)) {
        warnings_add(&postmortem->warnings, "path_unusable",
                     "--perf-map %s is not used: the process's own is perf-%d.map", *path, pid);
    } else if (*path && (fd = file_open_regular(FILE_NO_ROOT, *path)) < 0) {
        warnings_add(&postmortem->warnings, "path_unusable",
                     "--perf-map %s cannot be used: %s; check the path", *path,
                     errno == ENODEV ? "it is no regular file" : strerror(errno));
    } else if (!*path && options->files.core_directory) {
        *path =
            arena_printf(&postmortem->arena, "%s/perf-%d.map", options->files.core_directory, pid);
        fd = *path ? file_open_regular(FILE_NO_ROOT, *path) : -1;
    }
    FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
    if (!file)
        file_close(&fd);
    return file;
}

static void rename_frames(struct postmortem *postmortem, struct stack *stack, wanted_list *wanted)
{
    for (size_t i = 0; i < stack->count; i++) {
        struct frame *frame = (struct frame *)&stack->frames[i];
        if (!evidence_is_unnamed_jit(postmortem, frame))
            continue;
        struct wanted *each = (struct wanted *)array_find_at_or_before(
            wanted->items, wanted->count, sizeof *each, frame->at.place->address);
        if (each && each->name && !each->place &&
            (each->place = place_create(postmortem->debug, each->address, 1)))
            perf_name_describe(each->name, each->place, &postmortem->arena);
        if (each && each->place) {
            frame->at.place = each->place;
            frame->kind = FRAME_JIT;
        }
    }
}

void perf_map_apply(struct postmortem *postmortem)
{
    wanted_list wanted = {0};
    const char *path;
    list_wanted(postmortem, &wanted);
    FILE *file = wanted.count || postmortem->options.perf_map ? open_map(postmortem, &path) : NULL;
    if (!file)
        return;
    if (wanted.count && !read_map(postmortem, file, &wanted))
        warnings_add(&postmortem->warnings, "path_unusable",
                     "%s is no perf map: no line has the form START SIZE NAME", path);
    fclose(file);
    for (size_t i = 0; i < postmortem->stack_count; i++)
        rename_frames(postmortem, &postmortem->stacks[i], &wanted);
}
