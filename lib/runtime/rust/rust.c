/* Rust's standard library, and its panics. */
#include "base/text.h"
#include "process/inquest.h"
#include "process/machinery.h"
#include "process/roles.h"
#include "runtime/runtimes.h"
#include "runtime/rust/panic.h"

#include <inttypes.h>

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
    self->detail = arena_printf(arena, "%s%s", panic->message, suffix);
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

/* The library's generic code is compiled into the program, with its debug information. */
static bool find_wanted_size(const struct inquest *self, size_t first, uint64_t *size)
{
    struct postmortem *postmortem = self->postmortem;
    for (size_t i = first; i < MIN(self->stack->count, first + MACHINERY_DEPTH); i++) {
        const struct frame *frame = &self->stack->frames[i];
        struct scope scope = postmortem_scope(postmortem, &frame->at, &postmortem->arena);
        for (size_t level = 0; level < frame_level_count(frame); level++) {
            if (frame_level_is_own(postmortem, frame, level))
                return false;
            struct variable_list list = place_variables(postmortem->debug, frame->at.place, level);
            for (const struct variable *each = list.items; each < list.items + list.count; each++) {
                struct object layout, member;
                struct field *field;
                if (strcmp(each->name, "layout") == 0 &&
                    object_of_variable(&scope, each, &layout) == VALUE_OK &&
                    (field = type_member(scope.types, layout.type, "size")) &&
                    object_field(&scope, &layout, field, &member) == VALUE_OK &&
                    object_number(&scope, &member, size) == VALUE_OK)
                    return true;
            }
        }
    }
    return false;
}

static bool diagnose_allocation(struct inquest *self)
{
    size_t handler;
    uint64_t size;
    if (!machinery_find(self->postmortem, self->stack, self->strike.frame, MACHINERY_OUT_OF_MEMORY,
                        &handler))
        return false;
    self->variety = "memory allocation failed";
    self->out->message = self->detail =
        find_wanted_size(self, handler, &size)
            ? arena_printf(&self->postmortem->arena,
                           "memory allocation of %" PRIu64 " bytes failed", size)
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
