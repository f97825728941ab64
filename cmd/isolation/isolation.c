#include "cmd/isolation/isolation.h"

#include "base/array.h"
#include "cmd/isolation/relay.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    /* After this many omissions, each of one module, the next is of every module. */
    NAMED_OMISSIONS = 3,
    /* A step may take 2 s of processor time, and 1 s more for each 4 MiB of the largest file. */
    TICK_MICROSECONDS = 250000,
    TICKS_ALLOWED = 8,
    BYTES_PER_TICK = 1 << 20,
};

/* What the child tells its parent, which trusts none of it to be in range. */
struct shared {
    struct module_trail trail;
    struct module_trail at_no_memory;
    volatile uint8_t no_memory, stalled, committed, finished, succeeded;
    struct error error;
};

static struct shared *own; /* set in the child alone */
static bool is_helper;
static void (*on_no_memory)(void);

bool isolation_commit(void)
{
    if (own && !own->no_memory)
        own->committed = true;
    return !own || !own->no_memory;
}

void isolation_step(void)
{
    if (own)
        own->trail.steps++;
}

void isolation_on_no_memory(void (*give_up)(void))
{
    on_no_memory = give_up;
}

void isolation_note_no_memory(void)
{
    if (on_no_memory)
        on_no_memory();
    if (own && !own->no_memory) {
        own->no_memory = true;
        own->at_no_memory = own->trail;
    }
}

static bool has_committed(void)
{
    return own && own->committed && !own->no_memory;
}

/* What a helper reads is no business of the supervisor's. And every read of the core is counted on
 * that page, which would go back and forth between the processors. */
static void become_helper(void)
{
    is_helper = true;
    if (mmap(own, sizeof *own, PROT_READ | PROT_WRITE, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1,
             0) == MAP_FAILED)
        _exit(EXIT_FAILURE);
}

/* Its batch would be dropped anyway. Every helper would wait for the server, or fill its own memory
 * with the same sections, and then so would the parent. */
static void end_if_helper(void)
{
    if (is_helper)
        _exit(EXIT_SUCCESS);
}

void isolation_run_batches(const struct batches *batches)
{
    cpu_set_t usable = {0};
    sched_getaffinity(0, sizeof usable, &usable);
    const struct relay_plan plan = {.helpers = MIN(CPU_COUNT(&usable), RELAY_MOST_HELPERS),
                                    .batch_size = 128,
                                    .patience = 32,
                                    .may_start = has_committed,
                                    .on_start = become_helper,
                                    .is_sound = isolation_commit};
    relay_run(&plan, batches);
}

static void watch(int signal_number)
{
    (void)signal_number;
    static volatile uint64_t last_steps, ticks;
    ticks = own->trail.steps == last_steps ? ticks + 1 : 0;
    last_steps = own->trail.steps;
    if (own->trail.part && ticks >= TICKS_ALLOWED + own->trail.largest_file / BYTES_PER_TICK) {
        own->stalled = true;
        _exit(EXIT_FAILURE);
    }
}

static void run_child(const struct isolation *isolation, const struct module_guard *guard,
                      pid_t parent)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(EXIT_FAILURE);
    /* A core of our own could overwrite the one that is being read. */
    prctl(PR_SET_DUMPABLE, 0);
    sigaction(SIGVTALRM, &(struct sigaction){.sa_handler = watch, .sa_flags = SA_RESTART}, NULL);
    const struct timeval tick = {0, TICK_MICROSECONDS};
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){tick, tick}, NULL);
    own->succeeded = isolation->attempt(isolation->context, guard, &own->error);
    own->finished = true;
    isolation->leave(EXIT_SUCCESS);
}

/* Why the attempt's result is of no use; NULL if it is, be it a failure. */
static const char *cause_of_death(const struct shared *shared, int status)
{
    static const char *const FAULTS[NSIG] = {
        [SIGSEGV] = "crashed (SIGSEGV)", [SIGBUS] = "crashed (SIGBUS)",
        [SIGABRT] = "crashed (SIGABRT)", [SIGFPE] = "crashed (SIGFPE)",
        [SIGILL] = "crashed (SIGILL)",   [SIGTRAP] = "crashed (SIGTRAP)"};
    if (WIFSIGNALED(status) && !FAULTS[WTERMSIG(status)]) {
        raise(WTERMSIG(status));
        return "was killed";
    }
    if (shared->no_memory) /* which libdw does not always survive */
        return "ran out of memory";
    if (WIFSIGNALED(status))
        return FAULTS[WTERMSIG(status)];
    if (shared->stalled)
        return "made no progress";
    return shared->finished ? NULL : "was ended by a library";
}

/* False if there is nothing more to leave out. */
static bool omit_more(struct module_guard *guard, const struct shared *shared, const char *cause)
{
    const struct module_trail *trail = shared->no_memory ? &shared->at_no_memory : &shared->trail;
    struct omission next = {guard->omission_count >= NAMED_OMISSIONS, trail->module_start,
                            trail->part, cause};
    if (next.part != PART_DWARF && next.part != PART_FILES) { /* no file is to blame */
        if (guard->omission_count || shared->no_memory)
            return false;
        next = (struct omission){true, 0, PART_FILES, cause};
    }
    if (guard->omission_count == NAMED_OMISSIONS + 2)
        return false;
    guard->omissions[guard->omission_count++] = next;
    return true;
}

static bool give_up(const struct isolation *isolation, const struct shared *shared,
                    const char *cause, struct error *error)
{
    if (shared->no_memory)
        return error_set(error, ERROR_MEMORY, "the analysis %s", cause);
    if (isolation->sole_file)
        return error_set(error, ERROR_FORMAT, "reading %s %s; it is probably damaged",
                         isolation->sole_file, cause);
    if (shared->committed)
        return error_set(error, ERROR_FORMAT,
                         "the analysis %s, so the output is cut short; a debug file is probably "
                         "damaged: try with --locals none",
                         cause);
    return error_set(error, ERROR_FORMAT, "the analysis %s; the core is probably damaged", cause);
}

static bool supervise(const struct isolation *isolation, struct shared *shared, struct error *error)
{
    struct module_guard guard = {.trail = &shared->trail, .before_fetching = end_if_helper};
    for (pid_t parent = getpid();; memset(shared, 0, sizeof *shared)) {
        int status;
        pid_t child = fork();
        if (child == 0) {
            own = shared;
            run_child(isolation, &guard, parent);
        }
        if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
            return error_set_errno(error, "cannot start the analysis");
        const char *cause = cause_of_death(shared, status);
        if (!cause)
            return shared->succeeded ||
                   error_set(error, shared->error.kind, "%.*s", (int)sizeof error->message - 1,
                             shared->error.message);
        if (shared->committed || isolation->sole_file || !omit_more(&guard, shared, cause))
            return give_up(isolation, shared, cause, error);
    }
}

bool isolation_run(const struct isolation *isolation, struct error *error)
{
    struct shared *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return error_set_no_memory(error);
    signal(SIGCHLD, SIG_DFL); /* if it was inherited as ignored, there would be no status */
    bool succeeded = supervise(isolation, shared, error);
    munmap(shared, sizeof *shared);
    return succeeded;
}
