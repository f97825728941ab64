/* Taking the program's data out of a diagnosis. What its source text or a library's fixed wording
 * says may stay, and anything that was put together while it ran may not. */
#include "analysis/signature/hash.h"
#include "analysis/steps.h"

#include <string.h>

static bool has_fixed_wording(const struct inquest *self)
{
    enum cause cause = self->out->cause;
    return cause == CAUSE_HEAP_CORRUPTION || cause == CAUSE_STACK_CORRUPTION ||
           cause == CAUSE_BUFFER_OVERFLOW || cause == CAUSE_PURE_VIRTUAL_CALL ||
           cause == CAUSE_SANITIZER_REPORT;
}

/* Of an assertion, only a condition that was recognised is known to be source text. */
static bool is_variety_source_text(const struct inquest *self)
{
    return self->out->cause == CAUSE_ASSERTION_FAILED && !self->variety_is_message;
}

void redact_findings(struct inquest *self)
{
    struct diagnosis *out = self->out;
    if (out->message && !has_fixed_wording(self))
        out->message = self->detail = is_variety_source_text(self) ? self->variety : NULL;
    out->culprit.text = NULL;
    out->heap.spill_start = out->heap.spill_end = 0;
}

/* A hash of the variety still tells triage which crashes have the same one. */
void redact_signature(const struct inquest *self, struct signature *signature)
{
    char hash[SIGNATURE_SIZE];
    if (!signature->variety || has_fixed_wording(self) || is_variety_source_text(self))
        return;
    signature_hash_bytes(signature->variety, strlen(signature->variety), hash);
    signature->variety = arena_strdup(&self->postmortem->arena, hash);
}
