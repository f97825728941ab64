#include "cmd/handler/collector/tasks.h"

#include "base/file.h"
#include "cmd/handler/folder.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A core has the ids of the process's own pid namespace, which are the last on this line. */
static int32_t inner_id(const struct crasher *crasher, const struct dump *dump,
                        const struct core *core, const char *task)
{
    static char status[CRASHER_STATUS_LIMIT];
    if (core->process.pid == dump->pid)
        return (int32_t)strtol(task, NULL, 10);
    char path[64];
    snprintf(path, sizeof path, "task/%s/status", task);
    char *line = folder_read_text(crasher->proc, path, status, sizeof status)
                     ? strstr(status, "\nNSpid:\t")
                     : NULL;
    const char *last = line ? memrchr(line, '\t', strcspn(line + 1, "\n")) : NULL;
    return last ? (int32_t)strtol(last, NULL, 10) : 0;
}

void tasks_find_dumper(struct crasher *crasher, struct dump *dump, const struct core *core,
                       struct arena *arena)
{
    folder_names tasks = {0};
    if (core->threads.items[0].tid != core->process.pid)
        folder_list(crasher->proc, "task", arena, &tasks);
    for (size_t i = 0; i < tasks.count; i++)
        if (inner_id(crasher, dump, core, tasks.items[i]) == core->threads.items[0].tid) {
            dump->tid = (int32_t)strtol(tasks.items[i], NULL, 10);
            file_close(&crasher->proc);
            crasher_pin(crasher, dump);
            return;
        }
}

void tasks_take_names(struct crasher *crasher, const struct dump *dump, const struct core *core,
                      struct arena *arena)
{
    folder_names tasks = {0};
    folder_list(crasher->proc, "task", arena, &tasks);
    for (size_t i = 0; i < tasks.count; i++) {
        struct thread_name thread = {inner_id(crasher, dump, core, tasks.items[i]), ""};
        char path[64], line[sizeof thread.name + 1];
        snprintf(path, sizeof path, "task/%s/comm", tasks.items[i]);
        if (!folder_read_text(crasher->proc, path, line, sizeof line) || !*line)
            continue;
        memcpy(thread.name, line, strlen(line) - 1); /* less the newline */
        (void)ARRAY_PUSH(arena, &crasher->thread_names, thread);
    }
}
