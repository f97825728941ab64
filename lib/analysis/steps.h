/* The parts of a diagnosis, in the order in which they run. Private to this layer. */
#pragma once

#include "process/inquest.h"
#include "process/roles.h"

/* Sets `strike`, and the diagnosis's signal and original. */
void origin_find(struct inquest *self);

bool signal_is_fault_kind(int number);
void fault_diagnose(struct inquest *self);

/* Sets the diagnosis's waits and deadlocks. */
void waits_find(struct postmortem *postmortem, struct diagnosis *out);
/* What the thread that holds up `wait` waits for in its turn; NULL if there is no such thread. */
static inline const struct thread_wait *wait_of_holder(const struct postmortem *postmortem,
                                                       const struct thread_wait *waits,
                                                       const struct thread_wait *wait)
{
    const struct stack *holder =
        wait->held_by ? postmortem_stack_of(postmortem, wait->held_by) : NULL;
    return holder ? &waits[holder - postmortem->stacks] : NULL;
}

/* Names the object that a thread waits for, and corrects its address if a variable tells it. */
void wait_find_name(struct postmortem *postmortem, const struct stack *stack,
                    struct thread_wait *wait);
/* NULL if the process crashed, rather than being stopped because it hung. */
const struct hang *hang_find(const struct inquest *self);

/* Sets the heap's finding if there is one, and then has the summary tell that. */
void heap_diagnose(struct inquest *self);

/* Which of the crashed thread's frames to look at first. */
struct blame {
    bool is_found;
    struct stack_position at;
    const struct place_level *helper; /* the program's fatal helper that it called; or NULL */
};

struct blame blame_find(const struct inquest *self);

/* Sets the summary, and the diagnosis's indexes of frames. */
void summary_make(struct inquest *self, const struct blame *blame);

void signature_make(const struct inquest *self, const struct blame *blame, struct signature *out);
void signature_make_version_1(const struct inquest *self, struct signature *out);

/* redact.c: the first comes before the summary is made, and the second after the signature. */
void redact_findings(struct inquest *self);
void redact_signature(const struct inquest *self, struct signature *signature);
