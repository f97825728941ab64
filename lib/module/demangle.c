#include "module/demangle.h"

#include "base/array.h"
#include "base/output.h"
#include "base/text.h"

#include <ctype.h>
#include <setjmp.h>
#include <sys/mman.h>
#include <ucontext.h>

#define HAVE_DECL_BASENAME 1 /* or libiberty.h declares it again, differently */
#include <libiberty/demangle.h>

/* The demangler's stack use grows with its input, and its output can grow exponentially. */
enum { LONGEST_ON_OWN_STACK = 4096, LONGEST_MANGLED = 256 << 10, STACK_PER_BYTE = 1024 };
enum { LONGEST_DEMANGLED = 64 << 10, LONGEST_SKIPPED = 4 << 20 };

typedef int demangler(const char *, int, demangle_callbackref, void *);

struct job {
    demangler *demangle;
    const char *symbol;
    int options;
    struct output text;
    bool skips_arguments; /* of templates, which is the only way to shorten a huge name */
    size_t depth, seen;
    jmp_buf too_long;
    bool done;
};

static void append_without_arguments(struct job *job, const char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        /* Rust's "<Type as Trait>::f" starts with a bracket that holds the name itself. */
        bool opens = bytes[i] == '<' && job->text.size;
        if (!job->depth)
            output_bytes(&job->text, opens ? "<...>" : bytes + i, opens ? strlen("<...>") : 1);
        job->depth += opens - (bytes[i] == '>' && job->depth);
    }
}

static void append(const char *bytes, size_t size, void *context)
{
    struct job *job = context;
    job->seen += size;
    if (job->skips_arguments)
        append_without_arguments(job, bytes, size);
    else
        output_bytes(&job->text, bytes, size);
    if (job->text.size > LONGEST_DEMANGLED || job->seen > LONGEST_SKIPPED)
        longjmp(job->too_long, 1);
}

static void *work(void *context)
{
    struct job *job = context;
    if (setjmp(job->too_long)) {
        if (job->skips_arguments)
            return NULL;
        job->skips_arguments = true;
        job->text.size = 0;
    }
    job->done = job->demangle(job->symbol, job->options, append, job);
    return NULL;
}

/* makecontext passes only ints. */
static void work_at(unsigned high, unsigned low)
{
    work((void *)(uintptr_t)((uint64_t)high << 32 | low));
}

/* A thread would be simpler, but the handler's sandbox allows none. */
static void work_on_large_stack(struct job *job, size_t size)
{
    void *stack = mmap(NULL, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    ucontext_t here, there;
    if (stack == MAP_FAILED)
        return;
    if (getcontext(&there) == 0) {
        uint64_t address = (uintptr_t)job;
        there.uc_stack = (stack_t){.ss_sp = stack, .ss_size = size};
        there.uc_link = &here;
        makecontext(&there, (void (*)(void))work_at, 2, (unsigned)(address >> 32),
                    (unsigned)address);
        swapcontext(&here, &there);
    }
    munmap(stack, size);
}

static char *run(demangler *demangle, struct arena *arena, const char *symbol, int options)
{
    struct job job = {demangle, symbol, options, output_to_string(arena), .done = false};
    size_t length = strnlen(symbol, LONGEST_MANGLED);
    if (length < LONGEST_ON_OWN_STACK)
        work(&job);
    else if (length < LONGEST_MANGLED)
        work_on_large_stack(&job, length * STACK_PER_BYTE);
    return job.done ? output_string(&job.text) : NULL;
}

static char *demangle_symbol(struct arena *arena, const char *symbol, int options)
{
    if (symbol[0] != '_' || (symbol[1] != 'Z' && symbol[1] != 'R'))
        return NULL;
    /* Rust first: its older names are also valid C++ ones. */
    char *name = run(rust_demangle_callback, arena, symbol, 0);
    if (name)
        return name;
    return run(cplus_demangle_v3_callback, arena, symbol, options | DMGL_NO_RECURSE_LIMIT);
}

/* Only suffixes that compilers add are dropped: a dot is part of the name in Go, for one. */
static const char *without_clone_suffix(struct arena *arena, const char *symbol)
{
    static const char *const suffixes[] = {"isra",       "part",        "cold",   "constprop",
                                           "lto_priv",   "llvm",        "__uniq", "clone",
                                           "localalias", "specialized", "__part", "_omp_fn"};
    const char *dot = strchr(symbol, '.');
    if (!dot || dot == symbol)
        return symbol;
    size_t length = strcspn(dot + 1, ".");
    bool is_suffix = isdigit((unsigned char)dot[1]);
    for (size_t i = 0; i < COUNT_OF(suffixes) && !is_suffix; i++)
        is_suffix = strlen(suffixes[i]) == length && memcmp(dot + 1, suffixes[i], length) == 0;
    const char *name = is_suffix ? arena_copy(arena, symbol, dot - symbol) : NULL;
    return name ? name : symbol;
}

/* Debug information has no such tags, and a function should have one name with and without it. */
static void remove_abi_tags(char *name)
{
    char *end;
    while ((name = strstr(name, "[abi:")) && (end = strchr(name, ']')))
        memmove(name, end + 1, strlen(end + 1) + 1);
}

/* The bracket that opens the parameter list which ends `name`, if it ends with one. */
static char *parameter_list_before(char *name, char *end)
{
    static const char *const qualifiers[] = {" &&", " &", " volatile", " const"};
    for (size_t i = 0; i < COUNT_OF(qualifiers); i++) {
        size_t length = strlen(qualifiers[i]);
        if ((size_t)(end - name) > length && memcmp(end - length, qualifiers[i], length) == 0)
            end -= length;
    }
    if (end == name || end[-1] != ')')
        return NULL;
    for (size_t depth = 0; --end > name;) {
        depth += (*end == ')') - (*end == '(');
        if (depth == 0) /* a space precedes the bracket of a decltype */
            return end[-1] == ' ' || text_starts_with(end, "(anonymous namespace)") ? NULL : end;
    }
    return NULL;
}

/* The demangler spells out the parameters of the function that a lambda or a class is local to. */
static void remove_enclosing_parameters(char *name)
{
    char *kept = name;
    for (const char *next = name; *next; *kept++ = *next++) {
        char *list = next[0] == ':' && next[1] == ':' ? parameter_list_before(name, kept) : NULL;
        if (list)
            kept = list;
    }
    *kept = '\0';
}

const char *demangle_name(struct arena *arena, const char *symbol)
{
    const char *plain = without_clone_suffix(arena, symbol);
    char *name = demangle_symbol(arena, plain, DMGL_ANSI);
    if (!name)
        return plain;
    remove_abi_tags(name);
    remove_enclosing_parameters(name);
    return name;
}

const char *demangle_type(struct arena *arena, const char *mangled)
{
    mangled += *mangled == '*'; /* gcc's mark on types with internal linkage */
    const char *name = run(cplus_demangle_v3_callback, arena, mangled,
                           DMGL_ANSI | DMGL_PARAMS | DMGL_TYPES | DMGL_NO_RECURSE_LIMIT);
    return name ? name : mangled;
}
