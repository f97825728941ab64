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

/* `core` and `alloc` are ordinary names for a C++ namespace, so the mangling has to be Rust's. */
static bool is_rust_library(const struct place_level *level)
{
    const char *mangled = level->linkage_name;
    if (!mangled)
        return false;
    size_t length = strlen(mangled), hash_length = strlen("17h0123456789abcdefE");
    bool legacy = length > hash_length && text_starts_with(mangled + length - hash_length, "17h");
    if (!legacy && !text_starts_with(mangled, "_R"))
        return false;
    /* Only a trait's own crate may implement it for a type without a path: <usize as core::...>. */
    const char *owner = level->function + strspn(level->function, "<&");
    const char *trait = strstr(owner, " as ");
    if (trait && !memchr(owner, ':', trait - owner))
        owner = trait + strlen(" as ");
    return name_is_listed(rust_crates, owner);
}

static bool owns(const struct place *place, const struct place_level *level)
{
    (void)place;
    return (level->directory && text_starts_with(level->directory, "/rustc/")) ||
           (level->function && is_rust_library(level));
}

/* An optimiser may leave no trace of the earlier panic, so it stays out of the variety. */
static void mention_earlier_panic(struct inquest *self, const struct panic *panic)
{
    struct arena *arena = &self->postmortem->arena;
    const char *suffix = arena_printf(arena, ", while unwinding from: %s", panic->earlier);
    if (!suffix || !self->out->message)
        return;
    self->out->message = arena_printf(arena, "%s%s", self->out->message, suffix);
    self->detail = arena_printf(arena, "%s%s", panic->message, suffix);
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
        self->detail = self->variety = panic.message;
        if (panic.earlier && panic.message)
            mention_earlier_panic(self, &panic);
    } else if (!named) {
        return false;
    }
    return inquest_conclude(self, CAUSE_PANIC, "panic");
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
            {0},
        },
    },
    .explain_ending = explain_trap,
    .explain_abort = diagnose_panic,
};
/* clang-format on */
