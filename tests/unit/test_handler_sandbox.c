#include "unit.h"

#include "cmd/handler/worker/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

struct place {
    char folder[32], file[64];
};

/* Open to all, so that only the sandbox can be what refuses. */
static struct place make_place(void)
{
    struct place place = {.folder = "/tmp/sandbox-XXXXXX"};
    assert_non_null(mkdtemp(place.folder));
    snprintf(place.file, sizeof place.file, "%s/file", place.folder);
    close(creat(place.file, 0666));
    assert_true(chmod(place.folder, 0777) == 0 && chmod(place.file, 0666) == 0);
    return place;
}

static bool refused(long result)
{
    return result < 0 && (errno == EPERM || errno == EACCES);
}

static void ignore(int signal_number)
{
    (void)signal_number;
}

/* The number of the first expectation that fails, or 0. */
static int try_things(const struct place *allowed, const struct place *other)
{
    struct sandbox sandbox = {
        account_find(0), UINT64_MAX, 10, &(const char *){allowed->folder}, 1, false};
    struct error error;
    if (!sandbox_enter(&sandbox, &error))
        return 100;
    const bool expectations[] = {
        open(allowed->file, O_RDONLY) >= 0,
        !sandbox.has_landlock || refused(open(other->file, O_RDONLY)),
        refused(open(allowed->file, O_WRONLY)),
        refused(open(allowed->file, O_RDONLY | O_TRUNC)),
        refused(chmod(allowed->file, 0600)),
        refused(unlink(allowed->file)),
        refused(socket(AF_INET, SOCK_STREAM, 0)),
        refused(socket(AF_UNIX, SOCK_DGRAM, 0)),
        refused(kill(getpid(), 0)),
        refused(execl("/bin/false", "false", NULL)),
        refused(fork()),
        signal(SIGVTALRM, ignore) != SIG_ERR && raise(SIGVTALRM) == 0, /* as the watchdog's does */
    };
    for (size_t i = 0; i < sizeof expectations; i++)
        if (!expectations[i])
            return (int)i + 1;
    return 0;
}

TEST(the_sandbox_allows_only_reading_the_debug_folders)
{
    struct place places[] = {make_place(), make_place()};
    pid_t pid = fork();
    if (pid == 0)
        _exit(try_things(&places[0], &places[1]));
    int status;
    assert_int_equal(waitpid(pid, &status, 0), pid);
    for (size_t i = 0; i < 2; i++)
        assert_true(unlink(places[i].file) == 0 && rmdir(places[i].folder) == 0);
    assert_true(WIFEXITED(status));
    assert_int_equal(WEXITSTATUS(status), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_sandbox_allows_only_reading_the_debug_folders),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
