/* Rust's standard library, and its panics. */
#include "base/text.h"
#include "process/inquest.h"
#include "process/machinery.h"
#include "process/roles.h"
#include "runtime/runtimes.h"
#include "runtime/rust/panic.h"

static const char *const rust_crates[] = {
    "std::*", "core::*", "alloc::*", "hashbrown::*", "panic_abort::*", "panic_unwind::*", NULL,
};

/* A program may implement its own traits for the library's types, and the library's traits with
 * arguments of its own. Without a source file to go by, the first is told by the trait's crate. */
static bool is_named_as_library(const char *function)
{
    const char *type = function + strspn(function, "<&");
    const char *trait = strstr(type, " as ");
    if (*function != '<' || !trait)
        return name_is_listed(rust_crates, type);
    /* A type without a path is built in, as in <usize as core::...>. */
    return name_is_listed(rust_crates, trait + strlen(" as ")) &&
           (name_is_listed(rust_crates, type) || !memchr(type, ':', trait - type));
}

/* `core` and `alloc` are ordinary names for a C++ namespace, so the language has to be Rust. */
static bool owns(const struct place *place, const struct place_level *level)
{
    (void)place;
    if (level->directory && text_starts_with(level->directory, "/rustc/"))
        return true;
    if (!level->function || level->language != LANGUAGE_RUST)
        return false;
    bool is_trait_method = *level->function == '<' && strstr(level->function, " as ");
    bool is_in_other_source = level->scopes && level->file && !strstr(level->file, "library/") &&
                              !strstr(level->file, "hashbrown");
    return is_named_as_library(level->function) && !(is_trait_method && is_in_other_source);
}

/* The earlier panic is the bug. The later one only says that it could not unwind any further. */
static void mention_earlier_panic(struct inquest *self, const struct panic *panic)
{
    struct arena *arena = &self->postmortem->arena;
    const char *suffix = arena_printf(arena, ", while unwinding from: %s", panic->earlier);
    if (!suffix || !self->out->message)
        return;
    self->out->message = arena_printf(arena, "%s%s", self->out->message, suffix);
    self->detail = arena_printf(arena, "%s, and then %s", panic->earlier, panic->message);
    self->variety = panic->earlier;
    self->thrower_is_unwound = true;
}

static bool diagnose_panic(struct inquest *self)
{
    bool named = machinery_find(self->postmortem, self->stack, self->strike.frame, MACHINERY_PANIC,
                                &self->first_frame);
    /* Stripped Rust code still calls the shared C library's abort. */
    size_t abort;
    bool nameless = inquest_frames_are_nameless(self) ||
                    (machinery_find(self->postmortem, self->stack, self->strike.frame,
                                    MACHINERY_ABORT, &abort) &&
                     abort + 1 < self->stack->count &&
                     !self->stack->frames[abort + 1].at.place->levels[0].function &&
                     frame_level_is_own(self->postmortem, &self->stack->frames[abort + 1], 0));
    struct panic panic;
    if ((named || nameless) &&
        panic_find(self->postmortem, self->stack, self->strike.frame, &panic)) {
        self->out->message = arena_printf(
            &self->postmortem->arena, "panicked at %s:%u:%u%s%s", panic.file, panic.line,
            panic.column, panic.message ? ": " : "", panic.message ? panic.message : "");
        self->detail = self->version_1.variety = self->variety = panic.message;
        self->variety_is_message = true;
        if (panic.earlier && panic.message)
            mention_earlier_panic(self, &panic);
    } else if (!named) {
        return false;
    }
    return inquest_conclude(self, CAUSE_PANIC, "panic");
}

/* The size in the first `Layout` that is part of a value. */
static const char *size_in(const struct value *value)
{
    bool is_layout = value_name(value) && strcmp(value_name(value), "layout") == 0;
    for (uint32_t i = 0; i < value->child_count; i++) {
        const struct value *child = &value->children[i];
        const char *name = value_name(child);
        const char *size =
            is_layout && name && strcmp(name, "size") == 0 ? child->value : size_in(child);
        if (size)
            return size;
    }
    return NULL;
}

/* The library's generic code is compiled into the program, with its debug information. */
static const char *find_wanted_size(const struct inquest *self, size_t first)
{
    struct postmortem *postmortem = self->postmortem;
    for (size_t i = first; i < MIN(self->stack->count, first + MACHINERY_DEPTH); i++) {
        const struct frame *frame = &self->stack->frames[i];
        for (size_t level = 0; level < frame_level_count(frame); level++) {
            if (frame_level_is_own(postmortem, frame, level))
                return NULL;
            struct variable_list list = place_variables(postmortem->debug, frame->at.place, level);
            struct value value;
            for (const struct variable *each = list.items; each < list.items + list.count; each++)
                if (name_is_listed(PATTERNS("layout", "err"), each->name) &&
                    value_read(postmortem->values, each, &frame->at, &VALUE_DEFAULT_LIMITS,
                               &postmortem->arena, &value) &&
                    size_in(&value))
                    return size_in(&value);
        }
    }
    return NULL;
}

static bool diagnose_allocation(struct inquest *self)
{
    size_t handler;
    if (!machinery_find(self->postmortem, self->stack, self->strike.frame, MACHINERY_OUT_OF_MEMORY,
                        &handler))
        return false;
    const char *size = find_wanted_size(self, handler);
    self->variety = "memory allocation failed";
    self->out->message = self->detail =
        size ? arena_printf(&self->postmortem->arena, "memory allocation of %s bytes failed", size)
             : self->variety;
    return inquest_conclude(self, CAUSE_ABORT, "out of memory");
}

static bool explain_abort(struct inquest *self)
{
    return diagnose_allocation(self) || diagnose_panic(self);
}

/* Older versions give up on a panic inside a panic with a trap instruction. */
static bool explain_trap(struct inquest *self)
{
    return self->strike.is_fault && self->strike.effect.kind == INSTRUCTION_TRAP &&
           machinery_from(self->postmortem, self->stack, self->strike.frame) & MACHINERY_PANIC &&
           diagnose_panic(self);
}

/* clang-format off */
const struct runtime RUST_RUNTIME = {
    .name = "rust",
    .code = {
        .modules = PATTERNS("libstd-*"),
        .reserved_names = PATTERNS("__rust*", "rust_panic*", "rust_begin_unwind", "rust_oom",
                                   "__rg_*", "__rdl_*"),
        .source_starts = PATTERNS("/rustc/*", "/rust/deps/*", "/usr/src/rustc-*"),
        .source_parts = PATTERNS("/rustlib/src/"),
        .owns = owns,
        .machinery = (const struct machinery_names[]){
            {MACHINERY_PANIC, PATTERNS(
                "std::panicking::rust_panic_with_hook", "std::panicking::panic_with_hook",
                "std::panicking::begin_panic*", "core::panicking::panic*", "rust_begin_unwind",
                "rustc::rust_begin_unwind")},
            {MACHINERY_OUT_OF_MEMORY, PATTERNS("alloc::alloc::handle_alloc_error*", "std::alloc::rust_oom*",
                                               "rust_oom")},
            {MACHINERY_MUTEX, PATTERNS("std::sys::sync::mutex::*", "<std::sys::sync::mutex::*",
                                       "std::sys::unix::locks::futex::Mutex::*")},
            {MACHINERY_RWLOCK, PATTERNS("std::sys::sync::rwlock::*", "<std::sys::sync::rwlock::*",
                                        "std::sys::unix::locks::futex_rwlock::*")},
            {MACHINERY_CONDITION, PATTERNS("std::sys::sync::condvar::*", "<std::sys::sync::condvar::*",
                                           "std::sys::unix::locks::futex::Condvar::*")},
            {0},
        },
    },
    .explain_ending = explain_trap,
    .explain_abort = explain_abort,
};
/* clang-format on */
