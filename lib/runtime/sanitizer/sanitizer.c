/* AddressSanitizer, HWASan and their kin. */
#include "process/inquest.h"
#include "runtime/runtimes.h"
#include "runtime/sanitizer/asan.h"
#include "runtime/sanitizer/ending.h"
#include "runtime/sanitizer/hwasan.h"

static bool explain_ending(struct inquest *self)
{
    struct diagnosis *out = self->out;
    struct sanitizer_finding *found = &out->sanitizer;
    if (!sanitizer_examine(self->postmortem, found)) {
        *found = (struct sanitizer_finding){0};
        return false;
    }
    out->message = found->headline;
    /* For a fault, a sanitizer is one more crash handler. HWASan's checks end in a trap. */
    if (out->has_original && self->strike.is_fault && self->strike.signal.number != SIGNAL_TRAP)
        return false;
    /* It also handles a signal that was sent, and then takes the sender's pid for an address. */
    if (!self->strike.is_fault && found->dying_frame < self->strike.frame) {
        found->has_address = false;
        return false;
    }
    out->has_original &= self->strike.signal.number != SIGNAL_TRAP;
    out->access = found->access;
    out->location = found->location;
    self->version_1.variety = self->variety = found->leaker ? found->leaker : found->kind;
    /* The stack at exit says nothing about a leak. */
    if (found->leaker) {
        self->first_frame = self->stack->count;
        return inquest_conclude(self, CAUSE_SANITIZER_REPORT, "%s: %s in %s", found->tool,
                                found->kind, found->leaker);
    }
    self->first_frame =
        MAX(self->first_frame, sanitizer_frame_count(self->postmortem, self->stack));
    return inquest_conclude(self, CAUSE_SANITIZER_REPORT, "%s: %s", found->tool,
                            found->kind ? found->kind : "error");
}

static bool describe_global(struct postmortem *postmortem, uint64_t address, struct location *out)
{
    struct module *module = location_module_near(postmortem, address);
    struct extent global, redzone_owner;
    if (!module || !asan_find_global(postmortem, module, address, &global, &redzone_owner))
        return false;
    location_by_global(postmortem, module, &global, address, out);
    if (redzone_owner.name && redzone_owner.start == global.start) {
        location_say(postmortem, out, "in its redzone");
    } else if (redzone_owner.name) {
        location_name_global(postmortem, &redzone_owner);
        location_say(postmortem, out, "in the redzone %s `%s`",
                     extent_relation(&redzone_owner, address, &postmortem->arena),
                     redzone_owner.name);
    }
    location_name_module(postmortem, module, out);
    return true;
}

static bool describe_object(struct postmortem *postmortem, uint64_t address, uint8_t tag,
                            struct location *out)
{
    struct live_frame live;
    if (tag && hwasan_locate(postmortem, address, tag, out))
        return true;
    if (!location_find_frame(postmortem, address, &live))
        return describe_global(postmortem, address, out);
    struct extent local = asan_find_local(postmortem, live.frame, address);
    return local.name && location_by_local(postmortem, live, local.start, &local, address, out);
}

static bool describe_memory(struct postmortem *postmortem, uint64_t address, struct location *out)
{
    if (sanitizer_locate_block(postmortem, address, out) ||
        asan_locate_block(postmortem, address, out))
        return true;
    /* On a real stack, a frame's header outside the live frames is a leftover of any age. */
    return !location_near_stack(postmortem, address, &(struct location){0}) &&
           asan_locate_local(postmortem, address, out);
}

/* clang-format off */
const struct runtime SANITIZER_RUNTIME = {
    .name = "sanitizer",
    .code = {
        .modules = PATTERNS("libasan.so*", "libhwasan.so*", "libtsan.so*", "libubsan.so*",
                            "liblsan.so*", "libclang_rt.*"),
        .reserved_names = PATTERNS(
            "__asan*", "__hwasan*", "__tsan*", "__msan*", "__lsan*", "__ubsan*", "__sanitizer*",
            "__interceptor_*", "___interceptor_*"),
        /* What the interceptors check their arguments with. */
        .common_names = PATTERNS(
            "printf_common", "scanf_common", "MemcmpInterceptorCommon", "StrstrCheck",
            "StrtolFixAndCheck", "read_iovec", "write_iovec", "read_msghdr*", "write_msghdr",
            "read_pollfd"),
        .source_parts = PATTERNS("/libsanitizer/", "/compiler-rt/lib/"),
    },
    .explain_ending = explain_ending,
    .count_reporting_frames = sanitizer_frame_count,
    .describe_object = describe_object,
    .describe_memory = describe_memory,
};
/* clang-format on */
