/* The notes: threads, the process and its signal. */
#include "base/file.h"
#include "base/text.h"
#include "core/loader.h"

#include <elf.h>

enum {
    NOTES_LIMIT = 1 << 30,
    THREAD_LIMIT = 1 << 18,
    NOTES_PER_THREAD_LIMIT = 256,
    PRSTATUS_SIGNAL = 12, /* pr_cursig follows the three ints of elf_siginfo */
    /* NT_PRPSINFO is read from its end, since its first fields differ between targets. */
    PRPSINFO_ARGUMENTS_SIZE = 80,
    PRPSINFO_NAME_SIZE = 16,
    PRPSINFO_PIDS_SIZE = 16,
    PRPSINFO_TAIL = PRPSINFO_PIDS_SIZE + PRPSINFO_NAME_SIZE + PRPSINFO_ARGUMENTS_SIZE,
};

struct note_parser {
    struct loader *loader;
    ARRAY(struct note) thread_notes; /* of all threads, each one's together */
    struct note siginfo;
    bool in_thread;
    bool by_gdb, has_files;
    const char *other_system;
    size_t threads_dropped;
};

static struct cursor cursor_over_note(const struct core *core, const struct note *note)
{
    return cursor_over(note->bytes, note->size, core->memory.big_endian);
}

static void start_thread(struct note_parser *parser, const struct note *status)
{
    struct core *core = parser->loader->core;
    struct cursor cursor = cursor_over_note(core, status);
    int signal = (int)cursor_unsigned_at(&cursor, PRSTATUS_SIGNAL, 2);
    /* pr_sigpend and pr_sighold take a word each, and pr_pid follows. */
    unsigned word = core->memory.word_size;
    struct core_thread thread = {0};
    uint64_t blocked = cursor_unsigned_at(&cursor, 16 + word, word);
    if (__builtin_popcountll(blocked) == 1)
        thread.blocked_signal = __builtin_ctzll(blocked) + 1;
    thread.tid = (int32_t)cursor_unsigned_at(&cursor, 16 + 2 * word, 4);
    if (core->threads.count == 0)
        core->signal.number = signal;
    parser->in_thread = !cursor.failed && core->threads.count < THREAD_LIMIT &&
                        ARRAY_PUSH(parser->loader->arena, &core->threads, thread);
    parser->threads_dropped += !parser->in_thread;
}

static void add_to_thread(struct note_parser *parser, const struct note *note)
{
    struct core *core = parser->loader->core;
    if (!parser->in_thread)
        return;
    struct thread_notes *notes = &core->threads.items[core->threads.count - 1].notes;
    if (notes->count < NOTES_PER_THREAD_LIMIT &&
        ARRAY_PUSH(parser->loader->arena, &parser->thread_notes, *note))
        notes->count++;
}

static const char *copy_field(struct arena *arena, const uint8_t *bytes, size_t size)
{
    size_t length = strnlen((const char *)bytes, size);
    /* The kernel turns every NUL between the arguments into a space, the last one too. */
    if (length && length < size - 1 && bytes[length - 1] == ' ')
        length--;
    return length ? arena_copy(arena, bytes, length) : NULL;
}

static void parse_process(struct loader *loader, const struct note *note)
{
    struct core_process *process = &loader->core->process;
    size_t ids = 2 * loader->core->memory.word_size; /* after four chars, padding and pr_flag */
    if (note->size != ids + 4 + PRPSINFO_TAIL && note->size != ids + 8 + PRPSINFO_TAIL)
        return;
    size_t id_size = (note->size - PRPSINFO_TAIL - ids) / 2;
    struct cursor cursor = cursor_over_note(loader->core, note);
    process->known = true;
    process->uid = cursor_unsigned_at(&cursor, ids, id_size);
    process->gid = cursor_unsigned(&cursor, id_size);
    process->pid = (int32_t)cursor_unsigned(&cursor, 4);
    process->parent_pid = (int32_t)cursor_unsigned(&cursor, 4);
    const uint8_t *arguments = note->bytes + note->size - PRPSINFO_ARGUMENTS_SIZE;
    process->name = copy_field(loader->arena, arguments - PRPSINFO_NAME_SIZE, PRPSINFO_NAME_SIZE);
    process->command_line = copy_field(loader->arena, arguments, PRPSINFO_ARGUMENTS_SIZE);
}

static void take_linux_note(struct note_parser *parser, const struct note *note)
{
    struct core *core = parser->loader->core;
    switch (note->type) {
    case NT_PRPSINFO:
        if (!core->process.known)
            parse_process(parser->loader, note);
        break;
    case NT_AUXV:
        core->auxv = *note;
        break;
    case NT_FILE:
        if (!parser->has_files)
            loader_parse_mappings(parser->loader, note);
        parser->has_files = true;
        break;
    case NT_SIGINFO:
        if (core->threads.count <= 1)
            parser->siginfo = *note;
        break;
    case NT_PRSTATUS:
        start_thread(parser, note);
        add_to_thread(parser, note);
        break;
    default:
        add_to_thread(parser, note);
    }
}

static void take_note(struct note_parser *parser, const char *owner, const struct note *note)
{
    struct core *core = parser->loader->core;
    if (strcmp(owner, "CORE") == 0 || strcmp(owner, "LINUX") == 0) {
        take_linux_note(parser, note);
    } else if (strcmp(owner, CORE_SLIM_NOTE_OWNER) == 0 && note->type == CORE_SLIM_NOTE_TYPE) {
        struct cursor cursor = cursor_over_note(core, note);
        core->slim_note = *note;
        core->slim_version = cursor_unsigned(&cursor, 4);
    } else if (strcmp(owner, "GDB") == 0) {
        parser->by_gdb = true;
    } else if (text_starts_with(owner, "VMCOREINFO") || strcmp(owner, "QEMU") == 0) {
        parser->loader->not_a_process = true;
    } else if (strstr(owner, "BSD")) {
        parser->other_system = "BSD";
    }
}

/* Returns the size of the whole notes at the start of these bytes. */
static size_t parse_notes(struct note_parser *parser, const uint8_t *bytes, size_t size)
{
    struct cursor cursor = cursor_over(bytes, size, parser->loader->core->memory.big_endian);
    for (size_t start = 0; cursor_remaining(&cursor); start = cursor.offset) {
        uint64_t owner_size = cursor_unsigned(&cursor, 4);
        struct note note = {.size = cursor_unsigned(&cursor, 4)};
        note.type = cursor_unsigned(&cursor, 4);
        const uint8_t *owner_bytes = cursor_take(&cursor, roundup(owner_size, 4));
        note.bytes = cursor_take(&cursor, note.size);
        if (cursor.failed || owner_size == 0)
            return start;
        cursor_take(&cursor, MIN(-note.size % 4, cursor_remaining(&cursor)));
        char owner[16] = "";
        memcpy(owner, owner_bytes, MIN(owner_size, sizeof owner - 1));
        take_note(parser, owner, &note);
    }
    return size;
}

static bool read_notes(struct note_parser *parser)
{
    struct loader *loader = parser->loader;
    uint64_t total = 0;
    for (size_t i = 0; i < loader->note_extents.count && total <= NOTES_LIMIT; i++)
        total += roundup(loader->note_extents.items[i].size, 4);
    if (total > NOTES_LIMIT)
        return error_set(loader->error, ERROR_LIMIT,
                         "%s claims more than the limit of %s of notes; it is probably damaged",
                         loader->name, text_size(loader->arena, NOTES_LIMIT));
    uint8_t *bytes = arena_alloc(loader->arena, total, 1);
    if (!bytes)
        return error_set_no_memory(loader->error);
    struct note_area *area = &loader->core->notes;
    area->bytes = bytes;
    for (size_t i = 0; i < loader->note_extents.count; i++) {
        const struct note_extent *extent = &loader->note_extents.items[i];
        ssize_t size = file_read_at(loader->fd, extent->offset, bytes + area->size, extent->size);
        if (size < 0)
            return error_set_errno(loader->error, "cannot read %s", loader->name);
        size_t whole = parse_notes(parser, bytes + area->size, size);
        if (whole < extent->size)
            warnings_add(loader->warnings, "core_damaged",
                         "the core's notes are cut short or damaged, so threads, registers or the "
                         "list of files may be missing");
        area->size += roundup(whole, 4);
    }
    return true;
}

static bool check_is_process(const struct note_parser *parser)
{
    const struct loader *loader = parser->loader;
    if (loader->not_a_process)
        return error_set(loader->error, ERROR_FORMAT, "%s is " VMCORE_VERDICT, loader->name);
    if (parser->other_system)
        return error_set(loader->error, ERROR_UNSUPPORTED,
                         "%s is a %s core, and only Linux is supported; open it with lldb or gdb",
                         loader->name, parser->other_system);
    if (loader->core->threads.count)
        return true;
    if (loader->intended_size > loader->file_size)
        return error_set(
            loader->error, ERROR_FORMAT,
            "%s is truncated to %s of %s, and has lost every thread's registers; raise "
            "'ulimit -c', or copy it again",
            loader->name, text_size(loader->arena, loader->file_size),
            text_size(loader->arena, loader->intended_size));
    return error_set(
        loader->error, ERROR_FORMAT,
        "%s is damaged or no process's core: it has no thread's registers (NT_PRSTATUS)",
        loader->name);
}

static void settle_signal(struct note_parser *parser)
{
    struct core *core = parser->loader->core;
    if (parser->siginfo.size < SIGINFO_SIZE)
        return;
    struct signal_info detailed;
    signal_info_parse(parser->siginfo.bytes, &core->memory, &detailed);
    /* A debugger records the siginfo of its own last stop, which need not be the signal. */
    if (detailed.number && detailed.number == core->signal.number)
        core->signal = detailed;
}

bool loader_read_notes(struct loader *loader)
{
    struct core *core = loader->core;
    struct note_parser parser = {.loader = loader};
    if (!read_notes(&parser))
        return false;
    if (loader->arena->failed)
        return error_set_no_memory(loader->error);
    if (!check_is_process(&parser))
        return false;
    const struct note *notes = parser.thread_notes.items;
    for (size_t i = 0; i < core->threads.count; notes += core->threads.items[i++].notes.count)
        core->threads.items[i].notes.items = notes;
    if (parser.threads_dropped)
        warnings_add(loader->warnings, "threads_dropped",
                     "%zu threads are left out: their notes are damaged, or past the limit of %d",
                     parser.threads_dropped, THREAD_LIMIT);
    settle_signal(&parser);
    core->writer = parser.by_gdb         ? CORE_BY_GDB
                   : parser.siginfo.size ? CORE_BY_KERNEL
                                         : CORE_BY_OTHER;
    return true;
}
