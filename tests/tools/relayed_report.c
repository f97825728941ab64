/* relayed_report CORE BATCH_SIZE [fold]: the JSON report with all variables, from three helpers
 * that start at every chance. Standard error tells how many batches they wrote. With a size of 0 it
 * is made the plainest way: by one process, which reads every value anew. */
#include "api/pipeline.h"
#include "cmd/isolation/relay.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static size_t batch_size, relayed;

static bool yes(void)
{
    return true;
}

static void nothing(void)
{
}

static void run_batches(const struct batches *batches)
{
    relayed += relay_run(&(struct relay_plan){3, batch_size, 1, yes, nothing, yes}, batches);
}

static bool identify_none(const struct report *report, const struct source_frame *frame,
                          const struct variable *variable, struct arena *scratch,
                          struct value_identity *out)
{
    (void)report, (void)frame, (void)variable, (void)scratch, (void)out;
    return false;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    batch_size = strtoul(argv[2], NULL, 10);
    struct report_options options = REPORT_DEFAULT_OPTIONS;
    options.format = FORMAT_JSON;
    options.locals = LOCALS_ALL;
    options.fold = argc > 3;
    options.run_batches = batch_size ? run_batches : NULL;
    const struct crash_request request = {.core = {.fd = open(argv[1], O_RDONLY), .name = argv[1]}};
    struct crash crash;
    struct error error;
    struct frame_reader reader;
    bool written = crash_open(&crash, &request, &options, &error);
    if (written && !batch_size) {
        reader = *crash.report.reader;
        reader.identify = identify_none;
        crash.report.reader = &reader;
    }
    written = written && crash_write(&crash, stdout, &error);
    if (written)
        fprintf(stderr, "%zu\n", relayed);
    else
        fprintf(stderr, "%s\n", error.message);
    crash_close(&crash);
    close(request.core.fd);
    return !written;
}
