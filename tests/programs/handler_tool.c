/* What the handler's scenarios need and busybox lacks.
 *   as UID COMMAND...   run a command as that user
 *   catch-worker        stop the next worker once it is in its sandbox, and print its pid */
#define _GNU_SOURCE
#include <grp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int is_sandboxed_worker(int pid)
{
    char text[4096];
    snprintf(text, sizeof text, "/proc/%d/status", pid);
    FILE *file = fopen(text, "r");
    if (!file)
        return 0;
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    return strstr(text, "corewalk-worker") && strstr(text, "Seccomp:\t2");
}

int main(int argc, char **argv)
{
    if (argc > 3 && strcmp(argv[1], "as") == 0) {
        unsigned id = atoi(argv[2]);
        if (setgroups(0, NULL) == 0 && setgid(id) == 0 && setuid(id) == 0)
            execvp(argv[3], argv + 3);
        perror(argv[3]);
        return 127;
    }
    alarm(60);
    for (;; usleep(1000)) {
        for (int pid = getpid(); pid < getpid() + 16; pid++)
            if (is_sandboxed_worker(pid) && kill(pid, SIGSTOP) == 0)
                return printf("%d\n", pid) < 0;
    }
}
