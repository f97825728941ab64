#include "drawing.h"

#include "backends/descriptors.h"
#include "base/file.h"
#include "base/output.h"
#include "base/text.h"
#include "unit.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { PROGRAM = 0x400000, LIBRARY = 0x500000, JIT = 0x600000, STACK = 0x700000 };
enum { PAGE = 4096, FUNCTION_SIZE = 128, FUNCTION_LIMIT = 16, STACK_WORDS = 1 << 16 };

struct image {
    Elf64_Ehdr header;
    Elf64_Phdr load;
    Elf64_Shdr sections[4];
    Elf64_Sym symbols[FUNCTION_LIMIT + 1];
    char names[FUNCTION_LIMIT + 1][32];
    _Alignas(PAGE) uint8_t code[FUNCTION_LIMIT][FUNCTION_SIZE];
};

static struct {
    struct image image;
    uint64_t stack[STACK_WORDS];
    size_t word_count, reads;
    struct arena arena;
    struct warnings warnings;
    struct map addresses; /* by "&NAME" and "CALLER>CALLEE" */
    struct core core;
    struct module_set *modules;
    struct unwinder *unwinder;
    struct output trace;
} drawn;

static void define(const char *word, uint64_t address)
{
    if (!map_get_bytes(&drawn.addresses, word, strlen(word)))
        map_put_bytes(&drawn.addresses, &drawn.arena, word, strlen(word),
                      (void *)(uintptr_t)address);
}

static uint64_t value_of(const char *word)
{
    if (*word == '@')
        return STACK + 8 * (drawn.word_count + strtoul(word + 1, NULL, 10));
    if (!strpbrk(word, "&>"))
        return strtoull(word, NULL, 0);
    uint64_t address = (uintptr_t)map_get_bytes(&drawn.addresses, word, strlen(word));
    if (!address)
        fail_msg("the program has no %s", word);
    return address;
}

static uint64_t start_of(const char *name)
{
    return value_of(arena_printf(&drawn.arena, "&%s", name));
}

static void assemble(const char *name, char *operations, struct output *code)
{
    bool has_link = false;
    unsigned size = 0;
    for (char *rest, *op = strtok_r(operations, " ", &rest); op; op = strtok_r(NULL, " ", &rest)) {
        if (*op == '+') {
            size = 8 * strtoul(op + 1, NULL, 10);
            output_bytes(code, (uint8_t[]){0x48, 0x83, 0xec, size}, 4); /* sub $size, %rsp */
        } else if (strcmp(op, "link") == 0) {
            has_link = true;
            output_text(code, "\x55\x48\x89\xe5"); /* push %rbp; mov %rsp, %rbp */
        } else if (strcmp(op, "alloca") == 0) {
            output_text(code, "\x48\x29\xfc"); /* sub %rdi, %rsp */
        } else if (strcmp(op, ">*") == 0) {
            output_text(code, "\xff\xd0");
        } else {
            output_char(code, *op == '>' ? '\xe8' : '\xe9');
            char *offset = output_extend(code, 4);
            bytes_store(offset, 4, false, start_of(op + 1) - (start_of(name) + code->size));
        }
        if (*op == '>')
            define(arena_printf(&drawn.arena, "%s%s", name, op), start_of(name) + code->size);
    }
    output_bytes(code, has_link ? (uint8_t[]){0xc9} : (uint8_t[]){0x48, 0x83, 0xc4, size},
                 has_link ? 1 : 4);
    output_char(code, '\xc3');
}

static void add_headers(struct image *image)
{
    image->header =
        (Elf64_Ehdr){{ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                     ET_EXEC,
                     EM_X86_64,
                     EV_CURRENT,
                     start_of("_start"),
                     offsetof(struct image, load),
                     offsetof(struct image, sections),
                     0,
                     sizeof image->header,
                     sizeof image->load,
                     1,
                     sizeof *image->sections,
                     COUNT_OF(image->sections),
                     3};
    image->load =
        (Elf64_Phdr){PT_LOAD, PF_R | PF_X, 0, PROGRAM, 0, sizeof *image, sizeof *image, PAGE};
    image->sections[1] = (Elf64_Shdr){0,
                                      SHT_PROGBITS,
                                      SHF_ALLOC | SHF_EXECINSTR,
                                      PROGRAM + PAGE,
                                      PAGE,
                                      .sh_size = sizeof image->code};
    image->sections[2] = (Elf64_Shdr){0,
                                      SHT_SYMTAB,
                                      0,
                                      0,
                                      offsetof(struct image, symbols),
                                      sizeof image->symbols,
                                      3,
                                      1,
                                      8,
                                      sizeof *image->symbols};
    image->sections[3] = (Elf64_Shdr){
        0, SHT_STRTAB, 0, 0, offsetof(struct image, names), .sh_size = sizeof image->names};
}

void draw_program(const char *functions)
{
    if (drawn.modules)
        module_set_destroy(drawn.modules);
    arena_destroy(&drawn.arena);
    memset(&drawn, 0, sizeof drawn);
    struct image *image = &drawn.image;
    char *bodies[FUNCTION_LIMIT], *text = arena_printf(&drawn.arena, "_start >main, %s", functions);
    size_t count = 0;
    for (char *each; (each = strsep(&text, ",")); count++) {
        assert_true(count < FUNCTION_LIMIT);
        const char *name = strtok_r(each, " ", &bodies[count]);
        snprintf(image->names[count + 1], sizeof *image->names, "%s", name);
        uint64_t base = text_starts_with(name, "lib_")   ? LIBRARY
                        : text_starts_with(name, "jit_") ? JIT
                                                         : PROGRAM;
        define(arena_printf(&drawn.arena, "&%s", name), base + PAGE + count * FUNCTION_SIZE);
    }
    for (size_t i = 0; i < count; i++) {
        const char *name = image->names[i + 1];
        struct output code = output_to_string(&drawn.arena);
        assemble(name, bodies[i], &code);
        memcpy(image->code[i], code.bytes, code.size);
        if (start_of(name) < LIBRARY && !text_starts_with(name, "anon_"))
            image->symbols[i + 1] = (Elf64_Sym){(i + 1) * sizeof *image->names,
                                                ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
                                                0,
                                                1,
                                                start_of(name),
                                                code.size};
    }
    add_headers(image);
}

void draw_stack(const char *words)
{
    char *text = arena_strdup(&drawn.arena, words), *rest;
    for (char *word = strtok_r(text, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
        assert_true(drawn.word_count < STACK_WORDS);
        uint64_t value = value_of(word);
        drawn.stack[drawn.word_count++] = htole64(value);
    }
}

static size_t read_memory(void *context __attribute__((unused)), uint64_t address, void *out,
                          size_t size)
{
    drawn.reads++;
    const struct segment *segment = core_segment_at(&drawn.core, address);
    if (!segment || !segment->present)
        return 0;
    const uint8_t *bytes =
        segment->start == STACK ? (uint8_t *)drawn.stack : (uint8_t *)&drawn.image;
    size = MIN(size, segment->end - address);
    memcpy(out, bytes + (address - segment->start), size);
    return size;
}

static int open_mapped(void *context __attribute__((unused)),
                       const char *path __attribute__((unused)), uint64_t start)
{
    int fd = start == PROGRAM ? memfd_create("program", MFD_CLOEXEC) : -1;
    assert_true(fd < 0 || file_write_at(fd, 0, &drawn.image, sizeof drawn.image));
    return fd;
}

static void make_core(void)
{
    enum { SIZE = sizeof(struct image), STACK_SIZE = sizeof drawn.stack };
    static struct segment segments[] = {
        {PROGRAM, PROGRAM + SIZE, 0, SIZE, SIZE, PF_R | PF_X},
        {LIBRARY, LIBRARY + SIZE, 0, 0, 0, PF_R | PF_X},
        {LIBRARY + SIZE, LIBRARY + SIZE + PAGE, 0, 0, 0, PF_R | PF_W},
        {JIT, JIT + SIZE, 0, SIZE, SIZE, PF_R | PF_X},
        {STACK, STACK + STACK_SIZE, 0, STACK_SIZE, STACK_SIZE, PF_R | PF_W}};
    static struct mapping mappings[] = {
        {PROGRAM, PROGRAM + SIZE, 0, "/program", false},
        {LIBRARY, LIBRARY + SIZE, 0, "/library.so", false},
        {LIBRARY + SIZE, LIBRARY + SIZE + PAGE, SIZE, "/library.so", false}};
    /* What the kernel leaves: argc, argv, envp and the auxiliary vector. */
    draw_stack("_start>main 1 @99 0 0");
    struct note auxv = {NT_AUXV, 6 * 8, (uint8_t *)&drawn.stack[drawn.word_count]};
    draw_stack(arena_printf(&drawn.arena, "%d &_start %d @3 0 0", AT_ENTRY, AT_RANDOM));
    drawn.core = (struct core){&x86_64_arch,
                               {read_memory, NULL, 8, false},
                               {segments, COUNT_OF(segments), 0},
                               {mappings, COUNT_OF(mappings), 0},
                               .page_size = PAGE,
                               .auxv = auxv};
    struct error error;
    drawn.warnings.arena = &drawn.arena;
    drawn.modules =
        module_set_create(&drawn.core, &(struct module_options){.open_mapped = open_mapped},
                          &drawn.arena, &drawn.warnings, &error);
    assert_non_null(drawn.modules);
    drawn.unwinder = unwinder_create(
        &drawn.core, debug_info_create(drawn.modules, &drawn.arena, &drawn.warnings));
}

static void keep_line(void *trace, const char *line)
{
    output_printf(trace, "%s\n", line);
}

const char *drawn_frames(const char *pc, int sp, int fp)
{
    enum { RBP = 18, RIP = 30, RSP = 33, PRSTATUS_WORDS = 42 };
    if (!drawn.unwinder)
        make_core();
    uint64_t status[PRSTATUS_WORDS] = {[RBP] = htole64(fp < 0 ? 0 : STACK + 8 * fp),
                                       [RIP] = htole64(value_of(pc)),
                                       [RSP] = htole64(STACK + 8 * sp)};
    struct core_thread thread = {
        .notes = {.items = &(struct note){NT_PRSTATUS, sizeof status, (uint8_t *)status},
                  .count = 1}};
    struct stack stack;
    drawn.reads = 0;
    drawn.trace = output_to_string(&drawn.arena);
    unwinder_set_trace(drawn.unwinder, (struct unwind_trace){keep_line, &drawn.trace});
    unwinder_walk(drawn.unwinder, &thread, &stack);

    struct output text = output_to_string(&drawn.arena);
    for (size_t i = 0; i < stack.count; i++) {
        size_t index = stack.frames[i].at.pc % PAGE / FUNCTION_SIZE;
        if (index == 0 && i + 1 == stack.count)
            break; /* _start */
        output_printf(&text, "%s%s", i ? " " : "",
                      index < FUNCTION_LIMIT ? drawn.image.names[index + 1] : "?");
        if (i)
            output_printf(&text, ":%s", frame_trust_name(stack.frames[i].trust));
    }
    if (stack.stop_reason != STOP_OUTERMOST)
        output_printf(&text, " %s", stop_reason_name(stack.stop_reason));
    return output_string(&text);
}

const char *drawn_reason(const char *word)
{
    const char *mark = arena_printf(&drawn.arena, " 0x%" PRIx64, value_of(word));
    struct output reasons = output_to_string(&drawn.arena);
    char *text = arena_strdup(&drawn.arena, output_string(&drawn.trace));
    for (char *line; (line = strsep(&text, "\n"));)
        if (*line == ' ' && strstr(line, mark)) {
            line = strstr(line, ": ") + 2;
            output_printf(&reasons, "%s%s", reasons.size ? " " : "", strsep(&line, " "));
        }
    return output_string(&reasons);
}

size_t drawn_reads(void)
{
    return drawn.reads;
}
