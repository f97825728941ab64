#include "runtime/cxx/assertion.h"

#include "base/text.h"
#include "process/evidence.h"
#include "process/machinery.h"

/* Only the condition goes into the signature, since the rest names one version's headers. */
static bool conclude(struct inquest *self, const char *message, const char *condition)
{
    self->out->message = message;
    self->detail = self->variety = condition;
    return inquest_conclude(self, CAUSE_ASSERTION_FAILED, "assertion failed");
}

/* libc++ says "FILE:LINE: libc++ Hardening assertion CONDITION failed: EXPLANATION". */
static bool conclude_libcxx(struct inquest *self, const char *text)
{
    struct arena *arena = &self->postmortem->arena;
    const char *start = strstr(text, "assertion "), *end = start ? strstr(start, " failed") : NULL;
    start = start ? start + strlen("assertion ") : NULL;
    return conclude(self, arena_copy(arena, text, strcspn(text, "\n")),
                    end && end > start ? arena_copy(arena, start, end - start) : NULL);
}

/* Clang describes a trap's reason as an inlined function called __clang_trap_msg$CATEGORY$TEXT. It
 * does so for __builtin_verbose_trap, libc++'s hardening and UBSan's traps. */
bool cxx_explain_trap(struct inquest *self)
{
    static const char prefix[] = "__clang_trap_msg$";
    const struct stack *stack = self->stack;
    const struct place *place = self->strike.is_fault && self->strike.frame < stack->count
                                    ? stack->frames[self->strike.frame].at.place
                                    : NULL;
    const char *name = place ? place->levels->function : NULL;
    name = name ? strstr(name, prefix) : NULL;
    const char *category = name ? name + strlen(prefix) : NULL,
               *text = name ? strchr(category, '$') : NULL;
    if (!text)
        return false;
    bool is_library = text_starts_with(category, "libc++$");
    const char *message = arena_printf(&self->postmortem->arena, "%.*s%s%s", (int)(text - category),
                                       category, text > category ? ": " : "", text + 1);
    enum cause trap =
        self->strike.signal.number == SIGNAL_ILL ? CAUSE_ILLEGAL_INSTRUCTION : CAUSE_TRAP;
    inquest_keep_for_version_1(self, trap);
    if (is_library)
        return conclude_libcxx(self, text + 1);
    self->out->message = self->detail = self->variety = message;
    return inquest_conclude(self, trap, "trap");
}

/* The libraries print the text and keep none of it. But it is made of literals, which the code of
 * the call shows. */
bool cxx_explain_assertion(struct inquest *self)
{
    struct postmortem *postmortem = self->postmortem;
    const struct stack *stack = self->stack;
    size_t reporter;
    if (!machinery_find(postmortem, stack, self->strike.frame, MACHINERY_ASSERT, &reporter) ||
        reporter + 1 == stack->count)
        return false;
    const struct place *place = stack->frames[reporter].at.place;
    const char *name = place->levels[place->level_count - 1].function;
    if (!name || !text_starts_with(name, "std::"))
        return false;
    struct word_list arguments =
        evidence_constant_arguments(postmortem, &stack->frames[reporter + 1]);
    const char *texts[5] = {0};
    for (size_t i = 0; i < MIN(arguments.count, COUNT_OF(texts)); i++)
        texts[i] = evidence_text(postmortem, arguments.items[i]);
    if (!strstr(name, "libcpp"))
        /* __glibcxx_assert_fail(file, line, function, condition) */
        return conclude(self,
                        texts[3] ? arena_printf(&postmortem->arena, "Assertion '%s' failed in %s",
                                                texts[3], texts[2] ? texts[2] : "libstdc++")
                                 : NULL,
                        texts[3]);
    inquest_keep_for_version_1(self, CAUSE_ABORT);
    if (texts[0] && texts[1] && strcmp(texts[0], "%s") == 0)
        return conclude_libcxx(self, texts[1]);
    /* Up to libc++ 16 the format takes the file, the line, the condition and the explanation. */
    if (texts[0] && texts[3] && texts[4] && strstr(texts[0], "assertion %s failed"))
        return conclude(
            self, arena_printf(&postmortem->arena, "assertion %s failed: %s", texts[3], texts[4]),
            texts[3]);
    return texts[0] && !strchr(texts[0], '%') ? inquest_conclude_check(self, CAUSE_ABORT, texts[0])
                                              : conclude(self, NULL, NULL);
}
