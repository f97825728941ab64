#include "cmd/isolation/relay.h"

#include "base/array.h"

#include <errno.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    BUFFER_SIZE = 8 << 20,
    MOST_WAITING = 4,      /* batches: how far a helper may run ahead of a slower one */
    SECONDS_PER_BATCH = 1, /* of processor time. The parent has a watchdog for what takes longer. */
    BATCHES_WORTH_FORKING = 16,
};

struct outcome {
    size_t written; /* batches */
    bool is_finished;
    int failure; /* an errno: part of a batch may have been written, so nobody can go on */
};

/* In memory that the helpers share with their parent. */
struct relay {
    atomic_size_t claimed, turn; /* the next batch to be made, and the next to be written */
    atomic_bool is_over;         /* as it is once any helper has ended */
    sem_t bells[RELAY_MOST_HELPERS];
    struct outcome outcome; /* only the helper whose turn it is changes it */
};

struct batch {
    size_t number, end; /* where it ends in the helper's buffer */
    bool is_last, is_dropped;
};

struct helper {
    const struct relay_plan *plan;
    const struct batches *batches;
    struct relay *relay;
    unsigned index;
    FILE *stream;
    uint64_t knowledge; /* the parent's */
    size_t position;    /* the batch that this process would make next */
    bool is_spent;      /* it can make no more */
    struct batch waiting[MOST_WAITING];
    size_t first, count; /* the next to be written, and how many were made */
};

static void ring(struct relay *relay)
{
    for (size_t i = 0; i < RELAY_MOST_HELPERS; i++)
        sem_post(&relay->bells[i]);
}

static void end(struct relay *relay)
{
    relay->is_over = true;
    ring(relay);
}

/* Linux tends to wake a process on the processor of whoever woke it. Helpers would then run one
 * after the other, so each gets its own share of the processors. */
static void keep_apart(unsigned own, unsigned count)
{
    cpu_set_t usable = {0}, share = {0};
    sched_getaffinity(0, sizeof usable, &usable);
    for (unsigned cpu = 0, seen = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &usable) && seen++ % count == own)
            CPU_SET(cpu, &share);
    sched_setaffinity(0, sizeof share, &share);
}

static void restart_clock(void)
{
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_sec = SECONDS_PER_BATCH}, NULL);
}

static void make_batch(struct helper *self)
{
    const struct batches *batches = self->batches;
    struct batch batch = {.number = self->relay->claimed++};
    restart_clock();
    for (; self->position < batch.number && !self->is_spent; self->position++)
        self->is_spent = !batches->skip(batches->context, self->plan->batch_size);
    if (!self->is_spent)
        batch.is_last = !batches->write(batches->context, self->plan->batch_size);
    batch.end = batches->out->size;
    batch.is_dropped = self->is_spent || batches->out->failure || !self->plan->is_sound() ||
                       batches->knowledge(batches->context) != self->knowledge;
    self->position++;
    self->is_spent = batch.is_last || batch.is_dropped;
    self->waiting[self->count++] = batch;
}

/* False if no batch can follow this one. */
static bool write_batch(struct helper *self)
{
    struct output *out = self->batches->out;
    struct outcome *outcome = &self->relay->outcome;
    const struct batch *batch = &self->waiting[self->first];
    size_t start = self->first ? batch[-1].end : 0, size = batch->end - start;
    if (batch->is_dropped)
        return false;
    restart_clock();
    outcome->failure = ECANCELED; /* which stands if this helper is killed now */
    if (fwrite(out->bytes + start, 1, size, self->stream) != size || fflush(self->stream) != 0) {
        outcome->failure = errno ? errno : EIO;
        return false;
    }
    outcome->written++;
    outcome->is_finished = batch->is_last;
    atomic_signal_fence(memory_order_seq_cst);
    outcome->failure = 0;
    if (batch->is_last)
        return false;
    if (++self->first == self->count)
        self->first = self->count = out->size = 0;
    self->relay->turn++;
    ring(self->relay);
    return true;
}

static void help(struct helper *self)
{
    struct relay *relay = self->relay;
    struct output *out = self->batches->out;
    self->stream = out->stream;
    self->knowledge = self->batches->knowledge(self->batches->context);
    *out = output_to_buffer(malloc(BUFFER_SIZE), BUFFER_SIZE);
    for (bool goes_on = out->bytes; goes_on && !relay->is_over;) {
        if (self->count && self->waiting[self->first].number == relay->turn)
            goes_on = write_batch(self);
        else if (!self->is_spent && self->count < MOST_WAITING && out->size < BUFFER_SIZE / 4)
            make_batch(self);
        else
            sem_wait(&relay->bells[self->index]);
    }
    end(relay);
}

/* If the fork fails, the other helpers or the parent make its batches. */
static void start_helper(struct helper helper)
{
    pid_t parent = getpid();
    if (fork() != 0)
        return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGVTALRM, SIG_DFL);
    keep_apart(helper.index, helper.plan->helpers);
    helper.plan->on_start();
    if (getppid() == parent)
        help(&helper);
    _exit(EXIT_SUCCESS);
}

/* Has helpers write as many batches as they can, which may be none. */
static struct outcome hand_over(const struct relay_plan *plan, const struct batches *batches)
{
    struct error error;
    if (!output_finish(batches->out, &error))
        return (struct outcome){.failure = batches->out->failure};
    struct relay *relay =
        mmap(NULL, sizeof *relay, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (relay == MAP_FAILED)
        return (struct outcome){0};
    for (size_t i = 0; i < RELAY_MOST_HELPERS; i++)
        sem_init(&relay->bells[i], true, 0);
    for (unsigned i = 0; i < plan->helpers; i++)
        start_helper((struct helper){plan, batches, relay, .index = i});
    while (TEMP_FAILURE_RETRY(wait(NULL)) > 0)
        end(relay);
    struct outcome outcome = relay->outcome;
    munmap(relay, sizeof *relay);
    return outcome;
}

size_t relay_run(const struct relay_plan *plan, const struct batches *batches)
{
    void *context = batches->context;
    size_t relayed = 0, quiet = 0, patience = plan->patience;
    for (uint64_t knowledge = 0; batches->write(context, plan->batch_size);) {
        uint64_t before = knowledge;
        knowledge = batches->knowledge(context);
        quiet = knowledge == before ? quiet + 1 : 0;
        if (quiet < patience || plan->helpers < 2 || !plan->may_start())
            continue;
        struct outcome outcome = hand_over(plan, batches);
        relayed += outcome.written;
        batches->out->failure = outcome.failure;
        if (outcome.is_finished || outcome.failure)
            break;
        for (size_t i = 0; i < outcome.written; i++)
            batches->skip(context, plan->batch_size);
        /* Where there is always something new, forking again and again would only cost time. */
        patience = outcome.written < BATCHES_WORTH_FORKING ? 2 * patience : plan->patience;
        quiet = 0;
    }
    return relayed;
}
